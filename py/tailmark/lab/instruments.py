"""What the lab does to a tab from outside: slows it down, and traces it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import Page

from tailmark.core.report import Report
from tailmark.lab.setup import LabSetup


class Instruments:
    async def amend(self, report: Report) -> None:
        """Call once the visit has ended, with its tab still open. Adds what no page can see."""


@asynccontextmanager
async def instrumented(page: Page, setup: LabSetup, visit: str = "") -> AsyncIterator[Instruments]:
    """Enter on a blank tab, before one visit. `visit` ("cold-1") tells trace files apart."""
    yield Instruments()
