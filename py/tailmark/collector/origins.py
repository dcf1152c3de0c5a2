"""Which sites' pages may post.

A `text/plain` post has no preflight, so CORS would only hide the answer: the post itself must be
refused, by its Origin header.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from tailmark.core.errors import TailmarkError

_DEFAULT_PORTS = {"http": 80, "https": 443}


class AllowedOrigins:
    def __init__(self, origins: Sequence[str]) -> None:
        named = frozenset(_as_browsers_send(origin) for origin in origins if origin != "*")
        self._only = None if "*" in origins or not origins else named

    def admit(self, headers: Headers) -> None:
        if self._only is None:
            return
        origin = headers.get("origin")
        # What sends no Origin is no browser, and could as well send a false one.
        if origin is None or origin in self._only or _is_own(origin, headers):
            return
        raise HTTPException(
            403,
            f"This collector takes no reports from {origin[:100]!r}. "
            "Its operator can add that origin with --allow-origin.",
        )


def _is_own(origin: str, headers: Headers) -> bool:
    """A proxy may end TLS, so the scheme is unknown; it may also rewrite Host."""
    same_host = origin.partition("://")[2] == headers.get("host", "?").lower()
    return same_host or headers.get("sec-fetch-site") == "same-origin"


def _as_browsers_send(origin: str) -> str:
    with suppress(ValueError):
        url = urlsplit(origin.strip())
        host = (url.hostname or "").encode("idna").decode()
        more = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc
        if url.scheme in _DEFAULT_PORTS and re.fullmatch(r"[\w.:-]+", host) and not more:
            port = "" if url.port in (None, _DEFAULT_PORTS[url.scheme]) else f":{url.port}"
            return f"{url.scheme}://{f'[{host}]' if ':' in host else host}{port}"
    raise TailmarkError(
        f"--allow-origin {origin!r} is not an origin. Give a scheme and a host, with no path or "
        "wildcard, such as https://app.example.org or http://localhost:5173."
    )
