"""Answers a fleet query from a store."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from tailmark.collector.stores import Store, StoredWorkload
from tailmark.core.errors import TailmarkError
from tailmark.core.fleet import summary
from tailmark.core.fleet.digest import headline_budget
from tailmark.core.fleet.document import (
    DIMENSIONS,
    FleetQuery,
    FleetResult,
    InventoryStatus,
    Outcome,
    TrendPoint,
    WorkloadChoice,
)
from tailmark.core.fleet.standings import ANY_BACKEND
from tailmark.core.fleet.tally import DAY_US, Cell, Scope, Tally
from tailmark.core.plan import BACKENDS
from tailmark.core.report import Budget, Report
from tailmark.core.report_checks import read_report
from tailmark.core.stages import STARTUP_STAGES
from tailmark.core.table import did_you_mean

T = TypeVar("T", int, str)

SIMULATED_PRODUCER = "tailmark demo"
# Well over the longest silence of a survey under the default timeout and time cap.
STALE_AFTER_US = 10 * 60 * 1_000_000
_MOST_WORKLOADS = 50
_MOST_COHORTS = 200
_MOST_TREND_POINTS = 120
_MOST_MISSING = 200
_END_OF_TIME_US = 2**62


def answer_fleet(store: Store, query: FleetQuery, now_us: int | None = None) -> FleetResult:
    stored = sorted(store.workloads(), key=lambda one: (-one.reports, one.id))
    chosen = _chosen(stored, query)
    listed = stored[:_MOST_WORKLOADS]
    examples = {one.id: _example(store, one) for one in [*listed, *filter(None, [chosen])]}
    example = examples.get(chosen.id) if chosen else None
    if chosen is None or example is None:
        return _empty(store, query)

    inventory_size, columns = store.inventory_columns()
    tags = sorted(name for name in chosen.attributes if name.startswith("tag."))
    dimensions = [*DIMENSIONS, *tags, *(f"inventory.{column}" for column in columns)]
    for name in (query.by, *query.filters):
        if name not in dimensions:
            raise TailmarkError(
                f"There is no {name!r} to group or filter by.{did_you_mean(name, dimensions)} "
                f"Allowed: {', '.join(dimensions)}."
            )
    budget = _budget(example, query)
    query = replace(query, workload=chosen.id, stage=budget.stage, filters=dict(query.filters))
    query.deadline_us = budget.deadline_us or None
    scope = _scope(query, example, budget, now_us or time.time_ns() // 1000)
    tally = store.tally(scope)
    cells = _by_backend(store, scope) if query.by == "backend" else tally.cells
    share, confidence = query.share, budget.confidence
    shares = summary.shares_of(summary.outcomes_of(tally.cells), share, confidence)
    cohorts, left_out = summary.cohorts_of(cells, share, confidence, _MOST_COHORTS)
    anonymous = sum(count for cell, count in tally.cells.items() if not cell.identified)
    noun = "visits" if anonymous == shares.devices else "devices"

    def trend(counts: Counter[tuple[T, Outcome]], spell: Callable[[T], str]) -> list[TrendPoint]:
        points: dict[T, dict[Outcome, int]] = {}
        for (point, outcome), count in counts.items():
            points.setdefault(point, {})[outcome] = count
        ordered = sorted(points, key=lambda point: _naturally(spell(point)))
        return [
            TrendPoint(spell(point), summary.shares_of(points[point], share, confidence))
            for point in ordered[-_MOST_TREND_POINTS:]
        ]

    inventory = None
    if inventory_size:
        unreported, missing = store.unreported(scope, _MOST_MISSING)
        inventory = InventoryStatus(inventory_size, inventory_size - unreported, columns, missing)
    return FleetResult(
        reports=store.count(),
        simulated=example.producer == SIMULATED_PRODUCER,
        sentence=summary.fleet_sentence(shares, scope, share, confidence, noun),
        query=query,
        workloads=[_choice(one, found) for one in stored if (found := examples.get(one.id))],
        rule="trials" if scope.by_marks else "visits",
        miss_rate=budget.miss_rate,
        confidence=confidence,
        reports_counted=tally.reports,
        shares=shares,
        cohorts=cohorts,
        cohorts_left_out=left_out,
        dimensions=dimensions,
        by_day=trend(tally.by_day, _date),
        by_release=trend(tally.by_release, str),
        pooled=summary.pooled_stages(tally.pooled),
        failures=summary.failure_causes(tally.cells),
        devices=tally.devices,
        inventory=inventory,
        notes=list(_notes(query, scope, tally, len(stored), anonymous)),
    )


def _chosen(stored: list[StoredWorkload], query: FleetQuery) -> StoredWorkload | None:
    if query.workload is None:
        return next(iter(stored), None)
    for workload in stored:
        if workload.id == query.workload:
            return workload
    known = ", ".join(one.id for one in stored[:10]) or "none"
    raise TailmarkError(f"No report has the workload {query.workload!r}. The store has: {known}.")


def _example(store: Store, workload: StoredWorkload) -> Report | None:
    body = store.get(workload.example_id)  # None if it was deleted a moment ago
    return None if body is None else read_report(json.loads(body))


def _choice(workload: StoredWorkload, example: Report) -> WorkloadChoice:
    def named(label: str) -> str:
        values = (one.labels[label] for one in example.series if label in one.labels)
        return ", ".join(dict.fromkeys(values))

    title = example.app or "A survey that has not got to its model"
    if example.source == "survey" and named("model"):
        title = f"{named('model')} on {named('backend')}"
        title += f", input {named('shape')}" if named("shape") else ""
    return WorkloadChoice(
        workload.id, title, example.source, workload.reports, workload.last_received_us
    )


def _budget(example: Report, query: FleetQuery) -> Budget:
    budget = headline_budget(example)
    if query.stage not in (None, budget.stage):
        budgeted = (one for one in example.budgets if one.stage == query.stage)
        budget = next(budgeted, Budget(query.stage or "", 0))
    return replace(budget, deadline_us=query.deadline_us or budget.deadline_us)


def _scope(query: FleetQuery, example: Report, budget: Budget, now_us: int) -> Scope:
    surveyed = example.source == "survey"
    return Scope(
        workload=query.workload or "",
        merge_visits=not surveyed,
        by_marks=surveyed and budget.stage == headline_budget(example).stage,
        stage=budget.stage,
        deadline_us=budget.deadline_us,
        miss_rate=budget.miss_rate,
        by="gpu" if query.by == "backend" else query.by,
        backend=query.filters.get("backend", ANY_BACKEND),
        filters={name: value for name, value in query.filters.items() if name != "backend"},
        since_us=query.since_us or 0,
        until_us=query.until_us or _END_OF_TIME_US,
        stale_before_us=now_us - STALE_AFTER_US,
    )


def _by_backend(store: Store, scope: Scope) -> Counter[Cell]:
    """A device that tried both backends is in both cohorts, with each one's own verdict."""
    return summary.total_by(
        (cell._replace(cohort=backend), count)
        for backend in ([scope.backend] if scope.backend else BACKENDS)
        for cell, count in store.tally(replace(scope, backend=backend)).cells.items()
    )


def _date(day: int) -> str:
    return datetime.fromtimestamp(day * DAY_US / 1e6, UTC).date().isoformat()


def _naturally(text: str) -> list[str]:
    """Release 1.10 follows 1.9."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _notes(
    query: FleetQuery, scope: Scope, tally: Tally, workloads: int, anonymous: int
) -> Iterator[str]:
    yield "The bounds say nothing of devices that never reported."
    if workloads > 1:
        yield f"The store holds {workloads} workloads, which are never pooled. This is one of them."
    if anonymous:
        yield f"{anonymous:,} visits have no device id, so each counts as a device of its own."
    if not scope.deadline_us and not scope.by_marks:
        yield f"{scope.stage} has no deadline, so no device can pass. Set one."
    if scope.merge_visits:
        yield (
            "A device passes if its visits, merged, kept to the miss rate. The verdict is on the "
            "cohort and describes this period; it is not a gate."
        )
    starts = {one.labels.get("start") for one in tally.pooled if one.name == scope.stage}
    if scope.stage in STARTUP_STAGES and len(starts) > 1:
        yield "Cold and warm starts are judged together here. Filter by start to tell them apart."
    if query.by == "backend":
        yield "A device that tried both backends is in both cohorts."


def _empty(store: Store, query: FleetQuery) -> FleetResult:
    return FleetResult(
        reports=store.count(),
        simulated=False,
        sentence="No device has reported yet.",
        query=query,
        workloads=[],
        rule=None,
        miss_rate=None,
        confidence=None,
        reports_counted=0,
        shares=summary.shares_of({}, query.share, 0.95),
        cohorts=[],
        cohorts_left_out=0,
        dimensions=list(DIMENSIONS),
        by_day=[],
        by_release=[],
        pooled=[],
        failures=[],
        devices=[],
        inventory=None,
        notes=[],
    )
