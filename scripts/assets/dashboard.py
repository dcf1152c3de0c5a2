"""`dashboard/`: apart from `page/`, since only a collector can serve it."""

from pathlib import Path

from scripts.assets.page import SPLIT, esbuild, web_sources
from scripts.assets.step import Step, copy
from scripts.checkout import ROOT


def steps() -> list[Step]:
    return [Step("dashboard", [Path(__file__), *web_sources()], _write)]


def _write(out: Path) -> None:
    folder = out / "dashboard"
    esbuild("web/fleet/main.ts", folder / "fleet.js", SPLIT)
    esbuild("web/fleet/fleet.css", folder / "fleet.css", ())
    copy(ROOT / "web/fleet/index.html", folder / "index.html")
