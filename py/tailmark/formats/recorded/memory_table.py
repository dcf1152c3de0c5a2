"""A table that is already in memory: lists, NumPy arrays or a data frame's columns."""

from array import array
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import Any

from tailmark.core.errors import TailmarkError
from tailmark.formats.recorded.cells import BadCell, CellReader
from tailmark.formats.recorded.columns import Columns
from tailmark.formats.recorded.headings import UNNAMED, Heading, read_heading
from tailmark.formats.recorded.layout import SAMPLE_ROWS
from tailmark.formats.recorded.options import Options
from tailmark.formats.recorded.recording import EMPTY, Column
from tailmark.formats.recorded.roles import assign_roles
from tailmark.formats.recorded.table import Table

_MISSING = ("nan", "NaT", "<NA>", "--")  # as NumPy and pandas print them


def read_memory_table(
    data: Mapping[str, Any], name: str, options: Options, columns: Columns
) -> Table:
    values = list(data.values())
    headings = [read_heading(text) if text else Heading("", UNNAMED, None) for text in data]
    if not any(map(len, values)):
        raise TailmarkError(f"{name} holds no readings. Give at least one.")
    samples = [[*filter(None, map(_cell, islice(one, SAMPLE_ROWS)))] for one in values]
    table = Table(name, assign_roles(headings, samples, name, options))
    readers, request = table.cell_readers(samples, options), table.roles.request
    for at in (*readers, *table.names):
        read = readers[at].read if at in readers else table.names[at].code_of
        column = _at_once(values[at], readers.get(at), columns)
        if column is None:
            column = array("q")
            for position, cell in enumerate(map(_cell, values[at])):
                try:
                    column.append(read(cell))
                except BadCell as cause:
                    raise table.refusal(f"position {position}", at, cell, cause, options) from None
        table.columns[at] = column
    if request is not None:
        table.columns[request] = columns.identify([*map(_cell, values[request])], {})
    table.rows_are_requests = len(set(map(len, table.columns.values()))) == 1
    if not table.rows_are_requests and (table.names or request is not None):
        raise TailmarkError(f"The columns of {name} differ in length. Give a value in each row.")
    return table


def _cell(value: object) -> str:
    """As it would be written to a file."""
    if isinstance(value, str):
        return value.strip()
    text = "" if value is None else str(value)
    if text in _MISSING:
        return ""
    if isinstance(value, timedelta):  # that of pandas also has nanoseconds
        return f"{value // timedelta(microseconds=1) * 1000 + getattr(value, 'nanoseconds', 0)} ns"
    return text


def _at_once(values: Any, reader: CellReader | None, columns: Columns) -> Column | None:
    """None unless NumPy holds them as numbers that are all durations."""
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if reader is None or type(columns) is Columns or kind not in "fium":
        return None
    import numpy as np

    from tailmark.formats.recorded.numpy_cells import Irregular, whole_us
    from tailmark.formats.recorded.numpy_columns import as_column

    amounts, unit = np.asarray(values), "ns" if kind == "m" else reader.unit
    if unit is None or np.ma.isMaskedArray(values) or amounts.dtype.kind not in "fium":
        return None
    if kind == "m":
        amounts = amounts / np.timedelta64(1, "ns")
    elif kind == "f" and amounts.itemsize < 8:  # 100.3 in 32 bits is 100.300003, a false miss
        amounts = amounts.astype(str)
    amounts = amounts.astype(np.float64)
    missing = np.isnan(amounts)
    with suppress(Irregular):
        return as_column(np.where(missing, EMPTY, whole_us(np.where(missing, 0, amounts), unit)))
    return None
