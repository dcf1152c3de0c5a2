"""Fills `py/tailmark/_assets/`. Run as `python -m scripts.build_assets`, or `npm run build`."""

import sys

from filelock import FileLock

from scripts.assets import browser_wheel, bundled_models, dashboard, notices, page, report, runtimes
from scripts.assets.step import build
from scripts.checkout import CACHE, PACKAGE, BuildError, ensure_node_modules

ASSETS = PACKAGE / "_assets"
WORK = CACHE / "assets"
KINDS = (runtimes, bundled_models, browser_wheel, notices, page, dashboard, report)


def build_assets() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    with FileLock(WORK / "lock"):
        ensure_node_modules()
        failures = build([step for kind in KINDS for step in kind.steps()], ASSETS, WORK)
    if failures:
        raise BuildError("\n  ".join(["Some assets were not built:", *failures]))


if __name__ == "__main__":
    try:
        build_assets()
    except BuildError as error:
        sys.exit(str(error))
