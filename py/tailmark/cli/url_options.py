"""The flags for visiting an app at a URL, shared by `run` and `compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer
from typer.models import OptionInfo

from tailmark.core.errors import TailmarkError
from tailmark.core.lab_visits import COLD, WARM
from tailmark.core.table import one_of, whole

if TYPE_CHECKING:
    from tailmark.cli.plan_options import Flags
    from tailmark.lab.app import Visits

DEFAULT_VISITS = 3
_MOST_VISITS = 1000
_BOTH = "both"
_THE_APP_CHOOSES = "the app chooses its own model and backend"
_WHY_NOT = {
    "model": _THE_APP_CHOOSES,
    "backend": _THE_APP_CHOOSES,
    "trials": "repeat an action in --script, or raise --visits",
    "rate": "pace the actions in --script",
    "time_cap": "--timeout limits a visit",
}


def _flag(name: str, metavar: str, text: str) -> OptionInfo:
    option: OptionInfo = typer.Option(
        name, metavar=metavar, help=text, rich_help_panel="An app at a URL", show_default=False
    )
    return option


UrlOption = Annotated[
    str | None, _flag("--url", "URL", "Profile this app, in place of a plan's models.")
]
ScriptOption = Annotated[
    Path | None, _flag("--script", "FILE", "A Python file that drives the app and times actions.")
]
VisitsOption = Annotated[
    str | None, _flag("--visits", "N", f"Cold visits, and as many warm. {DEFAULT_VISITS} if unset.")
]
CacheOption = Annotated[
    str | None, _flag("--cache", "KIND", "Which visits count: cold, warm, or both if unset.")
]


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://"))


def check_url(text: str, name: str = "--url") -> str:
    """Gives it without the spaces around it."""
    url = text.strip()
    if not is_url(url):
        is_file = url.lower().startswith("file:") or url.lower().endswith((".html", ".htm"))
        remedy = (
            "Serve a file's folder first, as with `python -m http.server`."
            if is_file
            else "Write it like http://localhost:3000/."
        )
        raise TailmarkError(f"{name} must begin with http:// or https://, not {url!r}. {remedy}")
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or " " in parts.netloc:
            raise ValueError("it names no host and port")
    except ValueError as error:
        raise TailmarkError(
            f"{name} is not an address ({error}). Write it like http://localhost:3000/."
        ) from None
    return url


def refuse_without_url(given: Mapping[str, object]) -> None:
    """`given` has each of these flags by its name, such as "--script"."""
    for flag, value in given.items():
        if value is not None:
            raise TailmarkError(f"{flag} is for an app at a URL. Give one, or leave {flag} out.")


def read_visits(
    plan_path: Path | None,
    flags: "Flags",
    script: Path | None,
    visits: str | None,
    cache: str | None,
    default_visits: int = DEFAULT_VISITS,
) -> "Visits":
    """Checks all before anything is measured. Of a plan, only budgets and `timeout` apply."""
    # Imported here, so that `--help` does not wait for Playwright.
    from tailmark.formats.plan_file import read_plan_file
    from tailmark.lab.app import Visits
    from tailmark.lab.app.script import load_script

    given = {key: str(value) for key, value in flags.items() if value not in (None, [])}
    for key in given.keys() & _WHY_NOT.keys():
        raise TailmarkError(f"--{key.replace('_', '-')} does not apply to a URL: {_WHY_NOT[key]}.")
    plan = read_plan_file(plan_path, given)
    if "miss_rate" in given and all(one.stage != plan.headline_stage for one in plan.budgets):
        raise TailmarkError(
            f"--miss-rate is for the deadline of {plan.headline_stage}, and there is none. "
            "Give --deadline too, or set miss_rate in the plan."
        )
    if "confidence" in given and not plan.budgets:
        raise TailmarkError("--confidence needs a deadline. Give --deadline, or a plan with one.")
    count = default_visits if visits is None else whole(1, _MOST_VISITS)(visits, "--visits")
    kind = _BOTH if cache is None else one_of((COLD, WARM, _BOTH))(cache, "--cache")
    if kind == WARM and plan.byte_budgets:
        raise TailmarkError(
            "A byte budget needs a cold visit: a warm one never asks for what the app has stored. "
            "Leave out --cache warm."
        )
    return Visits(
        cold=0 if kind == WARM else count,
        warm=0 if kind == COLD else count,
        script=None if script is None else load_script(script),
        timeout_s=plan.timeout_us / 1e6,
        budgets=plan.budgets,
        byte_budgets=plan.byte_budgets,
    )
