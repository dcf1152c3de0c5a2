"""Bounds the work of judging one survey, which other senders wait behind.

Within the other limits, backends, series and budgets can multiply to seconds of it.
"""

from tailmark.core.candidates import candidate_labels
from tailmark.core.errors import ReportError
from tailmark.core.report import Report
from tailmark.core.stages import HEADLINE_STAGE

# The default survey needs about 200.
MAX_COMPARISONS = 20_000


def check_judging_cost(report: Report) -> None:
    if report.source != "survey":
        return
    stages = {HEADLINE_STAGE, *(budget.stage for budget in report.budgets)}
    comparisons = candidates = 0
    for series in report.series:
        if series.name in stages:
            own = len(series.histogram.buckets) + max(len(report.budgets), 1)
            if "model" not in series.labels or "backend" not in series.labels:
                # It may bear on every model and backend, and is judged with each.
                candidates = candidates or len(candidate_labels(report.series))
                own *= candidates
            comparisons += own
            if comparisons > MAX_COMPARISONS:
                raise ReportError(
                    f"Judging the report takes over {MAX_COMPARISONS} comparisons, which is the "
                    "limit. Split the plan into ones with fewer models or budgets."
                )
