"""The tables that explain a verdict, and the findings."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from tailmark.cli.terminal_text import UNKNOWN, figures_table, labelled, plain
from tailmark.core.report import Facts
from tailmark.core.result import Column, Finding, Result, Section
from tailmark.core.units import format_bytes, format_ms, format_share


def sections(result: Result) -> Iterator[RenderableType]:
    for position, section in enumerate(result.sections):
        if position:
            yield Text()
        yield plain(labelled(section.title, section.labels), "bold")
        if section.summary:
            yield plain(section.summary)
        if section.rows:
            yield _table(section, result.clock_step_ms)


def _table(section: Section, clock_step_ms: float) -> RenderableType:
    table = figures_table(*(plain(column.title) for column in section.columns))
    for drawn, column in zip(table.columns, section.columns, strict=True):
        if column.unit in ("text", "verdict"):
            drawn.justify = "left"
    for row in section.rows:
        table.add_row(*(plain(_cell(row, column, clock_step_ms)) for column in section.columns))
    return table


def _cell(row: Facts, column: Column, clock_step_ms: float) -> str:
    value = row.get(column.key, "")  # absent where it does not apply
    if value is None:
        return UNKNOWN
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if column.unit == "ms":
        return format_ms(value, clock_step_ms)
    if column.unit == "share":
        return "> 99.9%" if 0.999 < value < 1 else format_share(value)
    if column.unit == "bytes":
        return format_bytes(value)
    figure = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return figure + {"ratio": "x", "rate": "/s"}.get(column.unit, "")


def findings(result: Result) -> Iterator[RenderableType]:
    if result.findings:
        yield Text("What to fix", "bold")
    for rank, finding in enumerate(result.findings, 1):
        yield Text.assemble(plain(f"{rank}. {finding.title}", "bold"), f" ({_stake(finding)})")
        for text in (f"{finding.evidence} {finding.cause}", f"What to do: {finding.remedy}"):
            yield Padding(plain(text), (0, 0, 0, 3), expand=False)


def _stake(finding: Finding) -> str:
    if finding.limits_verdict:
        return "limits the verdict"
    if finding.at_stake_ms is None:
        return "cost unknown"
    return f"{format_ms(finding.at_stake_ms)} a {finding.per} at stake"
