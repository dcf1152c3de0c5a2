"""Turns Ctrl+C into a request to stop, so that what was measured is not lost."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass


@dataclass(slots=True)
class Interrupts:
    count: int = 0


@contextmanager
def counting_interrupts() -> Iterator[Interrupts]:
    interrupts = Interrupts()

    def count(*_: object) -> None:
        interrupts.count += 1

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():  # the only one with signals
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, count))
        yield interrupts
