"""Reads the reports that a scope matches, a few thousand whole devices at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection

import numpy as np

from tailmark.collector.stores.sqlite_inventory import Inventory
from tailmark.collector.stores.sqlite_records import MARK, VISIT, WORD, Array, joined, owners_of
from tailmark.collector.stores.sqlite_words import NO_WORD, Standing, words_of
from tailmark.core.fleet.document import UNKNOWN
from tailmark.core.fleet.tally import Scope

# Bounds the memory of a query, whatever the size of the store.
REPORTS_AT_ONCE = 16_384
_INVENTORY = "inventory."


@dataclass(slots=True)
class Slice:
    """Ordered by device, then by receipt. Each visit has the mark of the scope's backend."""

    visits: Array
    attributes: Array  # the words of these visits, and of some that did not match
    attribute_starts: Array  # where each visit's begin


@dataclass(slots=True)
class Dimension:
    values: list[str]
    codes: Array  # a position in `values` for each inventory row, or else for each word
    from_inventory: bool


class Matching:
    def __init__(self, reader: Connection, scope: Scope) -> None:
        self._reader, self._scope = reader, scope
        self.attributes = words_of(reader, "attribute", scope.workload)
        standings = words_of(reader, "standing", scope.workload)
        self.standings = {word: Standing(*parts) for word, parts in standings.items()}
        self.word_limit = max([NO_WORD, *self.attributes, *standings]) + 1

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self._reader)

    def dimension(self, name: str) -> Dimension:
        if name.startswith(_INVENTORY):
            return Dimension(*self.inventory.column(name.removeprefix(_INVENTORY)), True)
        values, codes = {UNKNOWN: 0}, np.zeros(self.word_limit, np.int32)
        for word, (attribute, value) in self.attributes.items():
            if attribute == name:
                codes[word] = values.setdefault(value, len(values))
        return Dimension([*values], codes, False)

    def codes_of(self, dimension: Dimension, part: Slice, rows: Array) -> Array:
        """The value that each of these rows has, as a position in `dimension.values`."""
        if dimension.from_inventory:
            return dimension.codes.take(self.inventory.rows_of(part.visits.take(rows)))
        counts = part.visits["attributes"][rows].astype(np.intp)
        ends = np.cumsum(counts)
        shifts = np.repeat(part.attribute_starts[rows] - ends + counts, counts)
        own = dimension.codes.take(part.attributes.take(shifts + np.arange(len(shifts))))
        # At most one word of a visit is of this dimension, and the others are 0.
        running = np.concatenate([[0], np.cumsum(own)])
        codes: Array = running[ends] - running[ends - counts]
        return codes

    def slices(self, first: int = 0, step: int = 1) -> Iterator[Slice]:
        scope = self._scope
        find = "SELECT number, uses FROM words WHERE kind = 'workload' AND workload = ?"
        workload, reports = self._reader.execute(find, (scope.workload,)).fetchone() or (0, 0)
        filters = [(self.dimension(name), value) for name, value in scope.filters.items()]
        if any(value not in dimension.values for dimension, value in filters):
            return
        of_backend = np.zeros(self.word_limit, bool)
        of_backend[[w for w, one in self.standings.items() if one.backend == scope.backend]] = True
        marks_sql = joined("backend_marks") if scope.backend else "NULL"
        query = f"""SELECT {joined("visit")}, {joined("attributes")}, {marks_sql} FROM visits
            WHERE workload = ? AND device BETWEEN ? AND ?"""
        # Hashes are spread evenly, so equal ranges of them hold about as many reports.
        count = -(-reports // REPORTS_AT_ONCE)
        for at in range(first, count, step):
            low, high = ((edge << 64) // count - 2**63 for edge in (at, at + 1))
            packed, words, marks = self._reader.execute(query, (workload, low, high - 1)).fetchone()
            visits = np.frombuffer(packed, VISIT)
            counts = visits["attributes"].astype(np.intp)
            part = Slice(visits, np.frombuffer(words, WORD), np.cumsum(counts) - counts)
            received_us = visits["received_us"]
            kept = (received_us >= scope.since_us) & (received_us < scope.until_us)
            if scope.backend:
                kept &= _take_marks(part, np.frombuffer(marks, MARK), of_backend)
            rows = np.flatnonzero(kept)
            for dimension, value in filters:
                rows = rows[self.codes_of(dimension, part, rows) == dimension.values.index(value)]
            if len(rows) < len(visits):
                part = Slice(part.visits.take(rows), part.attributes, part.attribute_starts[rows])
            if len(rows):
                yield part


def _take_marks(part: Slice, marks: Array, of_backend: Array) -> Array:
    """Puts one backend's marks in place of the overall ones, and says which visits had one."""
    wanted = of_backend[marks["standing"]]
    rows = owners_of(part.visits["backend_marks"])[wanted]
    part.visits = part.visits.copy()
    for field in MARK.names or ():
        part.visits[field][rows] = marks[field][wanted]
    return np.bincount(rows, minlength=len(part.visits)) > 0
