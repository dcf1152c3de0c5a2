"""Hands a figure to the runner. figure.ts describes the fields."""

import json


def publish(name: str, value: float, unit: str = "", **more: object) -> None:
    print(json.dumps({"name": name, "value": value, "unit": unit, **more}), flush=True)
