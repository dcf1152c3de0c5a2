"""The collector's routes. Anyone may write; every read needs the token."""

import asyncio
import hmac
import logging
import time

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp

from tailmark.collector.group_commit import GroupCommit
from tailmark.collector.intake import decode_report, read_body
from tailmark.collector.stores import Received, Store, StoreError
from tailmark.core.errors import TailmarkError

WRITE_PATH = "/v1/reports"
RETRY_AFTER_S = 5

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_WRITE_HEADERS = {
    **_HEADERS,
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Retry-After",
    # Lets a cross-origin isolated page send beacons here.
    "Cross-Origin-Resource-Policy": "cross-origin",
}
_PREFLIGHT_HEADERS = {
    **_WRITE_HEADERS,
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Content-Type, Content-Encoding",
    "Access-Control-Max-Age": "7200",
}
_log = logging.getLogger("tailmark.collector")


def create_app(store: Store, token: str, fallback: ASGIApp | None = None) -> ASGIApp:
    """Requests for any other path go to `fallback`. The caller closes the store."""
    if not token or not all("!" <= character <= "~" for character in token):
        raise TailmarkError(
            "The token travels in a header, so it must be ASCII without spaces, and not empty. "
            "Change TAILMARK_TOKEN, or unset it to have one generated."
        )
    collector = _Collector(store, token)
    routes: list[BaseRoute] = [
        Route(WRITE_PATH, collector.receive, methods=["POST"]),
        Route(WRITE_PATH, _preflight, methods=["OPTIONS"]),
        Route("/v1/reports/{id}", collector.report),
        Route("/v1/fleet", collector.fleet),
        Route("/healthz", _health),
    ]
    if fallback is not None:
        routes.append(Mount("", fallback))
    handlers = {HTTPException: _refuse, StoreError: collector.unavailable}
    return Starlette(routes=routes, exception_handlers=handlers)


class _Collector:
    def __init__(self, store: Store, token: str) -> None:
        self._store = store
        self._token = token.encode()
        self._commit = GroupCommit(store)
        self._quiet_until = 0.0

    async def receive(self, request: Request) -> Response:
        body = await read_body(request)
        report = decode_report(body)
        await self._commit.put(Received(report, body, time.time_ns() // 1000))
        return JSONResponse({"id": report.id, "seq": report.seq}, headers=_WRITE_HEADERS)

    async def report(self, request: Request) -> Response:
        self._authorize(request)
        body = await asyncio.to_thread(self._store.get, request.path_params["id"])
        if body is None:
            raise HTTPException(404, "No report has this id.")
        return Response(body, media_type="application/json", headers=_HEADERS)

    async def fleet(self, request: Request) -> Response:
        self._authorize(request)
        reports = await asyncio.to_thread(self._store.count)
        return JSONResponse({"reports": reports}, headers=_HEADERS)

    async def unavailable(self, request: Request, error: Exception) -> Response:
        # The cause names a path on the server, so it goes to the operator and not to the sender.
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + RETRY_AFTER_S
            _log.error("%s", error)
        cause = "The collector's store is unavailable. Try again later."
        retry = {"Retry-After": str(RETRY_AFTER_S)}
        return await _refuse(request, HTTPException(503, cause, retry))

    def _authorize(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode(), self._token)
        if not matches or scheme.lower() != "bearer":
            cause = "Reading needs the collector's token: send 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"}, headers=_HEADERS)


async def _preflight(request: Request) -> Response:
    return Response(status_code=204, headers=_PREFLIGHT_HEADERS)


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    headers = _WRITE_HEADERS if request.scope["path"].endswith(WRITE_PATH) else _HEADERS
    return JSONResponse(
        {"error": error.detail}, error.status_code, {**headers, **(error.headers or {})}
    )
