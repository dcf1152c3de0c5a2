"""Builds the assets into the wheel, so that an installed Tailmark needs no Node and no network."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # It reads the checkout's assets, whenever those are built.
        if subprocess.run([sys.executable, "-m", "scripts.build_assets"], cwd=self.root).returncode:
            self.app.abort("Tailmark's assets could not be built; the reason is above.")
        build_data["artifacts"].append("/py/tailmark/_assets/")
