"""Cold and warm visits to an app, one after another."""

from collections.abc import Callable

from tailmark.core.report import Report
from tailmark.lab.app.visits import VisitError, Visits
from tailmark.lab.setup import LabSetup
from tailmark.lab.watch import Progress


def visit_app(
    url: str, visits: Visits, setup: LabSetup, on_progress: Callable[[Progress], None]
) -> list[Report]:
    """One report for each visit, in order: cold, warm, cold, warm. Each has its own budgets.

    Every series has the label `visit`, cold or warm. After Ctrl+C the list is short, and its last
    report is `stopped`. A visit that breaks off, or Ctrl+C before any report, raises VisitError.
    """
    raise VisitError("Profiling a URL is not built yet.")
