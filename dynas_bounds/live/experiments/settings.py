"""An experiment's settings, from a TOML file, from options, or from both."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.files import read_text
from dynas_bounds.data.suite import BBOB, Suite
from dynas_bounds.live.experiments.named import NamedSolver, file_of, is_own, named_solvers
from dynas_bounds.live.experiments.provenance import library_versions
from dynas_bounds.live.portfolios import BLIND, IMPROVED, Portfolio

_Item = TypeVar("_Item")


def _as_tuple(value: object) -> object:
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


def _distinct(values: tuple[_Item, ...]) -> tuple[_Item, ...]:
    if not values:
        raise ValueError("give at least one")
    return tuple(dict.fromkeys(values))


Several = Annotated[tuple[_Item, ...], BeforeValidator(_as_tuple), AfterValidator(_distinct)]
"""A setting that takes one value or a list of them."""

Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Dim = Annotated[int, Field(strict=True, ge=2, le=640)]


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


def _function_list(value: object) -> object:
    return BBOB.parse_functions(value) if isinstance(value, str) else value


def _solver_spec(spec: str, portfolio: Portfolio) -> str:
    return spec.strip() if is_own(spec) else spelled(spec, [*portfolio, *BLIND])


def _beside(file: Path, value: Any) -> Any:
    """A setting from a file, in which a solver's file is looked for beside that file first."""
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
    suite: ClassVar[Suite] = BBOB

    dims: Several[Dim] = (5,)
    functions: Annotated[
        Several[Annotated[int, Field(strict=True, ge=1, le=len(BBOB.functions))]], BeforeValidator(_function_list)
    ] = tuple(BBOB.functions)
    solvers: Several[str] | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] = 1

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**self._with_known_keys(settings))
        except ValidationError as error:
            raise UsageError(" ".join(map(_sentence, error.errors()))) from None
        self.solver_specs()  # A mistyped name is refused before any work.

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

    def solver_files(self) -> list[Path]:
        return [file for spec in self.solver_specs() if (file := file_of(spec))]

    def named_solvers(self, own: Portfolio | None = None) -> dict[str, NamedSolver]:
        return named_solvers(self.solver_specs(), self.built_in(), own)

    def identity(self, solvers: Mapping[str, NamedSolver], *, without: set[str]) -> dict[str, Any]:
        """All that the results depend on. Settings that only choose which results to make are left out."""
        fingerprints = {name: solver.fingerprint for name, solver in solvers.items()}
        settings = self.model_dump(mode="json", exclude={"dims", *without})
        return settings | {"solvers": fingerprints, "versions": library_versions()}
