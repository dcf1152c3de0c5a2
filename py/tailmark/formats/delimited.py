"""Finds the table in a CSV or TSV file as a spreadsheet or a person saved it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from tailmark.core.errors import TailmarkError

_DELIMITERS = (",", ";", "\t", "|")
_MOST_LINES_ABOVE_HEADER = 50


@dataclass(slots=True)
class Header:
    line: int  # from 1
    delimiter: str
    cells: list[str]


def plain_name(cell: str) -> str:
    """Without the differences of case and spacing that mean nothing."""
    return " ".join(cell.lower().split())


def rows_of(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it begins on."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
    line = 1
    try:
        for row in reader:
            cells = [_unwrapped(cell) for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TailmarkError(f"{name}, line {line}: {error}. Look for a stray quote.") from None


def _unwrapped(cell: str) -> str:
    """Exports write ="007" to keep a spreadsheet from reading a number."""
    cell = cell.strip()
    return cell[2:-1] if re.fullmatch(r'=".*"', cell) else cell


def find_header(text: str, name: str, is_header: Callable[[list[str]], bool]) -> Header | None:
    """The first row that `is_header` accepts, past any title, by the delimiter that splits most."""
    top = "".join(islice(io.StringIO(text), _MOST_LINES_ABOVE_HEADER))
    found = []
    for delimiter in _DELIMITERS:
        for line, cells in rows_of(top, delimiter, name):
            if is_header(cells):
                found.append(Header(line, delimiter, cells))
                break
    return max(found, key=lambda one: (sum(map(bool, one.cells)), -one.line), default=None)
