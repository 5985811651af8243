"""Further processes that take on tasks which hold the GIL, as soon as they have started.

They are plain subprocesses, since a process pool with its resource trackers costs a tenth of a small `add`.
"""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from dynas_bounds.data.threads import cores, tune_memory

_ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

type Answer = tuple[Any, Exception | None]


def _answer(task: Callable[[], object]) -> Answer:
    try:
        return task(), None
    except Exception as error:
        error.add_note(f"In a helper process:\n{traceback.format_exc()}")
        return None, error


def serve() -> None:
    """A helper's life. It ends with its input, and so with its parent, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    tune_memory()
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints is no answer.
        while True:
            pickle.dump(_answer(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _import(module: str) -> None:
    importlib.import_module(module)


class _Helper:
    def __init__(self) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-Pc", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self.is_dismissed = False

    def ask(self, task: Callable[[], object]) -> Answer | None:
        """None if the process is of no more use, say because something has killed it."""
        try:
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()
            answer: Answer = pickle.load(self.process.stdout)
        except Exception:  # A broken pickle can raise anything.
            return None
        return answer

    def dismiss(self) -> None:
        self.is_dismissed = True
        with suppress(OSError), self.process:  # Closing its input fails if a task was still on its way.
            self.process.kill()


@dataclass(frozen=True)
class Helpers:
    """`idle` holds the processes that have started and have nothing to do."""

    idle: SimpleQueue[_Helper] = field(default_factory=SimpleQueue)

    def run[Done](self, task: Callable[[], Done]) -> Done:
        """In an idle process if there is one, and otherwise in this thread. Both task and result must pickle."""
        helper = self._take_idle()
        if helper is None:
            return task()
        answer = helper.ask(task)
        if helper.is_dismissed:
            raise InterruptedError
        if answer is None:
            return task()
        self.idle.put(helper)
        done: Done = answer[0]
        if answer[1] is not None:
            raise answer[1]
        return done

    def _take_idle(self) -> _Helper | None:
        try:
            return self.idle.get_nowait()
        except Empty:
            return None

    def welcome(self, helper: _Helper, module: str) -> None:
        if helper.ask(partial(_import, module)) == (None, None):
            self.idle.put(helper)


_RUNNING: ContextVar[Helpers | None] = ContextVar("helpers", default=None)


@contextmanager
def helpers(module: str) -> Iterator[Helpers]:
    """A process for each further core, which first imports `module`. Within another call's block, the same ones."""
    if running := _RUNNING.get():
        yield running
        return
    started = Helpers()
    with _RUNNING.set(started), ExitStack() as stack:
        for _ in range(cores() - 1):
            helper = _Helper()
            stack.callback(helper.dismiss)
            threading.Thread(target=started.welcome, args=(helper, module), daemon=True).start()
        yield started
