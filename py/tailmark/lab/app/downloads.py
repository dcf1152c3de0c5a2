"""Makes a visit's bytes whole: the files that the snippet leaves out, and the hidden sizes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tailmark.core.facts import number
from tailmark.core.findings.downloads import SMALLEST_FILE_BYTES
from tailmark.core.lab_visits import OTHER_FETCH
from tailmark.core.report import Facts, Report, Span
from tailmark.core.series import series_from_samples
from tailmark.lab.app.traffic import Transfer, file_name

_MOST_BARS = 8

# By URL, from earlier visits: from the cache, a file may come without its size.
KnownSizes = dict[str, int]


@dataclass(slots=True)
class SeenFile:
    """As in web/lab/protocol.ts."""

    url: str
    watched: bool
    start_ms: float
    duration_ms: float
    facts: Facts = field(default_factory=dict)

    @property
    def size_bytes(self) -> int | None:
        size = number(self.facts, "encoded_bytes")
        return None if size is None else int(size)


async def add_downloads(
    report: Report,
    seen: Sequence[SeenFile],
    transfers: Sequence[Transfer],
    origin_ms: float,
    known: KnownSizes,
) -> None:
    # A worker's own script comes with a negative duration, and no size.
    files = [one for one in seen if one.url.startswith("http") and one.duration_ms >= 0]
    for one in files:
        one.url = one.url.partition("#")[0]
    files += _unseen(files, transfers)
    await _find_sizes(files, transfers, known)
    _reveal_sizes(report, [one for one in files if one.watched])
    _add_others(report, [one for one in files if not one.watched], origin_ms)


def _unseen(files: Sequence[SeenFile], transfers: Sequence[Transfer]) -> list[SeenFile]:
    """No timeline has those of another origin's frame, an earlier page or an unfinished request."""
    left = Counter(one.url for one in files)
    unseen = []
    for transfer in transfers:
        left[transfer.first_url] -= 1
        if left[transfer.first_url] < 0 and transfer.state != "failed":
            timing = transfer.request.timing
            took_ms = max(0, timing["responseEnd"])
            unseen.append(SeenFile(transfer.first_url, False, timing["startTime"], took_ms))
    return unseen


async def _find_sizes(
    files: Sequence[SeenFile], transfers: Sequence[Transfer], known: KnownSizes
) -> None:
    by_url = {one.first_url: one for one in transfers}
    for one in files:
        size, transfer = one.size_bytes, by_url.get(one.url)
        if size is None and transfer and transfer.state == "failed":
            size = 0 if transfer.response is None else None
        elif size is None and transfer and transfer.state == "done":
            size = await transfer.body_bytes()
            size = known.get(one.url) if size is None else size
        if size is not None:
            one.facts["encoded_bytes"] = known[one.url] = size


def _reveal_sizes(report: Report, watched: Sequence[SeenFile]) -> None:
    """Without Timing-Allow-Origin, a page is not told the size of another origin's file."""
    for span in report.spans:
        series = report.series[span.series]
        if series.is_download and "encoded_bytes" not in span.facts:
            alike = [one for one in watched if file_name(one.url) == series.labels.get("module")]
            same = min(
                alike, key=lambda one: abs(one.duration_ms - span.duration_us / 1000), default=None
            )
            if same and same.size_bytes is not None:
                span.facts["encoded_bytes"] = same.size_bytes


def _add_others(report: Report, files: Sequence[SeenFile], origin_ms: float) -> None:
    """As for any download, one from the cache counts as on a first visit: once."""
    counted: dict[object, SeenFile] = {}
    for position, one in enumerate(sorted(files, key=lambda one: one.start_ms)):
        if one.url not in counted:
            counted[one.url] = one
        elif one.facts.get("cache") not in ("cached", "revalidated"):
            counted[position] = one
    if not counted:
        return
    series = series_from_samples(OTHER_FETCH, [round(one.duration_ms * 1000) for one in files])
    sizes = [one.size_bytes for one in counted.values()]
    series.facts = {"encoded_bytes": sum(filter(None, sizes)), "unknown_files": sizes.count(None)}
    for one in sorted(counted.values(), key=lambda one: -(one.size_bytes or 0))[:_MOST_BARS]:
        if (one.size_bytes or 0) >= SMALLEST_FILE_BYTES and one.start_ms >= origin_ms:
            start_us = round((one.start_ms - origin_ms) * 1000)
            facts = {**one.facts, "file": file_name(one.url) or "the page"}
            report.spans.append(
                Span(len(report.series), start_us, round(one.duration_ms * 1000), facts)
            )
    report.series.append(series)
