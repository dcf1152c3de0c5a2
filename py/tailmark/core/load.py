"""Requests that arrive at a rate: how many to run, and what a paced series says of its load."""

from collections.abc import Iterator, Sequence
from math import ceil

from tailmark.core.overrides import MOST_TRIALS
from tailmark.core.report import Budget, Facts
from tailmark.core.result import Stage
from tailmark.core.units import format_ms, format_share

# A load 2% above capacity needs 50 deadlines' time to build a queue of one deadline.
_DEADLINES_WATCHED = 50
_LEAST_WATCHED_US = 1_000_000
# Poisson arrivals may take longer than their mean.
_SHARE_OF_CAP = 0.9


def trials_at_rate(needed: int, rate: float, budgets: Sequence[Budget], time_cap_us: int) -> int:
    """At a high rate, the trials that a bound needs are over before a queue could show."""
    deadline_us = max((budget.deadline_us for budget in budgets), default=0)
    watched_us = max(_LEAST_WATCHED_US, _DEADLINES_WATCHED * deadline_us)
    watched_us = min(watched_us, int(time_cap_us * _SHARE_OF_CAP))
    return min(max(needed, ceil(rate * watched_us / 1e6)), MOST_TRIALS)


def positive(facts: Facts, key: str) -> float | None:
    """A posted report's facts may hold anything."""
    value = facts.get(key)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value or 0) if is_number and 1e-6 < float(value or 0) < 1e15 else None


def busy_share(facts: Facts) -> float | None:
    """The work that arrives each second, in seconds. From 1 up, the queue grows without end."""
    rate, service_us = positive(facts, "rate"), positive(facts, "service_us")
    return rate * service_us / 1e6 if rate and service_us else None


def is_overloaded(facts: Facts) -> bool:
    """A queue that grows without end is on time in any run that is short enough."""
    return (busy_share(facts) or 0) >= 1


def unserved(stage: Stage) -> int:
    """They are among its failed trials."""
    return min(stage.failed, int(positive(stage.facts, "unserved") or 0))


def format_rate(rate: float) -> str:
    return f"{rate:,g} request{'' if rate == 1 else 's'} a second"


def load_notes(name: str, stage: Stage) -> Iterator[str]:
    rate = positive(stage.facts, "rate")
    if rate is None or stage.role == "experiment":
        return
    if waiting := unserved(stage):
        yield (
            f"{name}: {waiting:,} requests were still waiting when the time cap ended the run. "
            "They count as misses and have no latency, so the percentiles are too low."
        )
    if (busy := busy_share(stage.facts) or 0) >= 1:
        yield (
            f"{name}: {format_rate(rate)} is {format_share(busy)} of what this device can serve. "
            "The queue grows for as long as that lasts, so a longer run would be later still."
        )
    if stage.facts.get("time_capped") and stage.planned:
        yield (
            f"At {format_rate(rate)}, {stage.planned:,} trials take about "
            f"{format_ms(stage.planned / rate * 1000)}: set time_cap above that."
        )
