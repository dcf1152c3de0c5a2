"""Reads the facts that a candidate's steady state carries. A report may hold anything in them."""

from tailmark.core.report import Facts


def number(facts: Facts, name: str) -> float | None:
    value = facts.get(name)
    return value if isinstance(value, int | float) and value >= 0 else None


def share(facts: Facts, part: str, whole: str) -> float | None:
    some, total = number(facts, part), number(facts, whole)
    return some / total if some is not None and total and some <= total else None


def spell_bytes(size_bytes: float) -> str:
    return f"{size_bytes / 1e6:,.1f} MB" if size_bytes >= 1e6 else f"{size_bytes / 1e3:,.3g} kB"
