"""An experiment's settings, from a TOML file, from options, or from both."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf, ValidationError

from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.files import read_text
from dynas_bounds.data.runs import TARGETS, target_index
from dynas_bounds.data.suite import BBOB, MA_BBOB, OWN, SUITES, suite_name
from dynas_bounds.live.experiments.named import NamedSolver, file_of, is_own, named_solvers
from dynas_bounds.live.experiments.own_problem import DIMS, NamedProblem, stated_problems
from dynas_bounds.live.experiments.provenance import library_versions
from dynas_bounds.live.portfolios import BLIND, IMPROVED, Portfolio
from dynas_bounds.live.problems import Problem


def _as_tuple(value: object) -> object:
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


def _distinct[Item](values: tuple[Item, ...]) -> tuple[Item, ...]:
    if not values:
        raise ValueError("give at least one")
    return tuple(dict.fromkeys(values))


type Several[Item] = Annotated[tuple[Item, ...], BeforeValidator(_as_tuple), AfterValidator(_distinct)]
"""A setting that takes one value or a list of them."""

Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Dim = Annotated[int, Field(strict=True, ge=DIMS[0], le=DIMS[-1])]
Target = Annotated[float, Field(strict=True), AfterValidator(lambda target: float(TARGETS[target_index(target)]))]

_ONLY_OWN = ("target", "max_evaluations")
_NOT_OWN = {
    "dims": "each has the dimension of its bounds",
    "functions": "name just those that you want",
    "effort": "instances, candidates and max_runs set the number of runs",
    "training_effort": "instances sets the number of training runs",
}


def spelled(word: object, known: Iterable[str]) -> str:
    """The known name that a word means, in whatever letter case.

    >>> spelled("cma_es", ["BFGS", "CMA-ES"])
    'CMA-ES'
    """
    by_folded = {_folded(name): name for name in known}
    if _folded(word) not in by_folded:
        names = by_folded.values()
        raise UsageError(f"{word!r} is not one of {', '.join(names)}.{suggest(str(word), names)}")
    return by_folded[_folded(word)]


def one_of(known: Iterable[str]) -> BeforeValidator:
    """Marks a setting, in `Annotated`, as one of these names."""
    names = tuple(known)
    return BeforeValidator(lambda word: spelled(word, names))


def _folded(word: object) -> str:
    return str(word).strip().casefold().replace("-", "_")


def _on_a_fixed_suite(given: Mapping[str, Any]) -> dict[str, Any]:
    """The suite and its functions, checked."""
    name = suite_name(str(given.get("suite", BBOB.name)))
    if name not in SUITES:
        raise UsageError(f"To run {name}, a suite of your own, give its problems: --problem FILE.py:NAME.")
    if SUITES[name] not in (BBOB, MA_BBOB):
        raise UsageError(f"The suite {name} can be read, but not run. Run bbob, ma-bbob, or your own --problem.")
    for key in _ONLY_OWN:
        if given.get(key) is not None:
            raise UsageError(f"The setting {key} is for your own problems. Give them with --problem FILE.py:NAME.")
    functions = given.get("functions", tuple(SUITES[name].functions))
    if isinstance(functions, str):
        functions = SUITES[name].parse_functions(functions)
    return {"suite": name, "functions": functions}


def _on_own_problems(given: Mapping[str, Any]) -> dict[str, Any]:
    """The suite, its problems and their dimensions, checked."""
    name = suite_name(str(given.get("suite", OWN)))
    if name in SUITES:
        raise UsageError(f"Your own problems cannot join {name}. Give --suite a name of your own, or leave it out.")
    for key, reason in _NOT_OWN.items():
        if key in given:
            raise UsageError(f"The setting {key} is not for your own problems: {reason}.")
    problems = stated_problems(given["problems"])
    return {"suite": name, "problems": problems, "dims": [problem.box().dim for problem in problems]}


def _solver_spec(spec: str, portfolio: Portfolio) -> str:
    return spec.strip() if is_own(spec) else spelled(spec, [*portfolio, *BLIND])


def _beside(file: Path, value: Any) -> Any:
    """A setting from a file, in which a solver's or problem's file is looked for beside that file first."""
    if isinstance(value, list):
        return [_beside(file, each) for each in value]
    if isinstance(value, str) and (file.parent / value.rpartition(":")[0]).is_file():
        return str(file.parent / value)
    return value


def _sentence(problem: Any) -> str:
    where = ".".join(part for part in problem["loc"] if isinstance(part, str) and part.isidentifier())
    what = problem["msg"].removeprefix("Value error, ").rstrip(".?")
    end = "?" if problem["msg"].endswith("?") else "."
    given = "" if problem["type"] in ("value_error", "missing") else f", not {problem['input']!r}"
    return f"{where + ': ' if where else ''}{what}{given}{end}"


class Experiment(BaseModel):
    """What every experiment has. Subclasses add pydantic fields. A wrong setting raises a `UsageError`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    suite: str = BBOB.name
    problems: tuple[InstanceOf[Problem], ...] = ()
    dims: Several[Dim] = (5,)
    functions: Several[Annotated[int, Field(strict=True, ge=1, le=len(BBOB.functions))]] = tuple(BBOB.functions)
    solvers: Several[str] | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] = 1
    max_evaluations: Annotated[int, Field(strict=True, ge=1)] | None = None
    _given: frozenset[str] = frozenset()

    def __init__(self, /, **settings: Any) -> None:
        given = self._with_known_keys(settings)
        chosen = given | (_on_own_problems(given) if "problems" in given else _on_a_fixed_suite(given))
        try:
            super().__init__(**self.defaults_for(chosen) | chosen)
        except ValidationError as error:
            raise UsageError(" ".join(map(_sentence, error.errors()))) from None
        self._given = frozenset(given)
        # A mistyped function or solver is refused before any work.
        if not self.problems and (unknown := set(self.functions) - SUITES[self.suite].functions.keys()):
            raise UsageError(f"{SUITES[self.suite].unknown(min(unknown))}.")
        self.solver_specs()

    @classmethod
    def defaults_for(cls, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that differ from those on bbob."""
        return {}

    def is_given(self, setting: str) -> bool:
        return setting in self._given

    @classmethod
    def _with_known_keys(cls, given: dict[str, Any]) -> dict[str, Any]:
        known = {}
        for key, value in given.items():
            name = _folded(key)
            if name not in cls.model_fields:
                hint = suggest(name, cls.model_fields) or f" The settings are {', '.join(cls.model_fields)}."
                raise UsageError(f"There is no setting {key!r}.{hint}")
            if name in known:
                raise UsageError(f"The setting {name} is given twice.")
            known[name] = value
        return known

    @classmethod
    def load(cls, file: Path | str | None = None, **options: Any) -> Self:
        """The experiment in a TOML file, or the default one, overridden by each option that is not None."""
        given = {name: value for name, value in options.items() if value is not None and value != []}
        if file is None:
            return cls(**given)
        text = read_text(file)
        if not text.strip():
            raise UsageError(f"{file} is empty, or not a text file. An experiment file is TOML.")
        try:
            written = {name: _beside(Path(file), value) for name, value in tomllib.loads(text).items()}
            return cls(**cls._with_known_keys(written) | given)
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{file} is not valid TOML: {error}.") from None
        except UsageError as error:
            raise UsageError(f"{file}{' with the options given' if given else ''}: {error}") from None

    def built_in(self) -> Portfolio:
        return IMPROVED

    def solver_specs(self) -> list[str]:
        """The chosen solvers, each once and in the portfolio's spelling; by default the whole portfolio."""
        return list(dict.fromkeys(_solver_spec(spec, self.built_in()) for spec in self.solvers or self.built_in()))

    def files(self) -> list[Path]:
        """The user's files that the experiment reads."""
        of_solvers = [file for spec in self.solver_specs() if (file := file_of(spec))]
        return of_solvers + [file for problem in self.problems for file in problem.paths()]

    def named_problems(self) -> list[NamedProblem]:
        return [NamedProblem(problem) for problem in self.problems]

    def named_solvers(self, own: Portfolio | None = None) -> dict[str, NamedSolver]:
        return named_solvers(self.solver_specs(), self.built_in(), own)

    def identity(
        self, solvers: Mapping[str, NamedSolver], problems: Sequence[NamedProblem] = (), *, without: set[str]
    ) -> dict[str, Any]:
        """All that the results depend on. Settings that only choose which results to make are left out."""
        unused = {"dims", "problems", "max_evaluations", *without, *(_NOT_OWN if problems else _ONLY_OWN)}
        settings = self.model_dump(mode="json", exclude={"suite", *unused})
        if self.suite != BBOB.name:
            settings["suite"] = self.suite.casefold()  # Letter case does not tell suites apart.
        if problems:
            settings["problems"] = {problem.name: problem.fingerprint for problem in problems}
        fingerprints = {name: solver.fingerprint for name, solver in solvers.items()}
        return settings | {"solvers": fingerprints, "versions": library_versions()}
