"""`tailmark run --url`: visits an app, keeps the reports, and judges them."""

import json
import time
from contextlib import ExitStack, closing
from pathlib import Path

from tailmark.cli.progress import progress_display
from tailmark.cli.writable import cannot_write
from tailmark.collector.stores import Received, StoreError, open_store
from tailmark.core.codec import to_json
from tailmark.core.judge import judge
from tailmark.core.result import Result
from tailmark.lab.app import VisitError, Visits, visit_app
from tailmark.lab.setup import LabSetup


def profile_url(
    url: str, visits: Visits, setup: LabSetup, save: Path | None, store: str | None
) -> Result:
    """What was measured before a visit broke off is still shown and kept."""
    with ExitStack() as stack:
        kept = None if store is None else stack.enter_context(closing(open_store(store)))
        broke_off = None
        try:
            with progress_display() as on_progress:
                reports = visit_app(url, visits, setup, on_progress)
        except VisitError as error:
            if not error.reports:
                raise
            reports, broke_off = error.reports, str(error)
        result = judge(reports)
        if broke_off and broke_off not in result.errors:
            result.errors.append(broke_off)
        bodies = [json.dumps(to_json(one), separators=(",", ":")).encode() for one in reports]
        if save is not None:
            try:
                save.write_bytes(b"".join(body + b"\n" for body in bodies))
            except OSError as error:
                result.errors.append(cannot_write("--save", save, error))
        if kept is not None:
            now_us = time.time_ns() // 1000
            try:
                kept.put([Received(*pair, now_us) for pair in zip(reports, bodies, strict=True)])
            except StoreError as error:
                result.errors.append(str(error))
    return result
