"""What is known of the problems in a user's suite: their ids, which are maximised, and their optima."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.names import natural_order
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import Suite, named_suite

Place = tuple[str, int | None, int | None]
"""A problem's name, a dimension and an instance. None stands for any."""

ROUNDING = 1e-10
"""How far a value may lie below the optimum. ioh's logs have ten decimals."""


def describe_place(name: str, dim: int | None, instance: int | None) -> str:
    """
    >>> describe_place("wing", 3, None)
    'wing in 3-D'
    """
    return name + (f" in {dim}-D" if dim else "") + (f", instance {instance}" if instance else "")


def lowest_allowed(optimum: Floats) -> Floats:
    allowed: Floats = optimum - ROUNDING - 2 * np.abs(np.spacing(optimum))
    return allowed


def past_optimum(value: float, optimum: float, place: Place, *, maximised: bool) -> str:
    """The words for a value that is better than the optimum. Both have the user's own sign."""
    side = "above" if maximised else "below"
    return f"the value {value:.15g} is {side} the optimum {optimum:.15g} of {describe_place(*place)}"


@dataclass(frozen=True)
class OwnProblems:
    """`ids` gives each name its function id. `optima` have the user's own sign, and NaN stands for an unknown one."""

    ids: Mapping[str, int] = field(default_factory=dict)
    maximised: frozenset[str] = frozenset()
    optima: Mapping[Place, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, names: Iterable[str], *, maximised: Iterable[str] = (), optima: Mapping[Place, float] | None = None
    ) -> Self:
        return cls(_with_ids({}, names), frozenset(maximised), optima or {})

    @property
    def names(self) -> dict[int, str]:
        return {function: name for name, function in self.ids.items()}

    def suite(self, name: str) -> Suite:
        return named_suite(name, self.names)

    def stated(self, name: str, dim: int | None, instance: int | None) -> float | None:
        """The optimum of the most specific entry; None where there is no entry."""
        places = [(name, dim, instance), (name, None, instance), (name, dim, None), (name, None, None)]
        return next((self.optima[place] for place in places if place in self.optima), None)

    def floors(self, places: Iterable[tuple[int, int, int]]) -> Floats:
        """The optimum of each function, dimension and instance, as a value to minimise; NaN where it is unknown."""
        names = self.names
        stated = [(names[function], self.stated(names[function], *rest)) for function, *rest in places]
        signs = np.array([-1.0 if name in self.maximised else 1.0 for name, _ in stated])
        floors: Floats = signs * np.array([optimum for _, optimum in stated], float)
        return floors

    def joined(self, new: OwnProblems, *, overwrite: bool = False) -> Self:
        """These problems and the new ones. No id changes, and a known optimum does only with `overwrite`."""
        for name in sorted(self.ids.keys() & new.ids.keys()):
            if (name in self.maximised) != (name in new.maximised):
                stored, advice = ("maximised", "Pass") if name in self.maximised else ("minimised", "Leave out")
                raise DynasError(f"The suite holds {name} as a {stored} problem. {advice} --maximize, or rename it.")
        optima = dict(self.optima)
        for place, optimum in new.optima.items():
            known = self.stated(*place)
            if known is not None and not np.isnan(known) and known != optimum and not overwrite:
                raise DynasError(
                    f"The suite holds the optimum {known:.15g} for {describe_place(*place)}, not {optimum:.15g}. "
                    "Overwrite it with --replace."
                )
        # A new entry also takes the place of the more specific ones that it covers.
        for name, dim, instance in self.optima if overwrite else ():
            if new.stated(name, dim, instance) is not None:
                del optima[name, dim, instance]
        ids = _with_ids(self.ids, new.ids)
        return replace(self, ids=ids, maximised=self.maximised | new.maximised, optima=optima | dict(new.optima))

    def check(self, algorithm: str, progress: Progress) -> None:
        """Refuse runs that pass an optimum."""
        places = progress.places()
        floors = self.floors(places)
        allowed = lowest_allowed(floors)
        for run in np.flatnonzero(progress.best() < allowed)[:1].tolist():
            function, dim, instance = places[run]
            row, name = np.argmax(progress.values[run] < allowed[run]), self.names[function]
            sign = -1 if name in self.maximised else 1
            value, optimum = sign * progress.values[run][row], sign * floors[run]
            raise DynasError(
                f"In run {places[: run + 1].count(places[run])} of {algorithm}, in the row of evaluation "
                f"{progress.evaluations[run][row]}, "
                f"{past_optimum(value, optimum, (name, dim, instance), maximised=sign < 0)}."
            )


def _with_ids(ids: Mapping[str, int], names: Iterable[str]) -> dict[str, int]:
    """New names get the lowest free ids. One such as 7 or f7 gets that number, if it is free."""
    found, taken = dict(ids), set(ids.values())
    new = sorted(set(names) - found.keys(), key=natural_order)
    for name in new:
        number = re.fullmatch(r"[fF]?([1-9][0-9]{0,3})", name)
        if number and int(number[1]) not in taken:
            found[name] = int(number[1])
            taken.add(found[name])
    free = (function for function in range(1, len(found) + len(new) + 1) if function not in taken)
    return found | {name: next(free) for name in new if name not in found}
