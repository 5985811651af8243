import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dynas_bounds.data.cell import Cell, Rules
from dynas_bounds.data.runs import TARGETS


@st.composite
def cells(draw, algorithms=None, targets=None, function=1):
    """Small whole ERTs, so that ties are common, with gaps, unreached targets and too few runs."""
    algorithms, targets = algorithms or draw(st.integers(1, 5)), targets or draw(st.integers(1, 6))
    ert = 1.0 + draw(arrays(int, (algorithms, targets), elements=st.integers(0, 9), fill=st.nothing())).cumsum(1)
    for row in ert[1:]:
        row[draw(st.integers(0, 3 * targets)) :] = np.inf
        row[draw(st.lists(st.integers(0, targets - 1), max_size=1))] = np.nan
    runs = np.array([15, *(draw(st.sampled_from([15, 15, 15, 30, 3])) for _ in range(algorithms - 1))])
    rules = Rules(TARGETS[targets - 1], starters=draw(st.sampled_from(["reached-final", "reached-split"])))
    names = [f"a{index}" for index in range(algorithms)]
    return Cell(function, 2, np.arange(algorithms), names, runs, ert, np.full(ert.shape, -1), rules)


@st.composite
def dimensions(draw):
    algorithms, targets = draw(st.integers(1, 5)), draw(st.integers(1, 4))
    return [draw(cells(algorithms, targets, function)) for function in range(1, draw(st.integers(2, 4)))]


def may_run_to(cell, algorithm, target):
    needed = [target] if cell.rules.starters == "reached-split" else [target, -1]
    return cell.runs[algorithm] >= 15 and np.isfinite(cell.ert[algorithm, needed]).all()


def triples(cell, members=None):
    """(T, τ, A1, A2) of every allowed triple, straight from the definition."""
    members, final = range(len(cell.ert)) if members is None else members, cell.ert.shape[1] - 1
    return [
        (cell.ert[a1, split] + cell.ert[a2, final] - cell.ert[a2, split], split, a1, a2)
        for a1 in members
        for a2 in members
        for split in range(final + 1)
        if may_run_to(cell, a1, split) and may_run_to(cell, a2, split) and may_run_to(cell, a2, final)
    ]


def static_cost(cell, members=None):
    members = range(len(cell.ert)) if members is None else members
    return min((cell.ert[a, -1] for a in members if may_run_to(cell, a, -1)), default=np.inf)


def dynamic_cost(cell, members=None):
    return min(triples(cell, members), default=[np.inf])[0]
