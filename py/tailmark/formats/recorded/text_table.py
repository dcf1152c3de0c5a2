"""Reads a column of numbers, or a CSV or TSV file, a block of lines at a time."""

import re
from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import repeat

from tailmark.core.errors import TailmarkError
from tailmark.formats.delimited import rows_of
from tailmark.formats.recorded.cells import BadCell, CellReader, is_number
from tailmark.formats.recorded.columns import Columns
from tailmark.formats.recorded.headings import words_of
from tailmark.formats.recorded.layout import KINDS, Layout, find_layout, is_comment
from tailmark.formats.recorded.options import Options
from tailmark.formats.recorded.recording import Column
from tailmark.formats.recorded.roles import assign_roles
from tailmark.formats.recorded.table import Rows, Table

BLOCK_BYTES = 1 << 19
_FOOTER_BYTES = 4000
_SUMMARY = re.compile(
    r"(grand |sub)?total|sum|mean|average|avg|median|min(imum)?|max(imum)?|count|std\w*|p\d\d+"
    r"|summe|gesamt\w*|ergebnis|mittelwert|durchschnitt|somme|moyenne|médiane|suma|promedio"
)


def read_text_table(data: bytes, name: str, options: Options, columns: Columns) -> Table:
    """`data` is UTF-8, with newlines for line ends."""
    layout = find_layout(data, name)
    if not layout.sample:
        raise TailmarkError(f"{name} has no reading under its header. {KINDS}")
    samples = [
        [row[at] for row in layout.sample if at < len(row) and row[at]]
        for at in range(len(layout.headings))
    ]
    table = Table(name, assign_roles(layout.headings, samples, name, options), layout.notes)
    readers = table.cell_readers(samples, options, layout.delimiter)
    start = 0
    for _ in range(layout.first_line - 1):
        start = data.find(b"\n", start) + 1 or len(data)
    blocks = list(_blocks(data, start, _end_of_rows(data, start, layout, table)))
    quickly: Iterator[Rows | None] = repeat(None)
    if type(columns) is not Columns:
        from tailmark.formats.recorded.numpy_blocks import read_blocks

        quickly = read_blocks(blocks, layout.delimiter, table, readers)
    by_row = _RowReader(table, layout, readers, options, columns)
    line, parts = layout.first_line, []
    for block, quick in zip(blocks, quickly, strict=False):
        rows = quick or by_row.read(str(block, "utf-8"), line)
        parts.append(rows.columns)
        line += rows.lines
    for at in (*readers, *table.names, table.roles.request):
        if at is not None:
            table.columns[at] = columns.joined([part.pop(at) for part in parts])
    return table


def _blocks(data: bytes, start: int, end: int) -> Iterator[memoryview]:
    """Each ends with a newline."""
    while start < end:
        stop = data.find(b"\n", start + BLOCK_BYTES, end) + 1 or end
        # A quoted cell may go on past the line's end.
        closing = data.find(b'"', stop, min(end, stop + BLOCK_BYTES))
        while closing >= 0 and data.count(b'"', start, stop) % 2:
            stop = data.find(b"\n", closing, end) + 1 or end
            closing = data.find(b'"', stop, min(end, start + 2 * BLOCK_BYTES))
        is_whole = data.endswith(b"\n", start, stop)
        yield memoryview(data)[start:stop] if is_whole else memoryview(data[start:stop] + b"\n")
        start = stop


def _end_of_rows(data: bytes, start: int, layout: Layout, table: Table) -> int:
    """Before a spreadsheet's last rows of totals or remarks, which are no requests."""
    end, roles = len(data), table.roles
    skipped: list[str] = []
    floor = max(start, end - _FOOTER_BYTES)
    while len(layout.headings) > 1 and (begin := data.rfind(b"\n", floor, end - 1) + 1):
        line = data[begin:end].decode()
        cells = [cell.strip(' "\n') for cell in line.split(layout.delimiter)]
        first = next((at for at, cell in enumerate(cells) if cell), None)
        if first is not None and not is_comment(cells):
            is_aside = first in roles.left_out or first == roles.request
            is_summary = is_aside and _SUMMARY.fullmatch(words_of(cells[first]))
            above = data[data.rfind(b"\n", 0, begin - 1) + 1 : begin - 1]
            is_apart = not above.strip(layout.delimiter.encode())
            is_remark = " " in line and not (is_number(cells[0]) or any(cells[1:]))
            if not (is_summary or (is_remark and (is_aside or is_apart))):
                break
            skipped.insert(0, repr(cells[first][:40]))
        end = begin
    if skipped:
        table.notes.append(f"Rows under the table were left out: {', '.join(skipped)}.")
    return end


class _RowReader:
    """Takes any block, and has the last word on what is wrong with one."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        readers: dict[int, CellReader],
        options: Options,
        columns: Columns,
    ) -> None:
        self.table, self.layout, self.options, self.columns = table, layout, options, columns
        self.readers: dict[int, Callable[[str], int]] = {
            **{at: lru_cache(1 << 16)(reader.read) for at, reader in readers.items()},
            **{at: names.code_of for at, names in table.names.items()},
        }
        self.seen_ids: dict[str, int] = {}

    def read(self, text: str, first_line: int) -> Rows:
        layout, table, width = self.layout, self.table, len(self.layout.headings)
        values = {at: array("q") for at in self.readers}
        steps = [(at, read, values[at].append) for at, read in self.readers.items()]
        request, ids = table.roles.request, []
        for line, cells in rows_of(text, layout.delimiter, table.name, first_line):
            if cells == layout.header or is_comment(cells):
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    raise TailmarkError(
                        f"{table.name}, line {line} has more cells than the header. Quote any "
                        f"value that holds {layout.delimiter!r}, or write decimals with a point."
                    )
                cells += [""] * (width - len(cells))
            for at, read, keep in steps:
                try:
                    keep(read(cells[at]))
                except BadCell as bad:
                    raise table.refusal(f"line {line}", at, cells[at], bad, self.options) from None
            if request is not None:
                ids.append(cells[request])
        columns: dict[int, Column] = {**values}
        if request is not None:
            columns[request] = self.columns.identify(ids, self.seen_ids)
        return Rows(columns, text.count("\n"))
