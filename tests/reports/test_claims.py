"""What the page's sentences and headline figures claim."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest

import dynas_bounds as db
from benchmarks.calibration import USUAL, Design, draw_runs, mean_steps
from dynas_bounds.data.ert import ert_curves
from tests.samples import random_runs


@pytest.fixture
def words(tmp_path):
    """The text of one part of a study's report."""

    def read(study, part):
        page = db.write_report(study, tmp_path / "page.html").read_text()
        body = re.search(rf'<(section|header) id="{part}".*?</\1>', page, re.DOTALL)[0]
        return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", body, flags=re.DOTALL)).split())

    return read


def clones(design=USUAL, functions=8):
    random = np.random.default_rng(1)
    return {f"c{i}": draw_runs(random, own, "light", design, functions) for i, own in enumerate(mean_steps(4, False))}


def test_the_headline_counts_only_clear_gains(words):
    data = clones()
    study = db.Study.of(data, focus="c0")
    assert (db.tables.focus(study)["gain"] > 1).any()
    assert "c0 has no clear gain" in words(study, "d5-focus") and "on 0 of 8 functions" in words(study, "summary")
    assert np.max(db.figures.focus_heatmap(study).data[0].z) == 0
    data["c0"].hits[:30] //= 2
    study = db.Study.of(data, focus="c0")
    assert "c0 clearly improves the bound of the others alone on f1 and f2;" in words(study, "d5-focus")
    assert "on 2 of 8 functions" in words(study, "summary")


def test_a_focus_with_too_few_runs_is_called_not_admissible(words):
    data = clones()
    study = db.Study.of(data | {"c0": data["c0"][data["c0"].instance <= 5]}, focus="c0")
    told = "not admissible: fewer than 15 runs (has 5); pass --min-runs 5."
    assert words(study, "d5-focus") == f"In focus 5-D On f1–f8, c0 is {told}"
    assert told in words(study, "summary")


def test_the_page_says_why_one_instance_gives_no_held_out_value(words):
    study = db.Study.of(clones(Design(1, 25)))
    assert "on f1–f8: the bound rests on an algorithm that ran only one instance" in words(study, "d5-noise")
    assert "no held-out value" in words(study, "summary")


def test_a_pair_from_an_ert_table_has_no_held_out_value_beside_it(words):
    data = {name: random_runs(seed, dims=[5]) for seed, name in enumerate("abcd")}
    slow = {name: replace(data[name], hits=data[name].hits * 999, length=data[name].length * 999) for name in "ab"}
    study = db.Study.of(slow | {name: ert_curves(data[name]) for name in "cd"})
    assert "Where switching pays most" in words(study, "summary")
    assert "· held out" not in words(study, "summary") and "Held out" not in words(study, "d5-bounds")
    assert "Among only the algorithms whose runs can be divided" in words(study, "d5-noise")


def test_medians_are_compared_on_the_same_functions(words):
    data = {name: random_runs(seed, range(1, 9), [5]) for seed, name in enumerate("abc")}
    study = db.Study.of(data | {"table": ert_curves(random_runs(9, range(1, 9), [5]))})
    table = db.tables.robustness(study)
    scored = table.drop_nulls("held_out")
    bound = scored["speedup"].median()
    assert f"{bound:.2f}" != f"{table['speedup'].median():.2f}"
    assert f"on {len(scored)} functions where the bound's is {bound:.2f}×" in words(study, "summary")
    assert db.figures.switch_gains(study, most=1).data[0].y[1] == pytest.approx(bound)
