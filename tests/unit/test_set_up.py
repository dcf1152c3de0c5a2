"""The npm scripts, when something that they need is missing."""

import os
import subprocess
import sys

from scripts.checkout import ROOT, node_tool


def script(name, *arguments, **environment):
    command = [node_tool("node"), ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_no_python_gives_the_remedy(tmp_path):
    result = script("run.mjs", "build", PATH=str(tmp_path), TAILMARK_PYTHON="")
    assert result.returncode == 2
    assert "Python 3.11 or newer" in result.stderr
    assert "TAILMARK_PYTHON" in result.stderr


def test_a_refused_task_gives_its_reason_and_exit_code_without_a_traceback():
    result = script("run.mjs", "test", "-k", "models", TAILMARK_PYTHON=sys.executable)
    assert result.returncode == 2
    assert "test:unit" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_mistyped_browser_is_refused_not_replaced(tmp_path):
    result = script("find-browser.mjs", TAILMARK_BROWSER=str(tmp_path / "chrome"))
    assert (result.returncode, result.stdout) == (1, "")
    assert str(tmp_path / "chrome") in result.stderr


def test_the_chosen_browser_may_be_a_name_on_the_path(tmp_path):
    (tmp_path / "my-chrome").touch()
    result = script("find-browser.mjs", TAILMARK_BROWSER="my-chrome", PATH=str(tmp_path))
    assert result.stdout.strip() == str(tmp_path / "my-chrome")
