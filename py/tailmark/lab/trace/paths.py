"""Where traces are saved."""

import gzip
import zlib
from pathlib import Path

from tailmark.core.errors import TailmarkError

DEFAULT_TRACE = "tailmark-trace.json"
TRACE_SUFFIXES = (".json", ".json.gz")
# How every trace that we save begins.
TRACE_OPENING = b'{"traceEvents":'


def is_compressed(path: Path) -> bool:
    return path.name.lower().endswith(".gz")


def check_trace_path(path: Path) -> None:
    """The file is optional, so the word after --trace may have been meant for something else."""
    if not path.name.lower().endswith(TRACE_SUFFIXES):
        raise TailmarkError(
            f"--trace is {str(path)!r}. Give a file that ends in .json or .json.gz, or none."
        )
    if path.is_file() and path.stat().st_size and not _is_trace(path):
        raise TailmarkError(
            f"--trace would overwrite {path}, which is not a trace. Name another file, or put "
            "--trace last to use the default."
        )


def _is_trace(path: Path) -> bool:
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            return file.read(len(TRACE_OPENING)) == TRACE_OPENING
    except (OSError, EOFError, zlib.error):
        return False


def path_for_visit(path: Path, visit: str) -> Path:
    """trace.json.gz becomes trace-cold-1.json.gz."""
    if not visit:
        return path
    cut = path.name.lower().rindex(".json")
    return path.with_name(f"{path.name[:cut]}-{visit}{path.name[cut:]}")
