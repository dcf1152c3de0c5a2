"""The tables that explain a verdict. Each is one file here, and one line below."""

from collections.abc import Callable, Iterable

from tailmark.core.evidence import Evidence
from tailmark.core.result import Section

# In the order shown. Each gives nothing where the reports hold nothing for it.
_WRITERS: list[Callable[[Evidence], Iterable[Section]]] = []


def sections_of(evidence: Evidence) -> list[Section]:
    return [section for write in _WRITERS for section in write(evidence)]
