"""Reported text is only ever text: no Rich markup, and nothing that a terminal would obey."""

from rich.table import Table
from rich.text import Text

from tailmark.cli.terminal_table import FittingTable
from tailmark.core.report import Labels

UNKNOWN = "-"


def printable(text: str) -> str:
    """Control and direction characters are spelled out; line breaks become spaces."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in " ".join(text.split())
    )


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def labelled(name: str, labels: Labels) -> str:
    return f"{name} ({spell_labels(labels)})" if labels else name


def spell_labels(labels: Labels) -> str:
    return ", ".join(f"{key} {value}" for key, value in labels.items())


def figures_table(first: str | Text, *figures: str | Text) -> Table:
    """In a narrow terminal cells wrap: a cropped figure would read as another."""
    table = FittingTable()
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", overflow="fold")
    return table
