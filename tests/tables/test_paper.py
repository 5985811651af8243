import numpy as np
import pytest

from dynas_bounds import TARGETS, Study, tables
from dynas_bounds.data.runs import Curves

INF = np.inf


def curves(by_function, runs=15, successes=15):
    """ERTs on the targets 10, 1 and 1e-8."""
    ert = np.full((len(by_function), len(TARGETS)), np.nan)
    ert[:, [5, 10, 50]] = list(by_function.values())
    ones = np.ones(len(ert), int)
    return Curves(np.array(list(by_function)), 2 * ones, runs * ones, ert, np.where(ert < INF, successes, 0))


@pytest.mark.parametrize(
    ("function", "starter", "finisher", "successes", "flags"),
    [
        (1, [2, 5, 900], [50, 60, 100], 4, ""),
        (1, [2, 5, 900], [50, 60, 100], 3, "few-successes"),
        (1, [2, 5, 900], [50, 9990, 10000], 4, "free-finish"),
        (1, [1, 1, 900], [50, 60, 100], 4, "head-start"),
        (1, [1, 5, 900], [50, 60, 100], 4, ""),
    ],
)
def test_flags(function, starter, finisher, successes, flags):
    study = Study.of({"a": curves({function: starter}), "b": curves({function: finisher}, successes=successes)})
    assert tables.bounds(study).select("a1", "a2", "split", "flags").row(0) == ("a", "b", 1, flags)


def test_the_guard_and_the_alternatives():
    data = {
        "a": [2, 5, 900],
        "b": [50, 60, 100],
        "lucky": [9, 990, 1000],
        "near": [3, 5.5, 950],
        "far": [4, 7, 990],
    }
    study = Study.of({name: curves({1: ert}) for name, ert in data.items()})
    assert tables.bounds(study).select("a2", "speedup", "guarded").row(0) == ("lucky", 100 / 15, 100 / 45)
    assert tables.alternatives(study).row(0) == (1, 2, ["near"], [], [])


def test_a_finisher_or_split_point_that_is_never_switched_to_is_no_alternative():
    data = {"a": [2, 5, 100], "b": [50, 60, 153], "near": [50, 60, 154], "slow": [9, 99, 999], "worse": [9, 99, 196]}
    study = Study.of({name: curves({1: ert}) for name, ert in data.items()})
    assert tables.bounds(study).select("a1", "a2", "ert_dyn").row(0) == ("a", "b", 98)
    assert tables.alternatives(study).row(0) == (1, 2, [], ["near"], [])


def test_a_cell_without_admissible_algorithms_is_shown_and_explained():
    study = Study.of({"a": curves({1: [1, 2, INF], 2: [1, 2, 3]}), "b": curves({1: [1, 2, 3]}, runs=14, successes=9)})
    assert tables.bounds(study).select("algorithms", "speedup").rows() == [(0, None), (1, 1)]
    assert tables.excluded(study)["reason"].to_list() == [
        "no run reached 1e-08",
        "fewer than 15 runs (has 14)",
    ]
    assert tables.sbs(study)["status"][:3].to_list() == ["unsolved", "solved", "no data"]
    assert tables.bounds(Study.of({"a": curves({1: [1, 2, INF]})}, target=1))["ert_static"][0] == 2


def test_the_sbs_solves_the_most_functions_and_then_has_the_lowest_rank_sum():
    finals = {"fast but partial": [1, 1, INF], "low mean": [9, 9, 9], "low ranks": [8, 8, 9000]}
    study = Study.of({name: curves({f: [1, 1, ert] for f, ert in enumerate(erts, 1)}) for name, erts in finals.items()})
    assert tables.sbs(study)[:3].select("sbs", "ratio").rows() == [("low ranks", r) for r in (8, 8, 1000)]


def test_focus_tells_role_partner_and_gain():
    data = {"old": [50, 60, 100], "other": [20, 70, 300], "mine": [2, 5, INF]}
    table = tables.focus(Study.of({name: curves({1: ert}) for name, ert in data.items()}, focus="mine"))
    assert table.select("role", "partner", "split", "ert_without", "ert_with", "gain").rows() == [
        ("static", None, None, 100, INF, None),
        ("starter", "old", 1, 70, 45, 70 / 45),
        ("finisher", None, None, 70, INF, None),
    ]
