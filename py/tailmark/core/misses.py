"""How many trials missed a deadline, as a range where the clock or a bucket hides the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from tailmark.core.histogram import bucket_bounds_us
from tailmark.core.report import Series, Window


@dataclass(slots=True)
class Misses:
    """Failed trials included."""

    sure: int
    possible: int
    # The misses in order of time; None where the report does not tell.
    windows: Sequence[Window] | None


def late_from_us(deadline_us: int, clock_step_us: int) -> tuple[int, int]:
    """The lowest reading that is surely late, and the lowest that is possibly late."""
    return deadline_us + max(clock_step_us, 1), deadline_us - clock_step_us + 1


def count_misses(series: Series, deadline_us: int, clock_step_us: int) -> Misses:
    """Exact for the deadline that the series recorded; from its histogram for any other."""
    sure, possible = series.misses_sure, series.misses_possible
    if series.deadline_us == deadline_us and sure is not None and possible is not None:
        return Misses(
            sure + series.failed, possible + series.failed, series.windows or None
        )
    sure_us, possible_us = late_from_us(deadline_us, clock_step_us)
    sure, possible = 0, series.histogram.zero if possible_us <= 0 else 0
    for index, count in series.histogram.buckets.items():
        lowest_us, highest_us = bucket_bounds_us(index)
        if max(lowest_us, series.min_us) >= sure_us:
            sure += count
        if min(highest_us, series.max_us) >= possible_us:
            possible += count
    # The minimum and the maximum are readings too, and known exactly.
    if series.count and series.max_us >= sure_us:
        sure = max(sure, 1)
    if series.count and series.min_us < possible_us:
        possible = min(possible, series.count - 1)
    return Misses(sure + series.failed, possible + series.failed, None)
