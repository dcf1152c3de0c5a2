"""Checks a file that a command will write, before a minute of measuring."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from tailmark.core.errors import TailmarkError


def check_writable(flag: str, path: Path, others: Iterable[Path | str | None]) -> None:
    """Leaves a file that is there as it is."""
    if any(path.resolve() == Path(other).resolve() for other in others if other):
        raise TailmarkError(
            f"{flag} would overwrite {path}, which this run uses. Name another file."
        )
    try:
        if path.exists():
            path.open("ab").close()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise TailmarkError(cannot_write(flag, path, error)) from None


def cannot_write(flag: str, path: Path, error: OSError) -> str:
    return f"Cannot write {path}: {error.strerror}. Give {flag} a file that you can write."
