"""The deadlines at which a series passes and fails, so that a new one is two comparisons.

They never pass what `judge` would not. They can fail what it calls inconclusive, since what fails
one deadline here fails every tighter one, however bursty its misses look there.
"""

from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate

from tailmark.core.confidence import burst_factor, proves_beyond, proves_within
from tailmark.core.histogram import bucket_bounds_us
from tailmark.core.misses import count_misses, least_burst_factor
from tailmark.core.report import Budget, Series
from tailmark.core.result import Verdict

NEVER_US = 2**62

# A fleet asks about the same few counts over and over.
_proves_within = lru_cache(maxsize=8192)(proves_within)
_proves_beyond = lru_cache(maxsize=8192)(proves_beyond)


def rate_verdict(series: Series, budget: Budget, step_us: int, budgets_held: int) -> Verdict:
    """check_rate's verdict, without the cost of its bounds."""
    misses = count_misses(series, budget.deadline_us, step_us)
    factor = burst_factor(misses.windows) if misses.windows else misses.least_burst_factor
    if _fails(series, budget, misses.sure, factor, budgets_held):
        return "fail"
    return "pass" if _passes(series, budget, misses.possible, factor) else "inconclusive"


def deadline_range_us(
    series: Series, budget: Budget, step_us: int, budgets_held: int
) -> tuple[int, int]:
    """It passes from the first deadline up, and fails below the second."""
    buckets = [
        (bucket_bounds_us(index), count)
        for index, count in sorted(series.histogram.buckets.items(), reverse=True)
        if count
    ]
    if series.histogram.zero:
        buckets.append(((0, 0), series.histogram.zero))
    # slower[j] is how many trials miss when the j slowest buckets do.
    slower = list(accumulate((count for _, count in buckets), initial=series.failed))

    def factor(misses: int, late_us: int) -> float:
        return least_burst_factor(series, misses, late_us) if misses else 1.0

    pass_from_us, late_us = NEVER_US, NEVER_US
    for ((_, highest_us), _), misses in zip(buckets, slower, strict=False):
        if not _passes(series, budget, misses, factor(misses, late_us)):
            break
        late_us = min(highest_us, series.max_us)
        pass_from_us = late_us + step_us

    def lowest_us(late_buckets: int) -> int:
        return max(buckets[late_buckets - 1][0][0], series.min_us) if late_buckets else NEVER_US

    def fails_with(late_buckets: int) -> bool:
        misses = slower[late_buckets]
        burstiness = factor(misses, lowest_us(late_buckets))
        return _fails(series, budget, misses, burstiness, budgets_held)

    fewest = bisect_left(range(len(slower)), True, key=fails_with)
    if fewest == len(slower):
        return pass_from_us, 0
    return pass_from_us, lowest_us(fewest) - (max(step_us, 1) - 1 if fewest else 0)


def _passes(series: Series, budget: Budget, misses: int, factor: float) -> bool:
    return misses < budget.miss_rate * series.trials and _proves_within(
        misses / factor, series.trials / factor, budget.miss_rate, budget.confidence
    )


def _fails(series: Series, budget: Budget, misses: int, factor: float, held: int) -> bool:
    return misses > budget.miss_rate * series.trials and _proves_beyond(
        misses / factor,
        series.trials / factor,
        budget.miss_rate,
        1 - (1 - budget.confidence) / held,
    )
