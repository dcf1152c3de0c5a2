"""JSON as programs and people save it: one document, or several one after another."""

import json
import re
from collections.abc import Iterator

from tailmark.core.errors import TailmarkError

# Joined files keep their byte order marks.
_BETWEEN = re.compile("[\\s\ufeff\x1a]*")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder()
END = object()


def json_values(text: str, name: str) -> Iterator[tuple[int, object]]:
    """Each document, with the line that it begins on."""
    line, counted_to, at = 1, 0, 0
    while (at := _skip(_BETWEEN, text, at)) < len(text):
        line += text.count("\n", counted_to, at)
        counted_to = at
        value, at = value_at(text, at, name)
        yield line, value


def json_items(text: str, start: int, name: str) -> Iterator[tuple[int, object]]:
    """The items of the array whose bracket is at `start`, one at a time, each with its offset.

    The last pair is the offset after the array, and `END`. It is missing if the bracket is.
    """
    at = start + 1
    while (at := _skip(_BETWEEN_ITEMS, text, at)) < len(text):
        if text[at] == "]":
            yield _skip(_BETWEEN, text, at + 1), END
            return
        value, end = value_at(text, at, name)
        yield at, value
        at = end


def value_at(text: str, at: int, name: str) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except json.JSONDecodeError as error:
        cut_short = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        cause = "the file ends early" if cut_short else error.msg.removesuffix(" at").lower()
        raise not_json(text, error.pos, name, cause) from None
    except (ValueError, RecursionError):
        raise not_json(text, at, name, "it is nested too deeply, or has a huge number") from None


def not_json(text: str, at: int, name: str, cause: str) -> TailmarkError:
    return TailmarkError(
        f"{name}, line {line_of(text, at)}: it is not valid JSON: {cause}. "
        "Save it again, whole and unedited."
    )


def line_of(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
