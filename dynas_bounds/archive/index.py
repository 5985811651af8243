"""What an index file says of a row file, in the same form for COCO and IOHprofiler."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dynas_bounds.data.runs import Problem
from dynas_bounds.data.suite import BBOB

# ioh's spelling of f1 to f24. Its logs rarely declare their suite, so the name is the evidence.
IOH_NAMES = (
    "Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid Rosenbrock "
    "RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers RastriginRotated "
    "Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel Gallagher101 Gallagher21 Katsuura "
    "LunacekBiRastrigin"
)
_BBOB = set(enumerate(IOH_NAMES.casefold().split(), 1))

MAXIMISED = "a maximisation problem, whereas bbob is minimised"


class Listed(NamedTuple):
    """A run as its index lists it. An unfinished one has no precision, and perhaps no length.

    `best_by` is an evaluation by which it had its best precision.
    """

    instance: int
    length: int
    precision: float | None
    best_by: int


@dataclass(slots=True)
class Listing:
    """The runs that one entry of an index file lists for one row file.

    With a `refusal`, the entry is no usable data, for that reason. `settings` are the experiment's attributes, and
    `comment` is its free text. The listed precisions may be off by the share `rounding`, and too low by `offset`.
    `left_box` says that a run's best point has a boundary penalty.
    """

    file: str
    line: int | None
    algorithm: str = ""
    function: int | None = None
    dim: int | None = None
    rows_file: str = ""
    runs: tuple[Listed, ...] = ()
    refusal: str = ""
    logger: Literal["coco", "ioh", "legacy ioh", "other"] = "other"
    settings: tuple[tuple[str, str], ...] = ()
    comment: str = ""
    rounding: float = 0.0
    offset: float = 0.0
    left_box: bool = False

    @property
    def folder(self) -> str:
        return self.file.rpartition("/")[0]

    def problem(self, reason: str) -> Problem:
        function = self.function if self.function in BBOB.functions else None
        return Problem(self.file, self.line, reason, function, self.dim)


def other_suite(suite: str) -> str:
    """Why data of a declared suite is refused; empty for bbob and for an undeclared one."""
    if suite.casefold() in ("bbob", "", "unknown_suite", "unknown", "no suite"):
        return ""
    kinds = {"biobj": "bi-objective", "pbo": "pseudo-Boolean", "mixint": "mixed-integer"}
    kind = "".join(f" ({words})" for key, words in kinds.items() if key in suite.casefold())
    return f"data of the suite {suite[:60]}{kind}, not of the noiseless single-objective bbob suite"


def other_function(function: int, name: str) -> str:
    """Why a function that ioh logged is refused; empty if it has both the id and the name of one of bbob's."""
    if (function, re.sub("[_ ]", "", name).casefold()) in _BBOB:
        return ""
    return f"data of the function {name[:60]} (id {function}), which is not one of bbob's 24"
