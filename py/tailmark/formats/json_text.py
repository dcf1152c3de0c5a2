"""JSON as programs and people save it: one document, or several one after another."""

import json
import re
from collections.abc import Iterator

from tailmark.core.errors import TailmarkError

# Joined files keep their byte order marks.
_BETWEEN = re.compile("[\\s\ufeff\x1a]*")


def json_values(text: str, name: str) -> Iterator[tuple[int, object]]:
    """Each document, with the line that it begins on."""
    decoder = json.JSONDecoder()
    line, counted_to, at = 1, 0, 0
    while (at := _skip(text, at)) < len(text):
        line += text.count("\n", counted_to, at)
        counted_to = at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            cut_short = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
            cause = "the file ends early" if cut_short else error.msg.removesuffix(" at").lower()
            raise TailmarkError(
                f"{name}, line {error.lineno}: it is not valid JSON: {cause}. "
                "Save it again, whole and unedited."
            ) from None
        except (ValueError, RecursionError):
            raise TailmarkError(
                f"{name}, line {line}: its JSON is nested too deeply, or has a huge number. "
                "Check that it is the right file."
            ) from None
        yield line, value


def _skip(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    return found.end() if found else at
