"""Solvers as experiments name them: one of a portfolio, `FILE.py:NAME` or `MODULE:NAME`."""

import importlib
import inspect
import io
import pickle
import runpy
import sys
import traceback
from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from dynas_bounds.data.errors import DynasError, UsageError, suggest
from dynas_bounds.data.names import clean_name
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective, Stalled
from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.experiments.fingerprint import Fingerprint
from dynas_bounds.live.portfolios import BLIND, Portfolio


class NamedSolver:
    """A solver for use in a task. Its `repr` changes when the solver does, and its errors name it."""

    def __init__(self, name: str, solver: Solver) -> None:
        if not callable(solver) or inspect.isclass(solver):
            raise UsageError(
                f"The solver {name} must be a function or an instance that takes (objective, start, rng), "
                f"not {solver!r}."
            )
        fingerprint = Fingerprint(solver)
        self.name, self.fingerprint = name, fingerprint.digest
        self._solver, self._modules = solver, fingerprint.modules

    def __repr__(self) -> str:
        return f"{self.name} ({self.fingerprint})"

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        try:
            self._solver(objective, start, rng)
        except Stalled:
            raise
        except (Exception, SystemExit) as error:
            raise DynasError(f"The solver {self.name} raised {_explained(error)}") from error

    def __getstate__(self) -> tuple[str, str, bytes]:
        """The user's modules travel by value: a worker may not have them, or not as they are here and now."""
        added = [each for each in self._modules if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            _Packer(packed := io.BytesIO()).dump(self._solver)
            return self.name, self.fingerprint, packed.getvalue()
        except (TypeError, pickle.PicklingError) as error:
            raise DynasError(f"The solver {self.name} cannot be sent to workers: {error}. Use --workers 1.") from error
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)

    def __setstate__(self, state: tuple[str, str, bytes]) -> None:
        self.name, self.fingerprint, solver = state
        self._solver, self._modules = pickle.loads(solver), set()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        """A cached function would travel by its name alone."""
        if isinstance(thing, type(lru_cache(len))):
            return partial(_cached, **thing.cache_parameters()), (thing.__wrapped__,)
        return super().reducer_override(thing)


def _cached(function: Any, **parameters: Any) -> Any:
    return lru_cache(**parameters)(function)


def is_own(spec: str) -> bool:
    return ":" in spec


def name_of(spec: str) -> str:
    return spec.rpartition(":")[2].strip()


def file_of(spec: str) -> Path | None:
    place = spec.rpartition(":")[0].strip()
    return Path(place).expanduser() if place.endswith(".py") else None


def named_solvers(specs: Iterable[str], portfolio: Portfolio, own: Portfolio | None) -> dict[str, NamedSolver]:
    """The solvers that `specs` name, then the user's `own`."""
    solvers: dict[str, NamedSolver] = {}
    given = [
        (name_of(spec), _load(spec) if is_own(spec) else {**portfolio, **BLIND}[spec], is_own(spec)) for spec in specs
    ]
    for name, solver, is_users in [*given, *((clean_name(name), each, True) for name, each in (own or {}).items())]:
        if is_users and name.casefold() in map(str.casefold, [*portfolio, *solvers]):
            raise UsageError(f"There already is a solver named {name}. Give yours another name.")
        solvers[name] = NamedSolver(name, solver)
    return solvers


def _load(spec: str) -> Any:
    place, file = spec.rpartition(":")[0].strip(), file_of(spec)
    if file and not file.is_file():
        raise UsageError(f"There is no file {place}, which should hold the solver {name_of(spec)}.")
    # As for a script, its neighbours can be imported.
    folder = str(file.resolve().parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        names = runpy.run_path(str(file), run_name=f"<{file.name}>") if file else vars(importlib.import_module(place))
    except (Exception, SystemExit) as error:
        raise DynasError(f"Loading {place} raised {_explained(error)}") from error
    if name_of(spec) not in names:
        raise UsageError(f"{place} defines no {name_of(spec)!r}.{suggest(name_of(spec), names)}")
    return names[name_of(spec)]


def _explained(error: BaseException) -> str:
    """The error, and the last line of the user's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    others = ("site-packages", str(Path(__file__).parents[2]), str(Path(inspect.__file__).parent), "<frozen")
    own = [frame for frame in frames if not any(mark in frame.filename for mark in others)]
    where = f" (in {own[-1].name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
