"""Slows a tab's network, and that of the workers and frames which have one of their own."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import Error, Page

from tailmark.lab.browser import detach
from tailmark.lab.emulation.presets import Network

Command = tuple[str, dict[str, Any]]

_BYTES_A_MEGABIT = 125_000
# Playwright offers no session on a worker, so messages go through its parent's (`flatten: false`).
_ATTACH: Command = (
    "Target.setAutoAttach",
    {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False},
)


@asynccontextmanager
async def slowed_network(page: Page, network: Network) -> AsyncIterator[None]:
    limits = {
        "offline": False,
        "latency": network.latency_ms,
        "downloadThroughput": network.download_mbps * _BYTES_A_MEGABIT,
        "uploadThroughput": network.upload_mbps * _BYTES_A_MEGABIT,
    }
    slow: list[Command] = [
        ("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}),
        ("Network.emulateNetworkConditions", limits),
    ]
    session = await page.context.new_cdp_session(page)
    ids = itertools.count(1)
    sending: set[asyncio.Task[None]] = set()

    async def send(route: list[str], commands: list[Command]) -> None:
        with suppress(Error):  # a worker may end at any time
            for method, params in commands:
                for child in reversed(route):
                    message = json.dumps({"id": next(ids), "method": method, "params": params})
                    method = "Target.sendMessageToTarget"
                    params = {"sessionId": child, "message": message}
                await session.send(method, params)

    def hear(route: list[str], method: str | None, params: Any) -> None:
        if method == "Target.receivedMessageFromTarget":
            message = json.loads(params["message"])
            hear([*route, params["sessionId"]], message.get("method"), message.get("params"))
        elif method == "Target.attachedToTarget":
            # A dedicated worker shares its page's limits.
            own = [] if params["targetInfo"]["type"] == "worker" else [*slow, _ATTACH]
            commands = [*own, ("Runtime.runIfWaitingForDebugger", {})]
            task = asyncio.create_task(send([*route, params["sessionId"]], commands))
            sending.add(task)
            task.add_done_callback(sending.discard)

    for event in ("Target.attachedToTarget", "Target.receivedMessageFromTarget"):
        session.on(event, lambda params, event=event: hear([], event, params))
    try:
        for command in (*slow, _ATTACH):
            await session.send(*command)
        yield
    finally:
        await detach(session)
