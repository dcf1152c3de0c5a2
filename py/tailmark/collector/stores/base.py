"""What the collector needs from any store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tailmark.core.errors import TailmarkError
from tailmark.core.report import Report


class StoreError(TailmarkError):
    """The store cannot be opened, read or written."""


@dataclass(slots=True, frozen=True)
class Received:
    """A checked report, with the bytes that it was read from."""

    report: Report
    body: bytes
    # By the collector's clock, since the Unix epoch. A device's clock is not trusted.
    received_us: int


class Store(Protocol):
    """Calls block, may come from any thread, and raise StoreError."""

    def put(self, batch: Sequence[Received]) -> None:
        """Return only once the batch is on disk. The highest `seq` of an `id` wins."""

    def get(self, report_id: str) -> bytes | None:
        """The report as it was posted."""

    def count(self) -> int:
        """The number of distinct reports."""

    def close(self) -> None: ...
