import contextlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from dynas_bounds import load
from dynas_bounds.live import Objective, Restarts
from dynas_bounds.live.policies.selector import prefix_turn
from dynas_bounds.reports.live_sections import live_sections


def run_with_restarts(solver, objective, rng, start=None):
    Restarts(solver)(objective, start, rng)


def run_prefix(objective, rng):
    """Its points, their values, and its hand-over."""
    turn, until = prefix_turn(objective, rng)
    turn.advance(until)
    return *turn.share.trajectory(), turn.handover()


def watched(function, dim, **settings):
    """An objective, and the list of the points that it is asked for."""
    points = []
    return Objective(lambda x: points.append(np.array(x)) or function(x), dim, **settings), points


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("gave up waiting")


@contextlib.contextmanager
def process(*arguments, **options):
    """A Python process that is killed afterwards, with its children."""
    started = subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **options)
    try:
        yield started
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)
        started.wait()


def sections(home, dim):
    """The report's live sections for a store, by their id."""
    return {section.id: section for section in live_sections(load(home, dims=dim, source="starter"))}
