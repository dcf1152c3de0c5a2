"""How a command that judges ends: the result on stdout, the verdict as the exit code."""

import json

from rich.console import Console

from tailmark.cli.terminal import print_result
from tailmark.core.codec import to_json
from tailmark.core.result import Result

EXIT_ERROR = 2
_EXIT_BY_VERDICT = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}


def exit_code(result: Result) -> int:
    return EXIT_ERROR if result.errors else _EXIT_BY_VERDICT[result.verdict]


def show(result: Result, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(to_json(result), indent=2, allow_nan=False))
    else:
        print_result(result, Console())
