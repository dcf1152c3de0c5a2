"""What to fix. Each kind of finding is one function, and one line below."""

from collections.abc import Callable, Iterable

from tailmark.core.evidence import Evidence
from tailmark.core.result import Finding

_FINDERS: list[Callable[[Evidence], Iterable[Finding]]] = []


def findings_of(evidence: Evidence) -> list[Finding]:
    return [finding for find in _FINDERS for finding in find(evidence)]
