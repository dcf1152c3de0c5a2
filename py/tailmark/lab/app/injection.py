"""Puts the lab's snippet into a tab's pages, frames and workers, and leaves the HTTP cache on."""

import asyncio
import itertools
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from tailmark.core.lab_visits import VISIT_LABEL
from tailmark.core.report import Budget
from tailmark.site.assets import Assets

_BUNDLE = "tailmark-lab.js"
# Not flattened: Playwright would drop the messages of a session that it did not open.
_AUTO_ATTACH = {
    "autoAttach": True,
    "waitForDebuggerOnStart": True,
    "flatten": False,
    "filter": [{"type": "worker"}],
}
_WHO_IT_IS = "({ name: self.name, origin: self.origin, started: !!self.__tailmarkLab })"
# Emscripten's threads sleep in wasm, where they answer nothing. They work only for their owner.
_HELPER_THREAD = "em-pthread"

Route = tuple[str, ...]  # the session ids from the page down to a worker


def lab_source(traced: bool) -> str:
    config = {"channel": f"tailmark-lab-{secrets.token_hex(8)}", "traced": traced}
    return f"((labConfig) => {{{Assets().page_script(_BUNDLE)}\n}})({json.dumps(config)});"


def deadlines_source(budgets: Sequence[Budget], kind: str) -> str:
    """A deadline that the page knows of has its misses counted exactly, and in order."""
    calls = [
        [
            one.stage,
            one.deadline_us / 1000,
            {"labels": {key: value for key, value in one.labels.items() if key != VISIT_LABEL}},
        ]
        for one in budgets
        if one.labels.get(VISIT_LABEL, kind) == kind
    ]
    return f"if (self === top) for (const one of {json.dumps(calls)}) tailmark.deadline(...one);"


@dataclass(slots=True)
class _Worker:
    url: str
    name: str = ""
    origin: str | None = None  # None until the snippet runs in it
    refused: bool = False


class Workers:
    """Holds each new worker before its first line, until the snippet is in it."""

    def __init__(self, session: CDPSession, source: str) -> None:
        self._session = session
        self._source = source
        self._ids = itertools.count(1)
        self._answers: dict[int, tuple[Route, asyncio.Future[Any]]] = {}
        self._alive: dict[Route, _Worker] = {}
        self._all: list[_Worker] = []
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    async def follow(cls, page: Page, source: str) -> "Workers":
        workers = cls(await page.context.new_cdp_session(page), source)
        for event in ("attachedToTarget", "detachedFromTarget", "receivedMessageFromTarget"):
            workers._listen(f"Target.{event}")
        await workers._session.send("Target.setAutoAttach", _AUTO_ATTACH)
        return workers

    @property
    def started(self) -> int:
        return len(self._all)

    async def all_answer(self) -> None:
        """Returns once each worker has been free for a moment."""
        asked = [route for route, one in self._alive.items() if _HELPER_THREAD not in one.name]
        await asyncio.gather(*(self._evaluate(route, "0") for route in asked))

    async def out_of_sight(self, origin: str) -> list[str]:
        """The addresses of the workers whose stages cannot have reached the page."""
        targets = (await self._session.send("Target.getTargets"))["targetInfos"]
        return [
            *(one.url for one in self._all if one.refused or one.origin not in (None, origin)),
            *(
                one["url"]
                for one in targets
                if one["type"] in ("shared_worker", "service_worker")
                and one["url"].startswith("http")
            ),
        ]

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _listen(self, method: str) -> None:
        self._session.on(method, lambda params: self._hear((), method, params))

    def _hear(self, route: Route, method: str | None, params: dict[str, Any]) -> None:
        child = (*route, params.get("sessionId", ""))
        if method == "Target.attachedToTarget":
            worker = self._alive[child] = _Worker(params["targetInfo"]["url"])
            self._all.append(worker)
            task = asyncio.create_task(self._inject(child, worker))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        elif method == "Target.detachedFromTarget":
            self._forget(child)
        elif method == "Target.receivedMessageFromTarget":
            message = json.loads(params["message"])
            if "id" not in message:
                self._hear(child, message.get("method"), message.get("params", {}))
            elif (asked := self._answers.get(message["id"])) and not asked[1].done():
                asked[1].set_result(message)

    def _forget(self, gone: Route) -> None:
        """A worker takes its own workers with it."""
        self._alive = {
            route: one for route, one in self._alive.items() if route[: len(gone)] != gone
        }
        for route, answer in self._answers.values():
            if route[: len(gone)] == gone and not answer.done():
                answer.set_result(None)

    async def _inject(self, route: Route, worker: _Worker) -> None:
        # Sent in this order without waiting, so that the worker is held for one round trip.
        answer, *_ = await asyncio.gather(
            self._evaluate(route, f"{self._source}\n{_WHO_IT_IS}"),
            self._ask(route, "Target.setAutoAttach", _AUTO_ATTACH),
            self._ask(route, "Runtime.runIfWaitingForDebugger", {}),
        )
        if answer is not None:
            seen = answer.get("result", {}).get("result", {}).get("value") or {}
            worker.name, worker.origin = str(seen.get("name", "")), seen.get("origin")
            worker.refused = not seen.get("started")

    async def _evaluate(self, route: Route, expression: str) -> Any:
        params = {"expression": expression, "returnByValue": True}
        return await self._ask(route, "Runtime.evaluate", params)

    async def _ask(self, route: Route, method: str, params: dict[str, Any]) -> Any:
        """The worker's whole answer; None if it has ended."""
        if route not in self._alive:
            return None
        number = own_number = next(self._ids)
        answer = asyncio.get_running_loop().create_future()
        self._answers[own_number] = (route, answer)
        for session_id in reversed(route):
            message = json.dumps({"id": number, "method": method, "params": params})
            method, number = "Target.sendMessageToTarget", next(self._ids)
            params = {"sessionId": session_id, "message": message}
        try:
            with suppress(Error):
                await self._session.send(method, params)
                return await answer
            return None
        finally:
            del self._answers[own_number]
