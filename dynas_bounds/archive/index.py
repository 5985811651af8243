"""What an index file says of a row file, in the same form for COCO and IOHprofiler."""

from dataclasses import dataclass
from typing import NamedTuple

from dynas_bounds.data.runs import Problem
from dynas_bounds.data.suite import BBOB


class Listed(NamedTuple):
    """A run as its index lists it. An unfinished one has no precision, and perhaps no length."""

    instance: int
    length: int
    precision: float | None


@dataclass(frozen=True)
class Listing:
    """The runs that one entry of an index file lists for one row file.

    With a `refusal`, the entry is no usable data, for that reason.
    """

    file: str
    line: int | None
    algorithm: str = ""
    function: int | None = None
    dim: int | None = None
    rows_file: str = ""
    runs: tuple[Listed, ...] = ()
    refusal: str = ""

    def problem(self, reason: str) -> Problem:
        function = self.function if self.function in BBOB.functions else None
        return Problem(self.file, self.line, reason, function, self.dim)


def other_suite(suite: str) -> str:
    """Why data of a declared suite is refused; empty for bbob and for an undeclared one."""
    if suite.casefold() in ("bbob", "", "unknown_suite", "unknown"):
        return ""
    kinds = {"biobj": "bi-objective", "pbo": "pseudo-Boolean", "mixint": "mixed-integer"}
    kind = "".join(f" ({words})" for key, words in kinds.items() if key in suite.casefold())
    return f"data of the suite {suite[:60]}{kind}, not of the noiseless single-objective bbob suite"
