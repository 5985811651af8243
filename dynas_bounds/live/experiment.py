"""An experiment's settings, from a TOML file, from options, or from both."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.files import read_text
from dynas_bounds.data.suite import FUNCTION_NAMES, parse_functions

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
    return parse_functions(value) if isinstance(value, str) else value


class Settings(BaseModel):
    """A group of settings. A wrong one raises a `UsageError` that names it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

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

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**self._with_known_keys(settings))
        except ValidationError as error:
            raise UsageError(" ".join(map(_sentence, error.errors()))) from None


def _sentence(problem: Any) -> str:
    where = ".".join(part for part in problem["loc"] if isinstance(part, str) and part.isidentifier())
    what = problem["msg"].removeprefix("Value error, ").rstrip(".?")
    end = "?" if problem["msg"].endswith("?") else "."
    given = "" if problem["type"] in ("value_error", "missing") else f", not {problem['input']!r}"
    return f"{where + ': ' if where else ''}{what}{given}{end}"


class Experiment(Settings):
    """What every experiment has. Subclasses add their own settings as pydantic fields."""

    dims: Several[Dim] = (5,)
    functions: Annotated[
        Several[Annotated[int, Field(strict=True, ge=1, le=len(FUNCTION_NAMES))]],
        BeforeValidator(_function_list),
    ] = tuple(FUNCTION_NAMES)
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] = 1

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
            return cls(**cls._with_known_keys(tomllib.loads(text)) | given)
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{file} is not valid TOML: {error}.") from None
        except UsageError as error:
            raise UsageError(f"{file}{' with the options given' if given else ''}: {error}") from None

    def cells(self) -> list[tuple[int, int]]:
        """Each (function, dimension), by dimension."""
        return [(function, dim) for dim in sorted(self.dims) for function in sorted(self.functions)]
