from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from pyscript import document, when

import tailmark

DEGREE = 2


def predict(numbers: list[float]) -> float:
    curve = Polynomial.fit(range(len(numbers)), numbers, DEGREE)
    return float(curve(len(numbers)))


def answer(text: str) -> str:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) <= DEGREE or not np.isfinite(numbers).all():
        return f"Give at least {DEGREE + 1} numbers, with spaces between."
    with tailmark.stage("predict"):
        guess = predict(numbers)
    return f"Next comes {round(guess, 6):g}"


def on_submit(event: Any) -> None:
    event.preventDefault()
    document.querySelector("output").value = answer(document.querySelector("#numbers").value)
    document.querySelector("#summary").textContent = tailmark.summary().sentence


when("submit", "form")(on_submit)
document.querySelector("output").value = "Ready."
document.querySelector("button").disabled = False
