"""The start-up waterfall as a table."""

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tailmark.cli.terminal_text import UNKNOWN, figures_table, plain
from tailmark.core.report import Span
from tailmark.core.result import Bar, Waterfall
from tailmark.core.units import format_ms
from tailmark.core.waterfall import unaccounted_us

# NumPy alone compiles some twenty modules, which would bury the other stages.
FOLD_FROM_MODULES = 3
# The same for every stage of a model, and given in full above its percentiles.
_LEFT_OUT_LABELS = ("model_hash", "shape")
_PARENT_LABELS = ("model", "backend")
_SELF_EVIDENT_LABELS = ("model", "backend", "module", "package")


def startup_table(waterfall: Waterfall, clock_step_ms: float) -> Table:
    table = figures_table("Start-up stage", "starts at", "takes")
    for bar in _folded(waterfall.bars):
        name = Padding.indent(
            plain(_name(bar), "dim" if bar.parent else ""), 2 if bar.parent else 0
        )
        table.add_row(name, format_ms(bar.start_ms), _duration(bar.duration_ms, clock_step_ms))
    table.add_row("unaccounted", UNKNOWN, _duration(waterfall.unaccounted_ms, clock_step_ms))
    total = _duration(waterfall.first_result_ms, clock_step_ms)
    table.add_row(Text("time to first result"), UNKNOWN, total, style="bold")
    return table


def _name(bar: Bar) -> str:
    left_out = _LEFT_OUT_LABELS + (_PARENT_LABELS if bar.parent else ())
    words = [
        value if key in _SELF_EVIDENT_LABELS else f"{key}: {value}"
        for key, value in bar.labels.items()
        if key not in left_out
    ]
    return f"{bar.name} ({', '.join(words)})" if words else bar.name


def _duration(duration_ms: float | None, clock_step_ms: float) -> str:
    return UNKNOWN if duration_ms is None else format_ms(duration_ms, clock_step_ms)


def _folded(bars: list[Bar]) -> list[Bar]:
    groups: dict[object, list[Bar]] = {}
    for position, bar in enumerate(bars):
        shared = (bar.parent, bar.labels.get("package"), bar.labels.get("backend"))
        groups.setdefault(shared if bar.name == "wasm.compile" else position, []).append(bar)
    rows = [
        row
        for group in groups.values()
        for row in ([_as_one(group)] if len(group) >= FOLD_FROM_MODULES else group)
    ]
    return sorted(rows, key=lambda bar: bar.start_ms)


def _as_one(bars: list[Bar]) -> Bar:
    """Takes the time that the compiles cover: some run at once, so their durations do not add."""
    spans = [Span(0, round(bar.start_ms * 1000), round(bar.duration_ms * 1000)) for bar in bars]
    whole = Span(0, 0, max(span.start_us + span.duration_us for span in spans))
    first = bars[0]
    return Bar(
        name=f"{first.name}, {len(bars)} modules",
        labels={
            key: value
            for key, value in first.labels.items()
            if all(bar.labels.get(key) == value for bar in bars)
        },
        parent=first.parent,
        start_ms=min(bar.start_ms for bar in bars),
        duration_ms=(whole.duration_us - unaccounted_us(whole, spans)) / 1000,
        facts={},
    )
