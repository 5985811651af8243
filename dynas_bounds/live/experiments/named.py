"""Code as experiments name it: a solver of a portfolio, or a user's `FILE.py:NAME` or `MODULE:NAME`."""

import importlib
import inspect
import io
import pickle
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from types import LazyImportType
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
from dynas_bounds.live.workers import imported


class Named:
    """Code for use in a task. Its `repr` changes when the code does, and it can be sent to workers."""

    kind: str

    def __init__(self, name: str, code: Callable[..., Any]) -> None:
        fingerprint = Fingerprint(code)
        self.name, self.fingerprint = name, fingerprint.digest
        self._code, self._modules = code, fingerprint.modules

    def __repr__(self) -> str:
        return f"{self.name} ({self.fingerprint})"

    def __getstate__(self) -> dict[str, Any]:
        """The user's modules travel by value: a worker may not have them, or not as they are here and now."""
        added = [each for each in self._modules if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            _Packer(packed := io.BytesIO()).dump(self._code)
            return vars(self) | {"_code": packed.getvalue(), "_modules": set()}
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise DynasError(
                f"The {self.kind} {self.name} cannot be sent to workers: {error}. Use --workers 1."
            ) from error
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _code=pickle.loads(state["_code"]))


class NamedSolver(Named):
    """A solver whose errors name it."""

    kind = "solver"

    def __init__(self, name: str, solver: Solver) -> None:
        if not callable(solver) or inspect.isclass(solver):
            raise UsageError(
                f"The solver {name} must be a function or an instance that takes (objective, start, rng), "
                f"not {solver!r}."
            )
        super().__init__(name, solver)

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        try:
            self._code(objective, start, rng)
        except Stalled:
            raise
        except (Exception, SystemExit) as error:
            raise DynasError(f"The solver {self.name} raised {explained(error)}") from error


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
        (name_of(spec), load(spec, "solver") if is_own(spec) else {**portfolio, **BLIND}[spec], is_own(spec))
        for spec in specs
    ]
    for name, solver, is_users in [*given, *((clean_name(name), each, True) for name, each in (own or {}).items())]:
        if is_users and name.casefold() in map(str.casefold, [*portfolio, *solvers]):
            raise UsageError(f"There already is a solver named {name}. Give yours another name.")
        solvers[name] = NamedSolver(name, solver)
    return solvers


def load(spec: str, kind: str) -> Any:
    place, file = spec.rpartition(":")[0].strip(), file_of(spec)
    if file and not file.is_file():
        raise UsageError(f"There is no file {place}, which should hold the {kind} {name_of(spec)}.")
    # As for a script, its neighbours can be imported.
    folder = str(file.resolve().parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        names = runpy.run_path(str(file), run_name=f"<{file.name}>") if file else vars(importlib.import_module(place))
    except (Exception, SystemExit) as error:
        raise DynasError(f"Loading {place} raised {explained(error)}") from error
    if name_of(spec) not in names:
        raise UsageError(f"{place} defines no {name_of(spec)!r}.{suggest(name_of(spec), names)}")
    found = names[name_of(spec)]
    return imported(found) if isinstance(found, LazyImportType) else found


def explained(error: BaseException) -> str:
    """The error, and the last line of the user's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    others = (
        "site-packages",
        str(Path(__file__).parents[2]),
        str(Path(inspect.__file__).parent),
        "<frozen",
        "<string>",
    )
    own = [frame for frame in frames if not any(mark in frame.filename for mark in others)]
    where = f" (in {own[-1].name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"
