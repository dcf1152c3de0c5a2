"""Turns Ctrl+C into a request to stop, so that what was measured is not lost."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass


@dataclass(slots=True)
class Interrupts:
    count: int = 0

    def __call__(self, *_: object) -> None:
        self.count += 1


@contextmanager
def counting_interrupts() -> Iterator[Interrupts]:
    """Within another, it goes on with that one's count."""
    outer = signal.getsignal(signal.SIGINT)
    interrupts = outer if isinstance(outer, Interrupts) else Interrupts()
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():  # the only one with signals
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, interrupts))
        yield interrupts
