"""From what the readers found to the store: all of one path, or none of it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dynas_bounds.archive.found import Found
from dynas_bounds.data.entries import Algorithm, same_data
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.own_problems import OwnProblems
from dynas_bounds.data.progress import Progress
from dynas_bounds.data.store import Store, refuse_overwriting
from dynas_bounds.data.suite import is_coco


def _renumbered(found: Found, problems: OwnProblems) -> Found:
    """With the ids that the suite has for its problems."""
    ids = {function: problems.ids[name] for name, function in found.legend.ids.items()} if found.legend else {}
    function = np.array([ids[each] for each in found.data.function.tolist()])
    noted = [replace(problem, function=ids.get(problem.function or 0)) for problem in found.problems]
    return replace(found, data=replace(found.data, function=function), problems=noted)


def _joined(new: Algorithm, stored: Algorithm | None) -> tuple[Algorithm, str]:
    """The new data with the stored data of other cells, and what storing that does."""
    if stored is None:
        return new, "added"
    if type(stored.data) is not type(new.data):
        return new, "replaced"
    data: Any = new.data
    kept, further = stored.data.outside(data), data.outside(stored.data)
    before, after = replace(stored, data=stored.data.outside(kept)), replace(new, data=data.outside(further))
    if (len(after.data) and not same_data(before, after)) or new.year not in (None, stored.year):
        outcome = "replaced"
    else:
        outcome = "extended" if len(further) else "unchanged"
    if not len(kept):
        return new, outcome
    cells = set(zip(data.function.tolist(), data.dim.tolist(), strict=True))
    earlier = [problem for problem in stored.problems if (problem.function, problem.dim) not in cells]
    origin = ", ".join(dict.fromkeys([*stored.origin.split(", "), new.origin]))
    problems = list(dict.fromkeys([*earlier, *new.problems]))
    whole = data.concat([kept, data])
    return replace(new, data=whole, problems=problems, origin=origin, sha256="", year=new.year or stored.year), outcome


@dataclass(frozen=True)
class _Plan:
    """What would be written to one suite. Making a plan changes nothing."""

    store: Store
    legend: OwnProblems | None
    algorithms: Sequence[Algorithm]
    outcomes: Sequence[str]

    @classmethod
    def of(cls, store: Store, found: Sequence[Found], overwrite: bool) -> _Plan:
        legend = found[0].legend
        if legend is not None:
            problems = store.joined_problems(legend, replace=overwrite)
            found = [_renumbered(each, problems) for each in found]
            for each in found:
                if isinstance(each.data, Progress):
                    problems.check(each.name, each.data)
        # On COCO's suites a path is a whole experiment. Elsewhere, users add a problem or a dimension at a time.
        if is_coco(store.suite_name):
            return cls(store, legend, found, [store.outcome(each) for each in found])
        algorithms, outcomes = zip(*(_joined(each, store.get(each.name)) for each in found), strict=True)
        return cls(store, legend, algorithms, outcomes)

    def carry_out(self, overwrite: bool) -> None:
        # The names first: ids that no data uses yet do no harm.
        if self.legend is not None:
            self.store.declare(self.legend, replace=overwrite)
        for algorithm, outcome in zip(self.algorithms, self.outcomes, strict=True):
            # The same data, added by hand, must not cost an archive entry its year and hash.
            if outcome != "unchanged" or overwrite:
                self.store.write(algorithm)
            else:
                self.store.renew_timed(algorithm)


def keep(found: Sequence[Found], home: StrPath | None, *, overwrite: bool) -> list[tuple[Found, str]]:
    """Store the algorithms, and return each with its outcome: added, extended, unchanged or replaced."""
    by_suite = defaultdict(list)
    for each in found:
        by_suite[each.suite].append(each)
    with Store(home).writing():
        plans = [_Plan.of(Store(home, suite), own, overwrite) for suite, own in by_suite.items()]
        for plan in () if overwrite else plans:
            refuse_overwriting(plan.algorithms, plan.outcomes)
        for plan in plans:
            plan.carry_out(overwrite)
    pairs = zip(by_suite.values(), plans, strict=True)
    return [pair for own, plan in pairs for pair in zip(own, plan.outcomes, strict=True)]
