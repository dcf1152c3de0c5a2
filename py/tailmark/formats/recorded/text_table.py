"""Reads a column of numbers, or a CSV or TSV file, a block of lines at a time."""

import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from tailmark.core.errors import TailmarkError
from tailmark.formats.recorded.cells import BadCell, CellReader, is_number
from tailmark.formats.recorded.columns import Columns
from tailmark.formats.recorded.headings import words_of
from tailmark.formats.recorded.layout import Layout, find_layout, is_comment, rows_in
from tailmark.formats.recorded.options import Options
from tailmark.formats.recorded.recording import Column
from tailmark.formats.recorded.roles import assign_roles
from tailmark.formats.recorded.table import Table

# Small enough for the processor's cache.
BLOCK_CHARACTERS = 1 << 18
_FOOTER_CHARACTERS = 4000
_SUMMARY = re.compile(r"(grand |sub)?total|sum|mean|average|avg|median|min|max|count|std\w*|p\d\d+")


def read_text_table(text: str, name: str, options: Options, columns: Columns) -> Table:
    layout = find_layout(text, name)
    samples = [
        [row[at] for row in layout.sample if at < len(row) and row[at]]
        for at in range(len(layout.headings))
    ]
    table = Table(name, assign_roles(layout.headings, samples, name, options), layout.notes)
    readers = table.cell_readers(samples, options, layout.delimiter)
    reader = _BlockReader(table, layout, readers, options, columns)
    start = 0
    for _ in range(layout.first_line - 1):
        start = text.find("\n", start) + 1 or len(text)
    line, blocks = layout.first_line, []
    for block in _blocks(text, start, _end_of_rows(text, start, layout, table)):
        read, lines = reader.at_once(block) or reader.by_row(block, line)
        blocks.append(read)
        line += lines
    for at in reader.wanted:
        table.columns[at] = columns.joined([block.pop(at) for block in blocks])
    return table


def _blocks(text: str, start: int, end: int) -> Iterator[str]:
    while start < end:
        stop = text.find("\n", start + BLOCK_CHARACTERS, end) + 1 or end
        block = text[start:stop]
        if '"' in block and block.count('"') % 2:  # a quoted cell may go on past the line's end
            closing = text.find('"', stop, min(end, stop + BLOCK_CHARACTERS))
            stop = stop if closing < 0 else text.find("\n", closing, end) + 1 or end
            block = text[start:stop]
        yield block if block.endswith("\n") else block + "\n"
        start = stop


def _end_of_rows(text: str, start: int, layout: Layout, table: Table) -> int:
    """Before a spreadsheet's last rows of totals or remarks, which are no requests."""
    end, roles, skipped = len(text), table.roles, []
    floor = max(start, end - _FOOTER_CHARACTERS)
    while len(layout.headings) > 1 and (begin := text.rfind("\n", floor, end - 1) + 1):
        line = text[begin:end]
        cells = [cell.strip(' "\n') for cell in line.split(layout.delimiter)]
        first = next((at for at, cell in enumerate(cells) if cell), None)
        if first is not None and not is_comment(cells):
            is_aside = first in roles.left_out or first == roles.request
            is_summary = is_aside and _SUMMARY.fullmatch(words_of(cells[first]))
            apart = not text[text.rfind("\n", 0, begin - 1) + 1 : begin].strip(
                f"\n{layout.delimiter}"
            )
            is_remark = not any(map(is_number, cells)) and " " in line and not any(cells[1:])
            if not (is_summary or (is_remark and (is_aside or apart))):
                break
            skipped.insert(0, repr(cells[first][:40]))
        end = begin
    if skipped:
        table.notes.append(f"Rows under the table were left out: {', '.join(skipped)}.")
    return end


class _BlockReader:
    """Each method gives a block's columns and its number of lines."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        readers: dict[int, CellReader],
        options: Options,
        columns: Columns,
    ) -> None:
        self.table, self.layout, self.readers = table, layout, readers
        self.options, self.columns = options, columns
        self.request = table.roles.request
        self.read: dict[int, Callable[[str], int]] = {
            **{at: lru_cache(1 << 16)(reader.read) for at, reader in readers.items()},
            **{at: names.code_of for at, names in table.names.items()},
        }
        self.wanted = [*self.read, *([] if self.request is None else [self.request])]
        self.seen_ids: dict[str, int] = {}

    def at_once(self, text: str) -> tuple[dict[int, Column], int] | None:
        if type(self.columns) is Columns:
            return None
        from tailmark.formats.recorded.numpy_cells import Block, Irregular

        with suppress(Irregular, BadCell):
            block = Block(text, self.layout.delimiter, len(self.layout.headings))
            read = {at: block.durations(at, reader) for at, reader in self.readers.items()}
            read |= {at: block.codes(at, names.code_of) for at, names in self.table.names.items()}
            if self.request is not None:
                read[self.request] = block.ids(self.request)
            return read, block.lines
        return None

    def by_row(self, text: str, first_line: int) -> tuple[dict[int, Column], int]:
        layout, table, width = self.layout, self.table, len(self.layout.headings)
        values = {at: array("q") for at in self.read}
        steps = [(at, self.read[at], values[at].append) for at in self.read]
        ids = []
        for line, cells in rows_in(text, layout.delimiter, table.name, first_line):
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
                except BadCell as cause:
                    raise table.refusal(
                        f"line {line}", at, cells[at], cause, self.options
                    ) from None
            if self.request is not None:
                ids.append(cells[self.request])
        block: dict[int, Column] = {**values}
        if self.request is not None:
            block[self.request] = self.columns.identify(ids, self.seen_ids)
        return block, text.count("\n")
