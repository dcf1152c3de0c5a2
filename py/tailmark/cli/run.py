"""`tailmark run`: the survey page in a headless browser."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tailmark.cli import plan_options
from tailmark.core.errors import TailmarkError
from tailmark.site.collector_url import REPORTS_PATH

# The page's own watchdogs name the stage that hung, so they get this long to speak first.
PATIENCE_MARGIN_S = 30


def run(
    plan: plan_options.PlanArgument = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report, as it is posted.")
    ] = None,
    store: Annotated[
        str | None, typer.Option(metavar="FILE_OR_URL", help="Keep the report in this store too.")
    ] = None,
    browser: Annotated[
        str | None,
        typer.Option(
            metavar="PROGRAM",
            envvar="TAILMARK_BROWSER",
            help="Chrome, Chromium or Edge. By default, the one installed.",
        ),
    ] = None,
    model: plan_options.ModelOption = None,
    backend: plan_options.BackendOption = None,
    trials: plan_options.TrialsOption = None,
    rate: plan_options.RateOption = None,
    deadline: plan_options.DeadlineOption = None,
    miss_rate: plan_options.MissRateOption = None,
    confidence: plan_options.ConfidenceOption = None,
    time_cap: plan_options.TimeCapOption = None,
    timeout: plan_options.TimeoutOption = None,
) -> None:
    """Measure in a headless browser. Exits 0 for pass, 1 fail, 2 error, 3 inconclusive."""
    # Imported here, so that other commands do not wait for Playwright and the server.
    from tailmark.cli.outcome import exit_code, show
    from tailmark.cli.progress import progress_display
    from tailmark.collector.stores import open_store
    from tailmark.lab.browser import find_browser
    from tailmark.lab.survey import run_survey
    from tailmark.site.app import site_app

    if save is not None:
        _check_writable(save, inputs=[plan, model, store])
    executable = find_browser(browser)
    flags = plan_options.plan_flags(
        model, backend, trials, rate, deadline, miss_rate, confidence, time_cap, timeout
    )
    site = plan_options.load_site(plan, flags, collector=REPORTS_PATH)
    limits = site.manifest.plan
    patience_s = (limits.timeout_us + limits.time_cap_us) / 1e6 + PATIENCE_MARGIN_S
    with (
        tempfile.TemporaryDirectory(prefix="tailmark-") as scratch,
        closing(open_store(f"{scratch}/reports.db" if store is None else store)) as reports,
        progress_display() as on_progress,
    ):
        survey = run_survey(site_app(site), reports, executable, patience_s, on_progress)
    if save is not None:
        try:
            save.write_bytes(survey.report)
        except OSError as error:
            survey.result.errors.append(_cannot_save(save, error))
    show(survey.result, as_json=as_json)
    raise typer.Exit(exit_code(survey.result))


def _check_writable(path: Path, inputs: list[Path | str | None]) -> None:
    """Fail before a minute of measuring, and leave a file that is there as it is."""
    if any(path.resolve() == Path(other).resolve() for other in inputs if other):
        raise TailmarkError(
            f"--save would overwrite {path}, which this run uses. Name another file."
        )
    try:
        if path.exists():
            path.open("ab").close()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise TailmarkError(_cannot_save(path, error)) from None


def _cannot_save(path: Path, error: OSError) -> str:
    return f"Cannot write {path}: {error.strerror}. Give --save a file that you can write."
