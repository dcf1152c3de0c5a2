"""Compresses a site before it is served: doing so in a request would be timed as the download."""

import io
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import brotli

from tailmark.site.cache import cache_folder, replacing
from tailmark.site.files import SiteFile

# Higher levels cost several times as long at the first start, for a few percent.
BROTLI_QUALITY, GZIP_LEVEL = 5, 4
GZIP_CONTAINER = 16 + zlib.MAX_WBITS
SMALLEST_BYTES, LARGEST_BYTES = 512, 128 << 20
SAMPLE_BYTES, CHUNK_BYTES = 32 << 10, 1 << 20
# Archives and most float weights shrink by less, which is not worth decoding on a slow device.
WORTHWHILE_RATIO = 0.9

Encoder = tuple[Callable[[bytes], bytes], Callable[[], bytes]]  # feed, finish


def _brotli() -> Encoder:
    compressor = brotli.Compressor(quality=BROTLI_QUALITY)
    return compressor.process, compressor.finish


def _gzip() -> Encoder:
    compressor = zlib.compressobj(GZIP_LEVEL, wbits=GZIP_CONTAINER)
    return compressor.compress, compressor.flush


# The best first. Browsers ask for brotli only on HTTPS and loopback.
ENCODERS = {"br": _brotli, "gzip": _gzip}


def precompress(files: Iterable[SiteFile]) -> dict[tuple[str, str], Path]:
    """The compressed copies, by the original's hash and the encoding."""
    folder = cache_folder("compressed")
    distinct = {file.sha256: file for file in files}.values()
    jobs = [
        (file, encoding, folder / f"{file.sha256}.{encoding}")
        for file in sorted(distinct, key=lambda file: -file.size_bytes)
        if _is_worth_compressing(file)
        for encoding in ENCODERS
    ]
    with ThreadPoolExecutor() as pool:  # Both libraries release the GIL.
        written = list(pool.map(lambda job: _compress(*job), jobs))
    return {
        (file.sha256, encoding): path
        for (file, encoding, path), exists in zip(jobs, written, strict=True)
        if exists
    }


def _open(file: SiteFile) -> BinaryIO:
    return io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content.open("rb")


def _is_worth_compressing(file: SiteFile) -> bool:
    if not SMALLEST_BYTES <= file.size_bytes <= LARGEST_BYTES:
        return False
    raw = packed = 0
    with _open(file) as stream:
        for eighth in (1, 3, 5, 7):
            stream.seek(max(0, file.size_bytes * eighth // 8 - SAMPLE_BYTES // 2))
            sample = stream.read(SAMPLE_BYTES)
            raw, packed = raw + len(sample), packed + len(zlib.compress(sample, 1))
    return packed < raw * WORTHWHILE_RATIO


def _compress(file: SiteFile, encoding: str, path: Path) -> bool:
    if path.is_file():
        return True
    feed, finish = ENCODERS[encoding]()
    try:
        with _open(file) as source, replacing(path) as target:
            while chunk := source.read(CHUNK_BYTES):
                target.write(feed(chunk))
            target.write(finish())
            if not file.is_unchanged():
                raise OSError("the copy would be filed under the hash of other bytes")
    except OSError:  # A full disk, say. The file is then served as it is.
        return False
    return True
