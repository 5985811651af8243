"""What one algorithm adds to the bounds of the others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import NO_SWITCH, best_switch, remaining, vbs_dyn
from dynas_bounds.data.cell import Cell


class Role(NamedTuple):
    """The others' bound, the best cost with the algorithm in this role, and its partner and split point."""

    without: float
    cost: float
    partner: int | None = None
    split: int = NO_SWITCH


def roles(cell: Cell, own: int) -> dict[str, Role]:
    """The algorithm `own` alone against VBS_static, and as starter and as finisher against VBS_dyn.

    A starter need only reach the split point. The others get the same licence in that comparison, so that a
    gain is the algorithm's and not the rule's.
    """
    others = np.arange(len(cell.names)) != own
    final = cell.usable[:, -1]
    found = {"static": Role(float(final[others].min(initial=np.inf)), float(final[own]))}
    lenient = replace(cell.rules, starters="reached-split").usable(cell.ert, cell.reached)
    for role, ert in (("starter", lenient), ("finisher", cell.usable)):
        rest, mine = np.where(others[:, None], ert, np.inf), np.where(others[:, None], np.inf, ert)
        head, tail = (mine, remaining(rest)) if role == "starter" else (rest, remaining(mine))
        tail[:, -1] = np.inf  # A switch at φ is no switch.
        a1, a2, split, cost = best_switch(head, tail, tail.min(0))
        partner = int(a2 if role == "starter" else a1)
        found[role] = Role(vbs_dyn(rest).cost, float(cost), *((partner, int(split)) if cost < np.inf else ()))
    return found
