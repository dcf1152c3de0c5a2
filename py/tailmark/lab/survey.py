"""One headless survey: serve the page and a collector, watch the tab, give a result."""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from starlette.types import ASGIApp

from tailmark.collector.app import create_app
from tailmark.collector.stores import Received, Store
from tailmark.core.codec import from_json
from tailmark.core.errors import ReportError, TailmarkError
from tailmark.core.judge import judge
from tailmark.core.report_checks import read_report
from tailmark.core.result import Result
from tailmark.lab.browser import open_tab
from tailmark.lab.interrupts import counting_interrupts
from tailmark.lab.setup import LabSetup
from tailmark.lab.watch import Outcome, Progress, TabLostError, watch
from tailmark.site.app import site_app
from tailmark.site.files import Site
from tailmark.site.server import running

# The page's own watchdogs name the stage that hung, so they get this long to speak first.
PATIENCE_MARGIN_S = 30


@dataclass(slots=True, frozen=True)
class Survey:
    report: bytes  # as posted
    result: Result


class _LatestReport:
    """A store that remembers this run's newest report: the one behind it may hold many others."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.latest: Received | None = None

    def put(self, batch: Sequence[Received]) -> None:
        for received in batch:
            if self.latest is None or received.report.seq > self.latest.report.seq:
                self.latest = received
        self._store.put(batch)

    def __getattr__(self, name: str) -> object:
        return getattr(self._store, name)


def survey_site(
    site: Site, store: Store, setup: LabSetup, on_progress: Callable[[Progress], None]
) -> Survey:
    limits = site.manifest.plan
    patience_s = (limits.timeout_us + limits.time_cap_us) / 1e6 + PATIENCE_MARGIN_S
    return run_survey(site_app(site), store, setup.browser, patience_s, on_progress)


def run_survey(
    site: ASGIApp,
    store: Store,
    browser: str | None,
    patience_s: float,
    on_progress: Callable[[Progress], None],
) -> Survey:
    """Raises TailmarkError only when there is no report at all."""
    collected = _LatestReport(store)

    async def visit(url: str) -> Outcome:
        async with open_tab(browser) as page:
            return await watch(page, url, patience_s, interrupts, on_progress)

    app = create_app(cast(Store, collected), secrets.token_urlsafe(), site)
    try:
        with counting_interrupts() as interrupts, running(app) as url:
            outcome = asyncio.run(visit(url))
    except TabLostError as lost:
        return _from_last_report(collected.latest, str(lost))
    return _from_outcome(outcome)


def _from_outcome(outcome: Outcome) -> Survey:
    value = json.loads(outcome.report)
    if outcome.result is None:
        result = judge([read_report(value)])
    else:
        # The page had the samples, so its percentiles are exact where the report's are bucketed.
        result = from_json(Result, outcome.result)
        try:
            read_report(value)
        except ReportError as error:
            result.errors.append(f"The page's report cannot be trusted: {error}")
    if outcome.delivery == "failed":
        result.errors.append("The report did not reach the store. Check --store and its disk.")
    return Survey(outcome.report.encode(), result)


def _from_last_report(latest: Received | None, cause: str) -> Survey:
    if latest is None:
        raise TailmarkError(
            f"{cause}. It had sent no report. To see why, open `tailmark serve` in a browser."
        )
    report = latest.report
    result = judge([report])
    if report.state == "running":
        stage = f", at the stage {report.last_stage}" if report.last_stage else ""
        result.errors.append(f"{cause}. These figures are from its last report{stage}.")
    else:
        result.notes.append(f"{cause}. It had already sent its whole report.")
    return Survey(latest.body, result)
