"""Runs a build step unless its inputs and outputs are as they were after its last run."""

import filecmp
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.checkout import BuildError, read_json, say


@dataclass(frozen=True)
class Step:
    name: str
    inputs: Sequence[Path]
    # Writes into an empty folder, laid out as the assets are.
    write: Callable[[Path], None]


def files_under(folder: Path, *suffixes: str) -> list[Path]:
    """In the same order on every platform, and without hidden files such as editors leave."""
    files = (
        path
        for path in folder.rglob("[!.]*")
        if path.is_file() and (not suffixes or path.suffix in suffixes)
    )
    return sorted(files, key=Path.as_posix)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def write_json(target: Path, value: object) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(json.dumps(value, indent=2).encode() + b"\n")


def build(steps: Sequence[Step], assets: Path, work: Path) -> list[str]:
    """Bring `assets` up to date, and say what went wrong. One failure does not stop the rest."""
    failures = []
    for step in steps:
        try:
            _run(step, assets, work)
        except (BuildError, OSError) as error:
            failures.append(f"{step.name}: {error}")
    if not failures:
        current = {assets / name for step in steps for name in _last_run(step, work)["outputs"]}
        _remove_all_but(current, assets)
    return failures


def _run(step: Step, assets: Path, work: Path) -> None:
    fingerprint = _fingerprint(step.inputs)
    last = _last_run(step, work)
    if last["inputs"] == fingerprint and last["outputs"] == _describe(last["outputs"], assets):
        return
    say(f"Building {step.name}")
    staging = work / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    step.write(staging)
    # Deepest first, so that a bundle never appears before the chunks that it imports.
    written = sorted(files_under(staging), key=lambda path: -len(path.parts))
    names = [path.relative_to(staging).as_posix() for path in written]
    for name in names:
        _publish(staging / name, assets / name)
    record = {"inputs": fingerprint, "outputs": _describe(names, assets)}
    write_json(staging / "record.json", record)
    _publish(staging / "record.json", _record_path(step, work))


def _publish(staged: Path, target: Path) -> None:
    """A rename, so that a running server sees the old file or the new one, never half of one."""
    filecmp.clear_cache()
    if not (target.exists() and filecmp.cmp(staged, target, shallow=False)):
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)


def _fingerprint(inputs: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in inputs:
        if not path.exists():
            raise BuildError(f"its source, {path}, is missing.")
        digest.update(f"{path.name}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _describe(names: Iterable[str], assets: Path) -> dict[str, list[int]]:
    """Size and time show that an output was changed, without reading 60 MB to find out."""
    stats = {name: (assets / name).stat() for name in names if (assets / name).exists()}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}


def _record_path(step: Step, work: Path) -> Path:
    return work / f"{step.name}.json"


def _last_run(step: Step, work: Path) -> Any:
    try:
        return read_json(_record_path(step, work))
    except (FileNotFoundError, ValueError):
        return {"inputs": None, "outputs": {}}


def _remove_all_but(keep: set[Path], assets: Path) -> None:
    for path in sorted(assets.rglob("*"), reverse=True):
        if path.is_dir():
            if not any(path.iterdir()):
                path.rmdir()
        elif path not in keep:
            path.unlink()
