"""Tells the lab's visits to an app (`run --url`) from real ones, and cold from warm."""

from collections.abc import Sequence

from tailmark.core.report import Report

COLD, WARM = "cold", "warm"
# Every series of such a visit has this label, so that cold and warm are never pooled.
VISIT_LABEL = "visit"
VISIT_CONDITION = "lab_visit"
# The downloads that are no wasm, wheel or model, as one series with their summed size.
OTHER_FETCH = "other.fetch"


def kind_of_visit(report: Report) -> str | None:
    """Cold or warm; None for a report that is not of the lab's visit to an app."""
    kind = report.conditions.get(VISIT_CONDITION)
    return str(kind) if kind in (COLD, WARM) else None


def are_lab_visits(reports: Sequence[Report]) -> bool:
    return all(map(kind_of_visit, reports))


def visits_of_kind(reports: Sequence[Report], kind: str) -> list[Report]:
    return [report for report in reports if kind_of_visit(report) == kind]
