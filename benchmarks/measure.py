"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SHARED = Path(__file__).parents[2] / "shared" / "data"
COMMAND = [str(Path(sys.executable).with_name("dynas-bounds"))]
COST = ["Time", "CPU time", "Peak memory"]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s  ({self.cpu:6.2f} s CPU, {self.megabytes:5.0f} MB)"

    def cells(self) -> list[str]:
        """Under the headings `COST`."""
        return [f"{self.seconds:.2f} s", f"{self.cpu:.2f} s", f"{self.megabytes:,.0f} MB"]


def _watch_children(process: psutil.Process, peaks: dict[int, int], ended: threading.Event) -> None:
    while not ended.wait(0.1):
        with suppress(psutil.Error):
            for child in process.children(recursive=True):
                peaks[child.pid] = max(peaks.get(child.pid, 0), child.memory_info().rss)


def measure(command: Sequence[object], *, cwd: Path | None = None, **environment: object) -> Cost:
    """Wall time, CPU time and peak memory of a command that must succeed. Its children's peaks are added to its own."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # Installed packages have their bytecode.
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=variables, stdout=subprocess.DEVNULL, stderr=errors
        )
        peaks, ended = {}, threading.Event()
        threading.Thread(target=_watch_children, args=(psutil.Process(process.pid), peaks, ended)).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(errors.read().decode()[-3000:])
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024 + sum(peaks.values()) / 2**20)


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def in_turns(*jobs: Callable[[], Cost], rounds: int = 3) -> list[list[Cost]]:
    """Each job's cost in each round. Taking turns, they share the changes in a busy machine's speed."""
    return [list(costs) for costs in zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)]


def speeds(ours: Sequence[Cost], theirs: Sequence[Cost], times_the_data: float = 1) -> str:
    """How many times as fast we are: the median of the rounds, and their range."""
    ratios = sorted(times_the_data * other.seconds / own.seconds for own, other in zip(ours, theirs, strict=True))
    return f"{ratios[len(ratios) // 2]:.1f} ({ratios[0]:.1f}–{ratios[-1]:.1f})"


def print_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as docs/performance.md has it."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (headings, *rows)]
    print(lines[0], "|---|" + "--:|" * (len(headings) - 1), *lines[1:], "", sep="\n", flush=True)
