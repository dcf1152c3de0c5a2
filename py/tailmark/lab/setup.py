"""How the lab's browser is set up for a visit."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(slots=True, frozen=True)
class LabSetup:
    browser: str | None  # from find_browser
    cpu_slowdown: float | None = None  # as asked for; the report holds what was measured
    network: str | None = None  # a preset's name
    trace: Path | None = None  # where the trace is saved

    @property
    def emulated(self) -> bool:
        return bool(self.cpu_slowdown or self.network)
