"""Drives the person detector: tailmark run --url URL --script examples/ort-worker/drive.py"""

from playwright.async_api import Page

from tailmark.lab.app import Stage

BUTTON_IS_ENABLED = "!document.querySelector('button').disabled"


async def visit(page: Page, stage: Stage) -> None:
    async with stage("ready", until=BUTTON_IS_ENABLED, since_navigation=True):
        pass
    for _ in range(20):
        # The app disables the button until it has drawn the answer.
        async with stage("check", until=BUTTON_IS_ENABLED):
            await page.click("button")
