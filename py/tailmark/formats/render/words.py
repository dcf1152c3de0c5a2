"""How names and figures are spelled in every format."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Literal

from tailmark.core.report import Labels

UNKNOWN = "-"
# They tell one file or input from another, and would only lengthen a name.
FINE_LABELS = ("model_hash", "shape")
_SELF_EVIDENT_LABELS = ("model", "backend", "module", "package")

Side = Literal["lower", "upper"]


def printable(text: str) -> str:
    """Control and direction characters are spelled out; line breaks become spaces."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in " ".join(text.split())
    )


def labelled(name: str, labels: Labels) -> str:
    return f"{name} ({spell_labels(labels)})" if labels else name


def spell_labels(labels: Labels) -> str:
    return ", ".join(f"{key} {value}" for key, value in labels.items())


def short_name(name: str, labels: Labels, left_out: tuple[str, ...] = FINE_LABELS) -> str:
    words = [
        value if key in _SELF_EVIDENT_LABELS else f"{key}: {value}"
        for key, value in labels.items()
        if key not in left_out
    ]
    return f"{name} ({', '.join(words)})" if words else name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent_bound(share: float, side: Side, digits: int = 3) -> Decimal:
    """Rounded outwards, so that the figure shown is still a bound."""
    percent = Decimal(f"{share * 100:.12g}")
    rounding = ROUND_CEILING if side == "upper" else ROUND_FLOOR
    return Context(max(digits, percent.adjusted() + 1), rounding).plus(percent).normalize()
