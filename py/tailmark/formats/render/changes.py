"""One change between two builds: its words, and its place on an axis."""

import math
from collections.abc import Sequence
from typing import Literal

from tailmark.core.comparison import Change, Direction, Metric
from tailmark.core.result import Verdict
from tailmark.core.units import format_bound, format_bytes, format_figure, format_ms, format_share
from tailmark.formats.render.outline import Interval, Style, Styled, Words
from tailmark.formats.render.words import UNKNOWN

METRIC_NAMES: dict[Metric, str] = {
    "p50": "p50",
    "p99": "p99",
    "miss_rate": "miss rate",
    "bytes": "bytes",
}
_DIRECTION_STYLES: dict[Direction, Style] = {
    "better": "pass",
    "worse": "fail",
    "no evidence": "muted",
}
# "inconclusive" would not fit 80 columns; the verdict's sentence says "Not sure" too.
_GATE_WORDS: dict[Verdict, str] = {"pass": "pass", "fail": "FAIL", "inconclusive": "not sure"}
_AXIS_ENDS_AT_RATIO = 2
_SMALLEST_MISS_RATE_AXIS = 0.01


def change_cells(change: Change) -> list[Words]:
    return [
        METRIC_NAMES[change.metric],
        _amount(change.metric, change.a),
        _amount(change.metric, change.b),
        _estimate(change),
        _interval(change),
        Styled(change.direction, _DIRECTION_STYLES[change.direction]),
        Styled(_GATE_WORDS[change.verdict], change.verdict) if change.verdict else "",
    ]


def change_sentence(change: Change, confidence: float) -> str:
    name, a, b = change_cells(change)[:3]
    interval = "no interval"
    if change.lower is not None or change.upper is not None:
        interval = f"{format_share(confidence)} interval {_interval(change)}"
    return f"{name}: A {a}, B {b}, change {_estimate(change)} ({interval}): {change.direction}."


def _amount(metric: Metric, amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    if metric == "miss_rate":
        return format_share(amount)
    return format_bytes(amount) if metric == "bytes" else format_ms(amount)


def _digits(share: float) -> int:
    return 3 if abs(share) >= 0.1 else 2


def _estimate(change: Change) -> str:
    if change.change is None:
        return UNKNOWN
    figure = format_figure(abs(change.change) * 100, _digits(change.change))
    sign = "" if change.change == 0 else "+" if change.change > 0 else "-"
    return sign + figure + (" pt" if change.metric == "miss_rate" else "%")


def _interval(change: Change) -> str:
    def end(share: float | None, side: Literal["lower", "upper"]) -> str:
        return (
            "?" if share is None else "+" * (share > 0) + format_bound(share, side, _digits(share))
        )

    if change.lower is None and change.upper is None:
        return UNKNOWN
    ends = f"{end(change.lower, 'lower')} to {end(change.upper, 'upper')}"
    return f"{ends.replace('%', '')} pt" if change.metric == "miss_rate" else ends


class Axes:
    """Ratios share a logarithmic axis, so that half and double are equally far from no change."""

    def __init__(self, changes: Sequence[Change], threshold: float) -> None:
        self._threshold = threshold
        self._end_ratio = max(_AXIS_ENDS_AT_RATIO, math.ceil((1 + threshold) * 1.5))
        rates = [one for one in changes if one.metric == "miss_rate"]
        ends = [abs(end or 0) for one in rates for end in (one.change, one.lower, one.upper)]
        self._end_miss_rate = max([_SMALLEST_MISS_RATE_AXIS, *ends]) * 1.05

    def interval(self, change: Change) -> Interval | None:
        def place(share: float) -> float:
            if change.metric == "miss_rate":
                return share / self._end_miss_rate
            ratio = min(max(1 + share, 1 / self._end_ratio), self._end_ratio)
            return math.log(ratio, self._end_ratio)

        if change.change is None:
            return None
        gated = change.verdict is not None and change.metric != "miss_rate"
        return Interval(
            estimate=place(change.change),
            lower=None if change.lower is None else place(change.lower),
            upper=None if change.upper is None else place(change.upper),
            threshold=place(self._threshold) if gated else None,
            style=_DIRECTION_STYLES[change.direction],
        )
