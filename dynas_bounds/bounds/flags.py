"""Reasons to distrust a cell's speed-up."""

from dynas_bounds.bounds.cell import Cell
from dynas_bounds.bounds.switching import NO_SWITCH, Triple

FLAG_WORDS = {
    "few-successes": "rests on at most three successes",
    "free-finish": "the finisher is charged under 1% of its own ERT",
    "head-start": "the starter is at the target from its first evaluation",
}


def flags(cell: Cell, triple: Triple) -> list[str]:
    """The keys of `FLAG_WORDS` that apply. Unknown successes raise no flag."""
    a1, a2, split, _ = triple
    switches = split != NO_SWITCH
    final = cell.ert[a2, -1]
    raised = {
        "few-successes": any(
            0 <= count <= 3 for count in (cell.successes[a1, split], cell.successes[a2, -1])
        ),
        "free-finish": switches and final - cell.ert[a2, split] < 0.01 * final,
        "head-start": switches and cell.ert[a1, split] <= 1,
    }
    return [flag for flag, applies in raised.items() if applies]
