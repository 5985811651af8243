"""The report in a real browser."""

import io
from xml.etree import ElementTree

import polars as pl
import pytest
from playwright.sync_api import expect
from polars.testing import assert_frame_equal

import dynas_bounds as db
from dynas_bounds.tables.formats import to_csv
from tests.reports.browser import FORMULA, HOSTILE, NAMES, click_tile, draw_all, saved


def test_figures_are_drawn_as_they_come_into_view_and_names_stay_text(visit, report):
    page = visit(report)
    expect(page.locator(".js-plotly-plot").first).to_be_attached()
    assert page.locator(".js-plotly-plot").count() <= 3
    assert draw_all(page) == 21
    assert page.locator("body img, section b").count() == 0
    assert set(NAMES) <= set(page.locator("#sources td:first-child").all_text_contents())
    page.locator("#d5-function input").check()
    expect(page.locator("#d5-function .pairs .ytick")).to_have_count(len(NAMES))
    assert set(page.locator("#d5-function .pairs .ytick").all_text_contents()) == set(NAMES)


def test_the_table_holds_the_numbers_of_table_bounds_and_sorts(visit, report, study):
    page, five = visit(report), study.in_dims([5])
    table = db.tables.bounds(five).with_columns(db.tables.robustness(five)["held_out"])

    def shown(column):
        place = page.locator(f'#d5-bounds th[data-column="{column}"]').evaluate("cell => cell.cellIndex") + 1
        return page.locator(f"#d5-bounds td:nth-child({place})")

    for column in ("speedup", "held_out", "guarded", "ert_dyn", "split", "algorithms"):
        assert shown(column).evaluate_all("cells => cells.map(cell => +cell.dataset.value)") == table[column].to_list()
    assert shown("speedup").all_text_contents() == [f"{value:.2f}" for value in table["speedup"]]
    assert all(map(str.startswith, shown("a1").all_text_contents(), table["a1"], strict=True))
    for descending in (False, True):
        page.locator('#d5-bounds th[data-column="speedup"]').click()
        order = table.sort("speedup", descending=descending)["function"]
        assert shown("function").all_text_contents() == [str(function) for function in order]
    assert f"{db.tables.bounds(study)['speedup'].median():.2f}×" in page.locator(".figures").text_content()


def test_drill_down_from_the_table_a_heatmap_and_a_link(visit, report):
    page = visit(report)
    page.locator("#d5-bounds").get_by_role("link", name="Separable ellipsoid").click()
    expect(page.locator("#d5-function .curves h3")).to_contain_text("f2 Separable ellipsoid, 5-D")
    expect(page.locator("#d5-function .pairs .hm")).to_be_in_viewport()
    click_tile(page, page.locator("#overview figure").first, column=2, row=0)
    expect(page).to_have_url(report.as_uri() + "#d2-f3")
    expect(page.locator("#d2-function .pairs h3")).to_contain_text("f3 Separable Rastrigin, 2-D")
    expect(page.locator("#d5-function")).to_be_hidden()
    page.reload()
    expect(page.locator("#d2-function .curves .legend")).to_contain_text("Switch at")


def test_the_pair_heatmap_equals_table_pairs_and_figures_save(visit, report, study):
    page = visit(report, "#d5-f2")
    figure = page.locator("#d5-function .pairs")
    expect(figure.locator(".ytick")).to_have_count(16)
    notebook = db.figures.pair_heatmap(study, 2, dim=5).data[0]
    assert figure.locator(".plot").evaluate("plot => plot.data[0].hovertext") == [
        list(row) for row in notebook.hovertext
    ]
    figure.locator("input").check()
    expect(figure.locator(".ytick")).to_have_count(len(NAMES))
    text = saved(page, figure.get_by_role("button", name="CSV"))
    expected = to_csv(db.tables.pairs(study).filter(function=2, dim=5).drop("function", "dim"))
    found, expected = (pl.read_csv(io.StringIO(each)).sort("a1", "a2") for each in (text, expected))
    assert_frame_equal(found, expected, check_exact=True)
    assert "'=1+1" in found["a1"] and FORMULA not in found["a1"]
    assert HOSTILE in ElementTree.fromstring(saved(page, figure.get_by_role("button", name="SVG"))).itertext()
    page.locator("#sources summary").click()
    assert "'=1+1" in saved(page, page.locator("#sources").get_by_role("button", name="CSV"))


@pytest.mark.parametrize(
    ("filters", "figures"),
    [
        ({"algorithms": FORMULA}, 8),
        ({"min_runs": 99}, 6),
        ({"functions": 2, "target": 100, "algorithms": "solver 1?"}, 19),
    ],
)
def test_small_and_empty_studies(visit, study, tmp_path, filters, figures):
    page = visit(db.write_report(db.load(study.store.home, dims=2, **filters), tmp_path))
    if page.locator(".explorer").count():
        page.locator(".explorer").scroll_into_view_if_needed()
        expect(page.locator(".curves .main-svg").first).to_be_visible()
    assert draw_all(page) == figures


def test_an_empty_store_reports_on_the_starter_data(visit, run, tmp_path):
    result = run("report", "--dim", 5, "--out", tmp_path / "page.html")
    assert "starter data" in result.err and "dynas-bounds fetch" in result.err
    page = visit(tmp_path / "page.html")
    expect(page.locator(".notice")).to_contain_text("dynas-bounds fetch")
    expect(page.locator("#command")).to_contain_text("dynas-bounds report --dim 5")
    expect(page.locator("#d5-bounds tbody tr")).to_have_count(24)
    expect(page.locator("#summary")).to_contain_text("real runs of the switching policy dynas")
    expect(page.locator("#d5-dynas figure").first).to_contain_text("lq-CMA-ES")
    expect(page.locator("#achieved")).to_contain_text("ship with dynas-bounds")
