"""Stores, chosen by the `--store` option."""

import re
from pathlib import Path

from tailmark.collector.stores.base import (
    InventoryRow,
    Received,
    Selection,
    Store,
    StoredWorkload,
    StoreError,
)
from tailmark.collector.stores.sqlite import SqliteStore

__all__ = [
    "InventoryRow",
    "Received",
    "Selection",
    "Store",
    "StoreError",
    "StoredWorkload",
    "open_store",
]


def open_store(location: str) -> Store:
    """Open the store at a location, creating it if there is none."""
    if url := re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://", location):
        # Only the scheme is repeated: the rest may hold a password.
        raise StoreError(f"There is no {url[1]}:// store. Give the path of a SQLite file.")
    if not location.strip():
        raise StoreError("The store has no name. Give the path of a SQLite file.")
    # An absolute path, so that ":memory:" and "file:" are file names like any other.
    return SqliteStore(Path(location).expanduser().absolute())
