"""What one algorithm adds to the bounds of the others: on all runs, and on runs that did not make the choice."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.divisions import Divisions
from dynas_bounds.bounds.gain import Gain, pooled_gain, tally
from dynas_bounds.bounds.switching import NO_SWITCH, Triple, Triples, at_most, best_switch, first_best, remaining
from dynas_bounds.data.cell import Cell, Rules
from dynas_bounds.data.runs import Bools, Floats, Ints

ROLES = ("static", "starter", "finisher")


class Role(NamedTuple):
    """The others' bound, and the best triple with the algorithm in this role. A cost is infinite if there is none."""

    others: Triple
    own: Triple

    @property
    def gain(self) -> float:
        tie = at_most(self.others.cost, self.own.cost) and at_most(self.own.cost, self.others.cost)
        return 1.0 if tie else self.others.cost / self.own.cost

    @property
    def algorithms(self) -> set[int]:
        """Those that the gain rests on."""
        return {algorithm for triple in self if triple.cost < np.inf for algorithm in (triple.a1, triple.a2)}


def _alone(algorithm: Ints, cost: Floats) -> Triples:
    """As a switch to itself at the first target, so that its ERT is pooled with those of the finishers."""
    return Triples(algorithm, algorithm, np.zeros_like(algorithm), cost)


def _either(first_wins: Bools, first: Triples, second: Triples) -> Triples:
    return Triples(*(np.where(first_wins, *pair) for pair in zip(first, second, strict=True)))


def _choose(ert: Floats, reached: Bools, rules: Rules, own: int) -> dict[str, tuple[Triples, Triples]]:
    """For each role and problem, the best triple of the others and the best with `own` in that role.

    `ert` and `reached` are problem × algorithm × target. A side that cannot reach φ gets an infinite cost, and as its
    triple the algorithm that came furthest.
    """
    is_own = np.arange(ert.shape[1]) == own
    by_others = reached & ~is_own[:, None]
    explorers = rules.with_explorers()
    rest, mine = rules.usable(ert, by_others), explorers.usable(ert[:, [own]], reached[:, [own]])
    rest_exploring = explorers.usable(ert, by_others)

    best_final = rest[..., -1].min(1)
    furthest = np.where(is_own, -1, by_others.sum(-1)).argmax(1)
    others_alone = _alone(np.where(np.isfinite(best_final), first_best(rest[..., -1]), furthest), best_final)
    own_alone = _alone(np.full(len(ert), own), mine[:, 0, -1])
    no_role = own_alone._replace(cost=np.full(len(ert), np.inf))

    tail, own_tail = remaining(rest), remaining(mine)
    tail[..., -1] = own_tail[..., -1] = np.inf  # A switch at φ is no switch.
    best_tail = tail.min(1)
    starting = best_switch(mine, tail, best_tail)._replace(a1=own_alone.a1)
    finishing = best_switch(rest, own_tail, own_tail[:, 0])._replace(a2=own_alone.a2)

    chosen = {"static": (others_alone, own_alone)}
    for role, heads, switch in (("starter", rest_exploring, starting), ("finisher", rest, finishing)):
        others_switch = best_switch(heads, tail, best_tail)
        others = _either(at_most(best_final, others_switch.cost), others_alone, others_switch)
        chosen[role] = others, _either(np.isfinite(switch.cost), switch, no_role)
    return chosen


def _only(triples: Triples) -> Triple:
    a1, a2, split, cost = (values[0] for values in triples)
    return Triple(int(a1), int(a2), NO_SWITCH if a1 == a2 else int(split), float(cost))


def roles(cell: Cell, own: int) -> dict[str, Role]:
    """The algorithm `own` alone against VBS_static, and as starter and as finisher against VBS_dyn.

    A starter need only reach the split point. The others get the same licence in that comparison, so that a
    gain is the algorithm's and not the rule's.
    """
    chosen = _choose(cell.ert[None], cell.reached[None], cell.rules, own)
    return {role: Role(_only(others), _only(with_own)) for role, (others, with_own) in chosen.items()}


def _tally_of_one(divided: Divisions, places: Sequence[int], triple: Triple) -> Floats:
    """The tally if every division chose this triple of the cell; empty if it cannot reach φ."""
    if triple.cost == np.inf:
        return np.zeros((3, 3, divided.instances))
    a1, a2, split = places.index(triple.a1), places.index(triple.a2), max(triple.split, 0)
    always = Triples(*(np.full(divided.count, value) for value in (a1, a2, split, triple.cost)))
    return tally(divided, np.arange(divided.count), always)


def held_out_gains(
    divided: Divisions, places: Sequence[int], own: int, found: Mapping[str, Role], cells: int
) -> dict[str, Gain]:
    """The gains of the roles `found` on all runs, when both sides are chosen anew in each division.

    `places` holds the divided algorithms' places in the cell. They include all that these roles rest on.
    """
    tallies = {role: np.zeros((2, 3, 3, divided.instances)) for role in found}
    for block in divided.blocks():
        chosen = _choose(block.ert, block.reached, divided.rules, places.index(own))
        for role in found:
            tallies[role] += [tally(divided, block.divisions, side) for side in chosen[role]]
    return {
        name: pooled_gain(
            tallies[name],
            np.array([_tally_of_one(divided, places, triple) for triple in role]),
            on_all_runs=role.gain,
            instances=min(divided.instances_of(places.index(algorithm)) for algorithm in role.algorithms),
            cells=cells,
        )
        for name, role in found.items()
    }
