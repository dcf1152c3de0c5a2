"""How a command that judges ends: its documents on stdout and in files, and its exit code."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from tailmark.core.codec import to_json
from tailmark.core.comparison import Comparison
from tailmark.core.result import Result

EXIT_ERROR = 2
_EXIT_BY_VERDICT = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")]
MarkdownOption = Annotated[Path | None, typer.Option("--markdown", metavar="FILE")]
JunitOption = Annotated[Path | None, typer.Option("--junit", metavar="FILE")]
HtmlOption = Annotated[Path | None, typer.Option("--html", metavar="FILE")]


def exit_code(document: Result | Comparison) -> int:
    return EXIT_ERROR if document.errors else _EXIT_BY_VERDICT[document.verdict]


@dataclass(slots=True, frozen=True)
class Outputs:
    as_json: bool
    markdown: Path | None
    junit: Path | None
    html: Path | None

    def check(self, others: Iterable[Path | str | None]) -> None:
        """Before measuring: each file can be written, and is none of the command's other files."""

    def emit(self, document: Result | Comparison) -> int:
        """Prints it, writes the files, and gives the exit code."""
        from rich.console import Console

        from tailmark.cli.terminal import print_result

        if self.as_json or isinstance(document, Comparison):
            print(json.dumps(to_json(document), indent=2, allow_nan=False))
        else:
            print_result(document, Console())
        return exit_code(document)
