"""The start-up waterfall of one visit."""

from collections.abc import Iterable

from tailmark.core.report import Report, Span
from tailmark.core.result import Bar, Waterfall
from tailmark.core.stages import FIRST_RESULT


def unaccounted_us(total: Span, parts: Iterable[Span]) -> int:
    """The total less the union of its parts, which may overlap each other and its ends."""
    end_us = total.start_us + total.duration_us
    covered_us, reached_us = 0, total.start_us
    for part in sorted(parts, key=lambda span: span.start_us):
        part_end_us = min(part.start_us + part.duration_us, end_us)
        covered_us += max(0, part_end_us - max(part.start_us, reached_us))
        reached_us = max(reached_us, part_end_us)
    return total.duration_us - covered_us


def draw_waterfall(report: Report) -> Waterfall:
    totals = [span for span in report.spans if report.series[span.series].name == FIRST_RESULT]
    parts = [span for span in report.spans if report.series[span.series].name != FIRST_RESULT]
    bars = [
        Bar(
            name=report.series[span.series].name,
            labels=report.series[span.series].labels,
            parent=report.series[span.series].parent,
            start_ms=span.start_us / 1000,
            duration_ms=span.duration_us / 1000,
            facts=span.facts,
        )
        for span in sorted(parts, key=lambda span: (span.start_us, -span.duration_us))
    ]
    if not totals:
        return Waterfall(bars, None, None)
    return Waterfall(bars, totals[0].duration_us / 1000, unaccounted_us(totals[0], parts) / 1000)
