"""The default store: one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from tailmark.collector.stores.base import Received, StoreError

APPLICATION_ID = int.from_bytes(b"TLMK")
# MIGRATIONS[n] takes a store from schema version n to n + 1. Append; never edit.
MIGRATIONS = [
    [
        """CREATE TABLE reports (
            id TEXT PRIMARY KEY,
            seq INTEGER NOT NULL,
            received_us INTEGER NOT NULL,
            body BLOB NOT NULL
        )"""
    ],
]
SCHEMA_VERSION = len(MIGRATIONS)
_LOCK_WAIT_S = 5
_UPSERT = """
    INSERT INTO reports (id, seq, received_us, body) VALUES (?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE
    SET seq = excluded.seq, received_us = excluded.received_us, body = excluded.body
    WHERE excluded.seq > reports.seq
"""


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._write_lock = threading.Lock()
        with self._explained("open"), ExitStack() as on_failure:
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite takes a file of one byte for an empty database, and would overwrite it.
            if path.is_file() and path.stat().st_size == 1:
                raise self._not_ours()
            self._writer = self._connect("rwc")
            on_failure.callback(self._writer.close)
            self._schema_version()  # before anything is written to what may be another's file
            self._writer.execute("PRAGMA journal_mode = WAL")
            self._writer.execute("PRAGMA synchronous = FULL")
            self._migrate()
            self._inode = path.stat().st_ino
            on_failure.pop_all()

    def put(self, batch: Sequence[Received]) -> None:
        rows = [(r.report.id.lower(), r.report.seq, r.received_us, r.body) for r in batch]
        with self._explained("write to"), self._write_lock, self._writer:
            # SQLite would go on writing to a deleted file, which is gone when the process ends.
            if self._path.stat().st_ino != self._inode:
                raise OSError("the file was replaced; restart the collector")
            self._writer.execute("BEGIN IMMEDIATE")
            self._writer.executemany(_UPSERT, rows)

    def get(self, report_id: str) -> bytes | None:
        with self._reader() as reader:
            query = "SELECT body FROM reports WHERE id = ?"
            row = reader.execute(query, (report_id.lower(),)).fetchone()
        return None if row is None else bytes(row[0])

    def count(self) -> int:
        with self._reader() as reader:
            return int(reader.execute("SELECT count(*) FROM reports").fetchone()[0])

    def close(self) -> None:
        with self._write_lock:
            self._writer.close()

    def _connect(self, mode: str) -> sqlite3.Connection:
        return sqlite3.connect(
            f"{self._path.as_uri()}?mode={mode}",
            uri=True,
            timeout=_LOCK_WAIT_S,
            isolation_level=None,
            check_same_thread=False,
        )

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that a long read never holds up a write."""
        with self._explained("read"), closing(self._connect("ro")) as reader:
            yield reader

    def _schema_version(self) -> int:
        application_id, version, tables = self._writer.execute(
            """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
            FROM pragma_application_id, pragma_user_version"""
        ).fetchone()
        is_new = not (application_id or version or tables)
        if application_id != APPLICATION_ID and not is_new:
            raise self._not_ours()
        if version > SCHEMA_VERSION:
            raise StoreError(
                f"The store {self._path} has schema version {version}; this release reads up to "
                f"{SCHEMA_VERSION}. Upgrade Tailmark, or give --store another file."
            )
        return int(version)

    def _migrate(self) -> None:
        with self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            # Read again under the lock: another collector may have just done this.
            for statements in MIGRATIONS[self._schema_version() :]:
                for statement in statements:
                    self._writer.execute(statement)
            self._writer.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self._writer.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _not_ours(self) -> StoreError:
        return StoreError(
            f"{self._path} is not a Tailmark store, and was left as it is. "
            "Give --store another file."
        )

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._not_ours() from error
            raise StoreError(
                f"Cannot {action} the store {self._path}: {error}. "
                "It must be a file that you can write, on a disk with free space."
            ) from error
