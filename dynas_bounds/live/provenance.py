"""What a result depends on besides its settings: library versions, and the code of a user's solver."""

import contextlib
import hashlib
import inspect
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

import cloudpickle

from dynas_bounds.data.errors import UsageError
from dynas_bounds.live.solvers import Solver

LIBRARIES = ("dynas-bounds", "ioh", "modcma", "numpy", "scikit-learn", "scipy")


@cache
def _versions() -> tuple[str, ...]:
    return tuple(map(version, LIBRARIES))


def library_versions() -> dict[str, str]:
    """The installed version of each library that can change a result."""
    return dict(zip(LIBRARIES, _versions(), strict=True))


@dataclass(frozen=True)
class NamedSolver:
    """A solver for use in a task. Its `repr` changes when the solver does, so old runs are not reused."""

    name: str
    fingerprint: str
    solver: Solver = field(repr=False, compare=False)

    @classmethod
    def of(cls, name: str, solver: Solver) -> Self:
        if not callable(solver) or inspect.isclass(solver):
            raise UsageError(
                f"The solver {name} must be a function or an instance that takes (objective, start, rng), "
                f"not {solver!r}."
            )
        is_ours = type(solver).__module__.startswith("dynas_bounds.")
        return cls(name, repr(solver) if is_ours else _digest(solver), solver)


def _digest(solver: Solver) -> str:
    """A hash of the solver's state and of the file that defines it, since a pickle may hold only its name."""
    state: object = solver
    source = b""
    with contextlib.suppress(OSError, TypeError):
        source = Path(inspect.getfile(solver if inspect.isroutine(solver) else type(solver))).read_bytes()
    if source and type(solver).__module__ == "__main__":
        # A script's own class pickles differently in every process, which would never resume.
        state = (type(solver).__qualname__, solver.__getstate__())
    return hashlib.sha256(source + cloudpickle.dumps(state)).hexdigest()[:16]
