"""Timing a call, and one row of the table."""

import multiprocessing
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Timed:
    seconds: float
    answer: Any = None
    finished: bool = True  # if not, `seconds` is a lower bound


@dataclass(frozen=True)
class Row:
    job: str
    ours: float
    peer: str = ""
    theirs: Timed | None = None
    target: float | None = None  # the least acceptable ratio
    check: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs.seconds / self.ours if self.theirs else np.nan

    def __str__(self) -> str:
        cells = [self.job, duration(self.ours), "", "", "", self.check]
        if self.theirs:
            over = "" if self.theirs.finished else ">"
            cells[2] = f"{self.peer} {over}{duration(self.theirs.seconds)}"
            cells[3] = over + factor(self.ratio)
        if self.target is not None:
            cells[4] = factor(self.target) + ("" if self.ratio >= self.target else " **missed**")
        return f"| {' | '.join(cells)} |"


HEADER = "| job | npqmle | peer | ratio | target | agreement |\n|---|--:|--:|--:|--:|---|"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def duration(seconds: float) -> str:
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= s)
    return f"{float(f'{seconds / (scale or 1e-6):.3g}'):g} {unit}"


def timed(call: Callable[[], Any], budget: float = 0.15) -> Timed:
    """The median of repeated calls after a first, or that first if it takes over a second."""
    times: list[float] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        while not times or (times[0] < 1 and (len(times) < 2 or sum(times[1:]) < budget)):
            start = time.perf_counter()
            answer = call()
            times.append(time.perf_counter() - start)
    return Timed(float(np.median(times[1:] or times)), answer)


def timed_within(call: Callable[[], Any], limit: float) -> Timed | None:
    """In a child process that is stopped at a limit; None if the call raises."""

    def child() -> None:
        try:
            start = time.perf_counter()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                answer = call()
            first = Timed(time.perf_counter() - start, answer)
            send.send(first)
            send.send(timed(call, 0.05) if first.seconds < 0.2 else first)
        except Exception:
            send.send(None)

    context = multiprocessing.get_context("fork")
    receive, send = context.Pipe(duplex=False)
    process = context.Process(target=child)
    process.start()
    result = Timed(limit, finished=False)
    if receive.poll(limit):
        result = receive.recv() and receive.recv()
    process.kill()
    process.join()
    return result


def size(n: float) -> str:
    return f"{n:.0f}" if n < 1e4 else f"1e{np.log10(n):.0f}"


def gap(ours: Any, theirs: Any) -> str:
    """The largest relative difference."""
    return f"within {np.max(np.abs(np.divide(ours, theirs) - 1)):.0e}"
