"""Waits for the browser's own work to end, so that it is not timed as the page's."""

import asyncio
from contextlib import suppress

from playwright.async_api import CDPSession, Error, Page

from tailmark.lab.browser import detach

_WINDOW_S = 0.2
_RESTING_CORES = 0.125
_LONGEST_WAIT_S = 3.0


async def wait_for_rest(page: Page, longest_s: float = _LONGEST_WAIT_S) -> None:
    """Even headless, a new browser goes on loading its interface after its first tab is ready."""
    assert page.context.browser
    # A browser that never rests is measured as it is, and one that died fails the next step.
    with suppress(Error, TimeoutError):
        session = await page.context.browser.new_browser_cdp_session()
        try:
            await asyncio.wait_for(_until_resting(session), longest_s)
        finally:
            await detach(session)


async def _until_resting(session: CDPSession) -> None:
    before = await _cpu_s_by_process(session)
    while True:
        await asyncio.sleep(_WINDOW_S)
        now = await _cpu_s_by_process(session)
        # By process, or one that ends would cancel the others' work.
        used_s = sum(cpu_s - before.get(process, 0) for process, cpu_s in now.items())
        if used_s < _RESTING_CORES * _WINDOW_S:
            return
        before = now


async def _cpu_s_by_process(session: CDPSession) -> dict[int, float]:
    listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    return {process["id"]: process["cpuTime"] for process in listed}
