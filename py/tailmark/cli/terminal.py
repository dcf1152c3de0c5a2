"""A result, drawn for the terminal."""

from collections.abc import Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from tailmark.cli.terminal_sections import findings, sections
from tailmark.cli.terminal_startup import startup_table
from tailmark.cli.terminal_text import UNKNOWN, figures_table, labelled, plain, spell_labels
from tailmark.core.requests import REQUEST
from tailmark.core.result import Check, Result, Stage, Verdict
from tailmark.core.units import format_ms, format_share

VERDICT_STYLES: dict[Verdict | None, str] = {
    "pass": "bold green",
    "fail": "bold red",
    "inconclusive": "bold yellow",
    None: "bold",
}
_FIGURES = {
    "mean": "mean_ms",
    "p50": "p50_ms",
    "p95": "p95_ms",
    "p99": "p99_ms",
    "p99.9": "p999_ms",
    "max": "max_ms",
}


def print_result(result: Result, console: Console) -> None:
    """The verdict comes last, where it stays in view."""
    writers = (_startup, _percentiles, sections, _budgets, _notes, _failures, findings, _verdict)
    blocks = [block for write in writers if (block := list(write(result)))]
    for position, block in enumerate(blocks):
        if position:
            console.print()
        for part in block:
            console.print(part, highlight=False)


def _startup(result: Result) -> Iterator[RenderableType]:
    if result.waterfall.bars:
        yield startup_table(result.waterfall, result.clock_step_ms)
        yield Text("Stages may overlap, or come after the first result: they do not add up.", "dim")


def _percentiles(result: Result) -> Iterator[RenderableType]:
    # Several reports have no one waterfall, so their start-up stages are listed here.
    stages = [one for one in result.stages if not (one.startup and result.waterfall.bars)]
    stages = [one for one in stages if one.role != "experiment"]  # their sections show them
    by_labels: dict[str, list[Stage]] = {}
    for stage in stages:
        by_labels.setdefault(spell_labels(dict(sorted(stage.labels.items()))), []).append(stage)
    for position, (labels, alike) in enumerate(by_labels.items()):
        if position:
            yield Text()
        if labels:
            yield plain(labels, "bold")
        table = figures_table("Stage, in ms", "trials", *_FIGURES)
        for stage in alike:
            figures = (_figure(stage, key, result.clock_step_ms) for key in _FIGURES.values())
            failed = f" + {stage.failed:,} failed" if stage.failed else ""
            table.add_row(_row_name(stage, alike), f"{stage.count:,}{failed}", *figures)
        yield table
    if any(stage.count and stage.only_maximum for stage in stages):
        yield Text("* Too few trials for this percentile: it is only the maximum seen.", "dim")


def _row_name(stage: Stage, alike: list[Stage]) -> RenderableType:
    if stage.role not in ("part", "mark"):
        return plain(stage.name)
    # With labels of its own, a part is in another table than its request.
    if not any(one.name == REQUEST for one in alike):
        return plain(f"{stage.name} ({stage.role} of a request)")
    return _indented(plain(f"{stage.name} (mark)" if stage.role == "mark" else stage.name))


def _figure(stage: Stage, key: str, clock_step_ms: float) -> str:
    """Without its unit, so that a row fits 80 columns."""
    figure_ms: float | None = getattr(stage, key)
    if figure_ms is None:
        return UNKNOWN
    mark = "*" if key in stage.only_maximum else ""
    if figure_ms == 0 and clock_step_ms:
        return f"<{clock_step_ms:g}{mark}"
    return f"{figure_ms:{',.0f' if figure_ms >= 100 else '.3g'}}{mark}"


def _budgets(result: Result) -> Iterator[RenderableType]:
    for stage in result.stages:
        if stage.checks:
            yield plain(f"Budget for {labelled(stage.name, stage.labels)}", "bold")
        for check in stage.checks:
            yield _indented(_check(check))


def _check(check: Check) -> Text:
    style, deadline = VERDICT_STYLES[check.verdict], format_ms(check.deadline_ms, digits=9)
    if check.once:
        word = {"pass": "on time", "fail": "late"}.get(check.verdict, check.verdict)
        return Text.assemble((word, style), f" for {deadline}, in one reading.")
    misses = f"{check.misses:,}"
    if check.misses_sure != check.misses:
        misses = f"{check.misses_sure:,} to {misses}"
    text = f": {misses} of {check.trials:,} missed {deadline}; {format_share(check.miss_rate)} may."
    if check.miss_rate_lower is not None and check.miss_rate_upper is not None:
        # A fail rests on the lower bound, anything else on the upper.
        side, bound = "most", check.miss_rate_upper
        if check.verdict == "fail":
            side, bound = "least", check.miss_rate_lower
        text += (
            f" The miss rate is at {side} {format_share(bound)},"
            f" with {format_share(check.confidence)} confidence."
        )
    if check.trials_to_settle is not None:
        text += f" {check.trials_to_settle:,} trials could settle it."
    return Text.assemble((check.verdict, style), text)


def _notes(result: Result) -> Iterator[RenderableType]:
    for note in result.notes:
        yield Text.assemble(("Note: ", "bold"), plain(note))


def _failures(result: Result) -> Iterator[RenderableType]:
    for failure in result.failures:
        place = f" in {labelled(failure.stage, failure.labels)}" if failure.stage else ""
        yield plain(f"Failure{place}: {failure.code}", "bold red")
        yield _indented(plain(failure.cause))
        yield _indented(plain(failure.remedy))
        if failure.detail:
            yield _indented(plain(failure.detail, "dim"))


def _verdict(result: Result) -> Iterator[RenderableType]:
    if len(result.candidates) > 1:  # a lone candidate's sentence is the run's
        for candidate in result.candidates:
            word = "could not run" if candidate.could_not_run else candidate.verdict or "no budget"
            name = plain(spell_labels(candidate.labels))
            yield Text.assemble(name, ": ", (word, VERDICT_STYLES[candidate.verdict]))
            yield _indented(plain(candidate.sentence))
        yield Text()
    yield plain(result.sentence, VERDICT_STYLES[None if result.errors else result.verdict])
    for error in result.errors:
        yield Text.assemble(("Error: ", "bold red"), plain(error))


def _indented(text: Text) -> Padding:
    return Padding(text, (0, 0, 0, 2), expand=False)
