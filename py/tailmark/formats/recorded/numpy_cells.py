"""Reads a block of regular rows at once. It gives up on any doubt, and the plain reader decides."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailmark.formats.recorded.cells import LONGEST_US, NANOSECONDS, NOISE_NS, CellReader
from tailmark.formats.recorded.numpy_columns import LONGEST_KEY_BYTES, as_column, fingerprints
from tailmark.formats.recorded.recording import EMPTY, Column

_NEWLINE, _SPACE, _QUOTE, _ZERO = b'\n "0'
_LONGEST_NUMBER = 32
_POWERS = 10.0 ** np.arange(_LONGEST_NUMBER + 1)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], "<u8")
_COMMENT = re.compile(rb'\n *"?(# |##|// )')
_EXPONENTS = re.compile(rb"[0-9.eE+\-\0]*")


class Irregular(Exception):
    pass


def whole_us(amounts: NDArray[np.float64], unit: str) -> NDArray[np.int64]:
    """As `cells.whole_us`."""
    scaled = amounts * NANOSECONDS[unit]
    if not 0 <= scaled.min(initial=0) <= scaled.max(initial=0) <= LONGEST_US * 1000:
        raise Irregular
    scaled -= NOISE_NS
    scaled /= 1000
    return np.ceil(scaled, out=scaled).astype(np.int64)


class Block:
    """Whole lines, each with `width` cells and no delimiter within quotes."""

    def __init__(self, text: str, delimiter: str, width: int) -> None:
        data = text.encode()
        if (b"#" in data or b"/" in data) and _COMMENT.search(b"\n" + data):
            raise Irregular
        self.data = data + bytes(LONGEST_KEY_BYTES + 8)
        self.bytes = np.frombuffer(self.data, np.uint8)
        # The eight bytes from each position.
        self.words = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        breaks = self.bytes == _NEWLINE
        self.lines = int(np.count_nonzero(breaks))
        ends = np.flatnonzero(breaks | (self.bytes == ord(delimiter)))
        if len(ends) != self.lines * width or not breaks[ends[width - 1 :: width]].all():
            raise Irregular
        starts = np.concatenate(([0], ends[:-1] + 1))
        if b" " in data:
            self._strip_spaces(starts, ends)
        if b'"' in data:
            quoted = (self.bytes[starts] == _QUOTE) & (self.bytes[ends - 1] == _QUOTE)
            quoted &= ends - starts > 1
            if 2 * np.count_nonzero(quoted) != np.count_nonzero(self.bytes == _QUOTE):
                raise Irregular
            starts, ends = starts + quoted, ends - quoted
            self._strip_spaces(starts, ends)
        self.starts, self.lengths = starts.reshape(-1, width), (ends - starts).reshape(-1, width)
        if not self.lengths[:, 0].all():
            filled = self.lengths.any(axis=1)
            self.starts, self.lengths = self.starts[filled], self.lengths[filled]

    def _strip_spaces(self, starts: NDArray[Any], ends: NDArray[Any]) -> None:
        for _ in range(_LONGEST_NUMBER):
            leading = (self.bytes[starts] == _SPACE) & (starts < ends)
            starts += leading
            trailing = (self.bytes[ends - 1] == _SPACE) & (starts < ends)
            ends -= trailing
            if not (leading.any() or trailing.any()):
                return
        raise Irregular

    def _cells(self, at: int, longest: int) -> NDArray[np.uint64]:
        """A row of words for each cell, padded with zeros."""
        starts, lengths = self.starts[:, at], np.ascontiguousarray(self.lengths[:, at])
        size = int(lengths.max(initial=1))
        if size > longest:
            raise Irregular
        words = np.empty((len(starts), (size + 7) // 8), "<u8")
        for word in range(words.shape[1]):
            kept = _LOW_BYTES.take(lengths - 8 * word, mode="clip")
            np.bitwise_and(self.words[8 * word :][starts], kept, out=words[:, word])
        return words

    def durations(self, at: int, reader: CellReader) -> Column:
        if reader.unit is None:
            raise Irregular
        cells, lengths = self._cells(at, _LONGEST_NUMBER).view(np.uint8), self.lengths[:, at]
        characters = np.ascontiguousarray(cells[:, : lengths.max(initial=1)].T)
        amounts, plain = _decimals(characters, ord(reader.mark))
        empty = characters[0] == 0
        if not (plain | empty).all():
            amounts[~(plain | empty)] = _with_exponents(cells[~(plain | empty)], reader.mark)
        durations = whole_us(amounts, reader.unit)
        durations[empty] = EMPTY
        return as_column(durations)

    def ids(self, at: int) -> Column:
        return as_column(fingerprints(self._cells(at, LONGEST_KEY_BYTES)))

    def codes(self, at: int, code_of: Callable[[str], int]) -> Column:
        """For a column of few different names."""
        ids = fingerprints(self._cells(at, LONGEST_KEY_BYTES))
        codes, left = np.zeros(len(ids), np.int16), np.ones(len(ids), bool)
        while left.any():
            row = int(left.argmax())
            start, same = self.starts[row, at], ids == ids[row]
            name = self.data[start : start + self.lengths[row, at]].decode().strip()
            codes += same * np.int16(code_of(name))
            left &= ~same
        return as_column(codes)


def _decimals(
    characters: NDArray[np.uint8], mark: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """From a row for each place in the cells: their values, and which are plain decimals."""
    digits = characters - np.uint8(_ZERO)
    is_digit, is_mark = digits < 10, characters == mark
    plain = (is_digit | is_mark | (characters == 0)).all(axis=0) & is_digit.any(axis=0)
    digits *= is_digit
    shifts = is_digit * np.uint8(9) + np.uint8(1)
    count = characters.shape[1]
    amounts, decimals, marks = np.zeros(count), np.zeros(count, np.uint8), np.zeros(count, np.uint8)
    # Four places at a time in 16 bits, which is several times quicker than each in a float.
    for first in range(0, len(characters), 4):
        value, shift = np.zeros(count, np.uint16), np.ones(count, np.uint16)
        for place in range(first, min(first + 4, len(characters))):
            value *= shifts[place]
            value += digits[place]
            shift *= shifts[place]
            decimals += marks & is_digit[place]
            marks += is_mark[place]
        amounts *= shift
        amounts += value
    amounts /= _POWERS.take(decimals)
    return amounts, plain & (marks <= 1)


def _with_exponents(cells: NDArray[np.uint8], mark: str) -> NDArray[np.float64]:
    if mark != "." or not _EXPONENTS.fullmatch(cells.tobytes()):
        raise Irregular
    try:
        return cells.view(f"S{cells.shape[1]}").ravel().astype(np.float64)
    except ValueError:
        raise Irregular from None
