"""Fetches a URL into the cache, once for as long as its server says that it has not changed."""

import base64
import json
import shutil
import string
import urllib.error
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, InvalidURL
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from tailmark import __version__
from tailmark.core.errors import TailmarkError
from tailmark.site.cache import cache_folder, cache_key, replacing

Notify = Callable[[str], None]

DOWNLOAD_TIMEOUT_S = 60
# With a copy at hand, a dead network should not hold up the start for long.
REVALIDATE_TIMEOUT_S = 10
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def public_url(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def download(url: str, notify: Notify) -> Path:
    folder = cache_folder("downloads", cache_key(url))
    body, conditions_file = folder / "body", folder / "conditions.json"
    cached = body.is_file() and conditions_file.is_file()
    conditions: dict[str, str] = json.loads(conditions_file.read_bytes()) if cached else {}
    if cached and not conditions:
        notify(f"Using the copy of {public_url(url)} in {folder}; delete it to download again.")
        return body
    try:
        timeout_s = REVALIDATE_TIMEOUT_S if cached else DOWNLOAD_TIMEOUT_S
        with urllib.request.urlopen(_request(url, conditions), timeout=timeout_s) as response:
            notify(f"Downloading {public_url(url)}")
            _save(response, body)
            conditions = {
                condition: response.headers[validator]
                for validator, condition in CONDITIONS.items()
                if validator in response.headers
            }
        with replacing(conditions_file) as stream:
            stream.write(json.dumps(conditions).encode())
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()
            if cached and error.code == HTTPStatus.NOT_MODIFIED:
                return body
        problem = f"Cannot download {public_url(url)}: {_cause(error)}."
        if not cached:
            raise TailmarkError(
                f"{problem} Check the address and the network, or give the path of a local copy."
            ) from error
        notify(f"{problem} Using the copy from an earlier download.")
    return body


def _request(url: str, conditions: dict[str, str]) -> urllib.request.Request:
    parts = urlsplit(url)
    bare = parts._replace(
        netloc=parts.netloc.rpartition("@")[2],
        path=quote(parts.path, safe=string.punctuation),
        query=quote(parts.query, safe=string.punctuation),
    )
    headers = {"User-Agent": f"tailmark/{__version__}", **conditions}
    request = urllib.request.Request(bare.geturl(), headers=headers)
    if parts.username is not None:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        # Unredirected: the host that it redirects to has no claim to the password.
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(login).decode()}"
        )
    return request


def _save(response: HTTPResponse, path: Path) -> None:
    with replacing(path) as stream:
        head = response.read(512)
        # A sign-in form, a web filter or a repository's file view; cached, it would stick.
        if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise ValueError("it is a web page, where the link to the raw file is needed")
        stream.write(head)
        shutil.copyfileobj(response, stream)
        if response.length:
            raise ValueError(f"the connection closed {response.length} bytes before the end")


def _cause(error: Exception) -> str:
    if isinstance(error, urllib.error.HTTPError):
        return f"the server answered {error.code} {error.reason}"
    if isinstance(error, urllib.error.URLError):
        return str(error.reason)
    # InvalidURL quotes the query string.
    return "it is not a valid URL" if isinstance(error, InvalidURL) else str(error)
