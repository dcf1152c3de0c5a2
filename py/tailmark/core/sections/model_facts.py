"""Reads the facts that a candidate's steady state carries. A report may hold anything in them."""

from tailmark.core.report import Facts


def number(facts: Facts, name: str) -> float | None:
    value = facts.get(name)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if value >= 0 else None


def share(facts: Facts, part: str, whole: str) -> float | None:
    some, total = number(facts, part), number(facts, whole)
    return some / total if some is not None and total and some <= total else None
