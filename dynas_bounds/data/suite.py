"""Suites of problems: COCO's single-objective ones, MA-BBOB, and those that users name. `BBOB` is the default."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

lazy import ioh

from dynas_bounds.data.errors import UsageError, suggest
from dynas_bounds.data.names import clean_name, matching
from dynas_bounds.data.wording import series

Made = tuple[Callable[[Any], float], float]

OWN = "own"
"""The suite of users' problems for which neither the files nor the user name one."""


def _cannot_be_run(function: int, dim: int, instance: int) -> Made:
    raise UsageError("The problems of this suite are known only from data, and cannot be run here.")


@dataclass(frozen=True)
class Suite:
    """A named set of problems: its functions' names and groups, their box, and how to make one for a real run.

    `make(function, dim, instance)` gives the function to minimise and its lowest value. `dims` is empty where a
    function may have any dimension.
    """

    name: str
    functions: Mapping[int, str] = field(repr=False, compare=False)
    groups: Mapping[str, Collection[int]] = field(repr=False, compare=False)
    box: tuple[float, float] = field(default=(-5, 5), repr=False)
    make: Callable[[int, int, int], Made] = field(default=_cannot_be_run, repr=False, compare=False)
    dims: tuple[int, ...] = field(default=(), repr=False, compare=False)
    origin: Literal["coco", "ioh", "user"] = field(default="coco", repr=False, compare=False)

    @property
    def is_coco(self) -> bool:
        return self.origin == "coco"

    @property
    def is_own(self) -> bool:
        return self.origin == "user"

    def group_of(self, function: int) -> str:
        return next(group for group, functions in self.groups.items() if function in functions)

    def label(self, function: int) -> str:
        """What an axis or a sentence calls the function."""
        return f"f{function}" if self.is_coco else self.functions[function]

    def title(self, function: int, dim: int) -> str:
        number = f"{self.label(function)} " if self.is_coco else ""
        return f"{number}{self.functions[function]}, {dim}-D"

    def unknown(self, function: object) -> str:
        """Why this is none of its functions."""
        if self.is_coco:
            name = "BBOB" if self == BBOB else self.name
            return f"{function} is no {name} function; the ids are {min(self.functions)} to {max(self.functions)}"
        listed = [f"{name} ({number})" for number, name in self.functions.items()] or ["none"]
        return (
            f"{function} is no problem of {self.name}, which has {series(listed[:8] + ['others'] * (len(listed) > 8))}"
        )

    def wrong_dim(self, dim: int) -> str:
        """Why the suite has no such dimension; empty if it has."""
        if not self.dims or dim in self.dims:
            return ""
        return f"{self.name} has the dimensions {series(map(str, self.dims))}"

    def parse_functions(self, text: str) -> list[int]:
        """The function ids in a list of numbers and ranges or, outside COCO's suites, of names and patterns too.

        >>> BBOB.parse_functions("1-3, f8"), named_suite("parts", {1: "wing", 2: "tail fin"}).parse_functions("tail*")
        ([1, 2, 3, 8], [2])
        """
        if whole := self._named(text):
            return sorted(whole)
        chosen: set[int] = set()
        for part in re.split(r"[,;]+", text.strip(" ,")):
            chosen |= self._named(part) or self._numbered(part)
        return sorted(chosen)

    def _named(self, pattern: str) -> set[int]:
        names = [] if self.is_coco else matching(pattern, list(self.functions.values()), loose=False)
        return {function for function, name in self.functions.items() if name in names}

    def _numbered(self, text: str) -> set[int]:
        chosen: set[int] = set()
        for part in re.sub(r"\s*[-–]\s*", "-", text).split() or [text]:
            match = re.fullmatch(r"f?(\d{1,4})(?:-f?(\d{1,4}))?", part, re.IGNORECASE)
            ids = set(range(int(match[1]), int(match[2] or match[1]) + 1)) if match else self._named(part)
            if not ids or not ids <= self.functions.keys():
                advice = " Give them as in 1-5,8." if self.is_coco else suggest(part, self.functions.values())
                raise UsageError(f"{self.unknown(repr(part))}.{advice}")
            chosen |= ids
        return chosen


def named_suite(name: str, problems: Mapping[int, str]) -> Suite:
    """A user's suite, from its problems' ids and names."""
    functions = dict(sorted(problems.items()))
    return Suite(name, functions, {"All problems": tuple(functions)}, origin="user")


_BBOB_FUNCTIONS = {
    1: "Sphere",
    2: "Separable ellipsoid",
    3: "Separable Rastrigin",
    4: "Büche-Rastrigin",
    5: "Linear slope",
    6: "Attractive sector",
    7: "Step ellipsoid",
    8: "Rosenbrock",
    9: "Rotated Rosenbrock",
    10: "Rotated ellipsoid",
    11: "Discus",
    12: "Bent cigar",
    13: "Sharp ridge",
    14: "Different powers",
    15: "Rotated Rastrigin",
    16: "Weierstrass",
    17: "Schaffers F7",
    18: "Ill-conditioned Schaffers F7",
    19: "Griewank-Rosenbrock",
    20: "Schwefel",
    21: "Gallagher 101 peaks",
    22: "Gallagher 21 peaks",
    23: "Katsuura",
    24: "Lunacek bi-Rastrigin",
}

_BBOB_GROUPS = {
    "Separable": range(1, 6),
    "Moderate conditioning": range(6, 10),
    "High conditioning": range(10, 15),
    "Multimodal, structured": range(15, 20),
    "Multimodal, weak structure": range(20, 25),
}


_NOISE = ("Gaussian", "uniform", "Cauchy")
_NOISY_NAMES = [
    f"{_BBOB_FUNCTIONS[function]} with {strength} {noise} noise"
    for strength, functions in (("moderate", (1, 8)), ("severe", (1, 8, 7, 10, 14, 17, 19, 21)))
    for function, noise in product(functions, _NOISE)
]
_NOISY_GROUPS = {
    "Moderate noise": range(101, 107),
    "Severe noise": range(107, 122),
    "Multimodal, severe noise": range(122, 131),
}


def _bbob_problem(function: int, dim: int, instance: int) -> Made:
    problem = ioh.get_problem(function, instance, dim, ioh.ProblemClass.BBOB)
    # The bound method spares each evaluation a look-up.
    return problem.__call__, problem.optimum.y


def _many_affine_problem(function: int, dim: int, instance: int) -> Made:
    problem = ioh.problem.ManyAffine(instance, dim)
    return problem.__call__, problem.optimum.y


BBOB = Suite("bbob", _BBOB_FUNCTIONS, _BBOB_GROUPS, make=_bbob_problem)
NOISY = Suite("bbob-noisy", dict(enumerate(_NOISY_NAMES, 101)), _NOISY_GROUPS)
LARGESCALE = Suite("bbob-largescale", _BBOB_FUNCTIONS, _BBOB_GROUPS, dims=(20, 40, 80, 160, 320, 640))
MIXINT = Suite("bbob-mixint", _BBOB_FUNCTIONS, _BBOB_GROUPS, dims=(5, 10, 20, 40, 80, 160))
BOXED = Suite("bbob-boxed", _BBOB_FUNCTIONS, _BBOB_GROUPS)
MA_BBOB = Suite("ma-bbob", {1: "ManyAffine"}, {"All problems": (1,)}, make=_many_affine_problem, origin="ioh")

SUITES = {suite.name: suite for suite in (BBOB, NOISY, LARGESCALE, MIXINT, BOXED, MA_BBOB)}
"""The suites whose functions are fixed. Any other name is that of a user's suite."""

_OTHER_NAMES = {"sbox-cost": BOXED, "sbox": BOXED, "mabbob": MA_BBOB, "manyaffine": MA_BBOB}
_LONGEST_NAME = 100


def is_coco(name: str) -> bool:
    return name in SUITES and SUITES[name].is_coco


def unsupported(name: str) -> str:
    """Why a suite's data cannot be read; empty where it can."""
    folded = name.casefold()
    if not folded.startswith("bbob-") or folded in SUITES:
        return ""
    if "biobj" in folded:
        return f"the suite {name[:60]} (bi-objective), whose runs have no single value to set a target for"
    if "constrained" in folded:
        return f"the suite {name[:60]}, whose runs also spend evaluations on constraints, which the bounds do not count"
    return f"the suite {name[:60]}, which is none of {series(SUITES)}"


def usual_spelling(name: str) -> str:
    """
    >>> usual_spelling("BBOB_noisy"), usual_spelling("SBOX-COST"), usual_spelling(" My parts")
    ('bbob-noisy', 'bbob-boxed', 'My parts')
    """
    name = clean_name(name)
    folded = name.casefold().replace("_", "-")
    fixed = SUITES.get(folded) or _OTHER_NAMES.get(folded)
    return fixed.name if fixed else name


def suite_name(name: str) -> str:
    """A suite's name as a user gave it, checked."""
    name = usual_spelling(name)
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UsageError(f"--suite takes a name of 1 to {_LONGEST_NAME} characters.")
    if reason := unsupported(name):
        raise UsageError(f"There is no support for {reason}.")
    return name


def suites_with_data(names: Iterable[str]) -> str:
    """A sentence to follow an empty result, or nothing."""
    listed = series(names)
    return f" The store has data of {listed}; choose with --suite." if listed else ""
