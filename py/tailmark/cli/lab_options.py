"""The flags that set up the headless browser, shared by `run` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from tailmark.lab.setup import LabSetup

_PANEL = "The browser"

BrowserOption = Annotated[
    str | None,
    typer.Option(
        "--browser",
        metavar="PROGRAM",
        envvar="TAILMARK_BROWSER",
        help="Chrome, Chromium or Edge. By default, the one installed.",
        rich_help_panel=_PANEL,
    ),
]
CpuSlowdownOption = Annotated[
    str | None,
    typer.Option(
        "--cpu-slowdown", metavar="N", help="Run N times slower, such as 4.", rich_help_panel=_PANEL
    ),
]
NetworkOption = Annotated[
    str | None,
    typer.Option("--network", metavar="PRESET", help="A slow network.", rich_help_panel=_PANEL),
]
TraceOption = Annotated[
    Path | None,
    typer.Option("--trace", metavar="[FILE]", help="Save V8's trace.", rich_help_panel=_PANEL),
]


class LabCommand(TyperCommand):
    """Lets --trace stand with or without a file."""


def lab_setup(
    browser: str | None, cpu_slowdown: str | None, network: str | None, trace: Path | None = None
) -> "LabSetup":
    """Checks the flags before anything is measured."""
    from tailmark.lab.browser import find_browser
    from tailmark.lab.setup import LabSetup

    slowdown = float(cpu_slowdown) if cpu_slowdown else None
    return LabSetup(find_browser(browser), slowdown, network, trace)
