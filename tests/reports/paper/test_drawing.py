"""The renderer draws what plotly's JSON means, and tells of what it does not draw."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from matplotlib import rc_context

from dynas_bounds.data import helpers
from dynas_bounds.reports.charts.scores import leading_scores
from dynas_bounds.reports.paper.drawing.figure import draw, print_style, to_matplotlib
from dynas_bounds.reports.paper.drawing.many import draw_all
from dynas_bounds.reports.paper.drawing.spec import NotDrawnWarning
from dynas_bounds.reports.parts import Chart
from dynas_bounds.tables.short_names import renamer

pytestmark = pytest.mark.filterwarnings("error")
LINE = {"type": "scatter", "mode": "lines", "x": [1, 2, 3], "y": [1, 10, 100]}
BAR = {"type": "bar", "x": ["a", "b"], "y": [1, 2]}
TILES = {"type": "heatmap", "z": [[0, None], [2, 4]], "colorscale": [[0, "white"], [1, "black"]]}


@pytest.fixture(autouse=True)
def style():
    with print_style():
        yield


def figure(*traces, **layout):
    return to_matplotlib(Chart("Title", "", list(traces), layout, pl.DataFrame()))


def extents(collection):
    return [path.get_extents().extents.round(6).tolist() for path in collection.get_paths()]


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize(
    ("trace", "layout", "words"),
    [
        ({"type": "violin", "y": [1]}, {}, "violin"),
        (LINE | {"stackgroup": "a"}, {}, "scatter.stackgroup"),
        (LINE | {"line": {"shape": "spline"}}, {}, "spline"),
        (LINE | {"mode": "markers", "marker": {"symbol": "bowtie"}}, {}, "bowtie"),
        (LINE | {"mode": "markers", "marker": {"color": [1, 2, 3]}}, {}, "marker.color"),
        (LINE | {"error_y": {"type": "percent", "value": 5}}, {}, "percent"),
        (LINE | {"mode": "text", "texttemplate": "%{customdata}"}, {}, "texttemplate"),
        (LINE, {"xaxis": {"type": "date"}}, "date"),
        (LINE, {"yaxis": {"tickformat": ".2s"}}, "tickformat"),
        (LINE, {"shapes": [{"type": "circle", "x0": 1, "x1": 2, "y0": 1, "y1": 2}]}, "circle"),
        (BAR, {"barnorm": "percent"}, "layout.barnorm"),
        (BAR, {"xaxis": {"categoryorder": "total descending"}}, "categoryorder"),
        (TILES | {"transpose": True}, {}, "heatmap.transpose"),
        (TILES | {"colorscale": "Viridis"}, {}, "Viridis"),
        ({"type": "box", "x": [1, 1], "y": [1, 2]}, {}, "box.type"),
    ],
)
def test_nothing_with_a_meaning_is_ignored(trace, layout, words):
    with pytest.warns(NotDrawnWarning, match=words):
        figure(trace, **layout)


def test_another_process_gives_the_same_drawing_and_its_warning(monkeypatch):
    monkeypatch.setattr(helpers, "cores", lambda: 2)
    chart = Chart("Title", "", [LINE | {"stackgroup": "a"}], {}, pl.DataFrame())
    rename = renamer({"DE_posik": "DE"})
    with pytest.warns(NotDrawnWarning):
        here = draw(chart, rename)
    with helpers.helpers(draw_all.__module__) as others:
        others.idle.put(others.idle.get(timeout=60))
        monkeypatch.setattr("dynas_bounds.reports.paper.drawing.many.draw", lambda *_: pytest.fail("Drawn here."))
        with pytest.warns(NotDrawnWarning, match="stackgroup"):
            assert draw_all([chart], rename, lambda done, total: None) == [here]


def test_an_axis_title_keeps_its_lines():
    (axes,) = figure(LINE, xaxis={"title": {"text": "f18 Ill-conditioned<br>Schaffers F7"}}).axes
    assert axes.get_xlabel() == "f18 Ill-conditioned\nSchaffers F7"


def test_steps_dashes_and_a_reversed_logarithmic_range():
    (axes,) = figure(LINE | {"line": {"shape": "hv", "dash": "dot"}}, yaxis={"type": "log", "range": [3, -1]}).axes
    assert axes.lines[0].get_path().vertices.tolist() == [[1, 1], [2, 1], [2, 10], [3, 10], [3, 100]]
    assert axes.lines[0].is_dashed() and axes.get_yscale() == "log" and axes.get_ylim() == (1000, 0.1)


def test_a_band_lies_between_two_traces():
    (axes,) = figure(LINE, LINE | {"y": [2, 20, 200], "fill": "tonexty", "fillcolor": "rgba(255,0,0,0.2)"}).axes
    band = axes.patches[0]
    assert [band.get_path().contains_point((2, y)) for y in (9, 15, 21)] == [False, True, False]
    assert band.get_facecolor() == (1, 0, 0, 0.2)


def test_error_bars_may_be_lopsided_or_miss_their_point():
    (axes,) = figure(LINE | {"error_y": {"array": [1, 5, 9], "arrayminus": [0, 2, -3]}}).axes
    assert [own[:, 1].tolist() for own in axes.collections[0].get_segments()] == [[1, 2], [8, 15], [103, 109]]


@pytest.mark.parametrize(
    ("mode", "second"),
    [("stack", [0.6, 2, 1.4, 4]), ("group", [1, 0, 1.4, 2]), ("overlay", [0.6, 0, 1.4, 2])],
)
def test_bars(mode, second):
    (axes,) = figure(BAR, BAR, barmode=mode).axes
    assert extents(axes.collections[1])[1] == second and labels(axes.xaxis) == ["a", "b"]


def test_tiles_have_their_place_colour_text_and_key():
    (axes,) = figure(TILES | {"texttemplate": "%{z:.1f}", "zmin": 0, "zmax": 2}).axes
    assert extents(axes.collections[0]) == [[-0.5, -0.5, 0.5, 0.5], [-0.5, 0.5, 0.5, 1.5], [0.5, 0.5, 1.5, 1.5]]
    assert axes.collections[0].get_facecolor()[:, 0].tolist() == [1, 0, 0]
    assert [(text.get_text(), text.get_color()) for text in axes.texts[:2]] == [("0.0", "black"), ("2.0", "white")]
    assert axes.child_axes[0].get_ylim() == (0, 2)


def test_domains_become_panels_that_share_an_axis():
    layout = {"xaxis": {"anchor": "y2"}, "yaxis": {"domain": [0.4, 1]}, "yaxis2": {"domain": [0, 0.3]}}
    upper, lower = figure(LINE, LINE | {"yaxis": "y2", "x": [5, 6, 7]}, **layout).axes
    assert upper.get_position().y0 > lower.get_position().y1
    assert upper.get_position().height == pytest.approx(2 * lower.get_position().height)
    assert upper.get_xlim() == lower.get_xlim() and not labels(upper.xaxis) and labels(lower.xaxis)


def test_on_a_logarithmic_axis_a_shape_gives_the_value_and_an_annotation_its_logarithm():
    shape = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 2, "y1": 2}
    note = {"x": 1, "y": 2, "text": "here", "showarrow": False}
    (axes,) = figure(LINE, yaxis={"type": "log"}, shapes=[shape], annotations=[note]).axes
    assert list(axes.lines[-1].get_ydata()) == [2, 2] and axes.texts[0].xy == (1, 100)


def test_the_key_has_every_name_as_text():
    drawn = figure(LINE | {"name": "_a"}, LINE | {"name": "&#36;x^&#36;"}, LINE | {"name": "b", "showlegend": False})
    assert [text.get_text() for text in drawn.legends[0].get_texts()] == ["_a", r"\$x^\$"]


@pytest.mark.parametrize("side", ["top", "bottom"])
@pytest.mark.parametrize(("count", "rows", "letters"), [(3, 3, 50), (5, 1, 16), (40, 40, 50), (300, 2, 50)])
def test_long_labels_stay_apart_and_inside(count, rows, letters, side):
    names = [f"{index} a problem with a name that goes on and on"[:letters] for index in range(count)]
    tiles = TILES | {"z": np.ones((rows, count)).tolist(), "x": names, "y": names[:rows]}
    drawn = figure(tiles, xaxis={"side": side})
    box = drawn.get_tightbbox()
    assert min(box.x0, box.y0, drawn.get_figwidth() - box.x1, drawn.get_figheight() - box.y1) > -0.01
    for axis in (drawn.axes[0].xaxis, drawn.axes[0].yaxis):
        upright = [each.get_window_extent().padded(-1) for each in axis.get_ticklabels() if each.get_rotation() != 45]
        assert labels(axis) and not any(a.overlaps(b) for a, b in combinations(upright, 2))


def test_the_printed_scores_stand_clear_of_their_dots():
    names = ["SHADE-LM-POP4-to-10-and-more", "B"]
    ranking = pl.DataFrame({"algorithm": names, "score": [4.09, 18.04], "low": None, "high": None, "rank": [1, 2]})
    drawn = to_matplotlib(leading_scores(ranking, None))
    drawn.draw_without_rendering()
    (axes,) = drawn.axes
    last_dot = axes.transData.transform((18.04, 1))[0]
    assert len(axes.texts) == 2
    assert min(text.get_window_extent().x0 for text in axes.texts) > last_dot + 3 * drawn.dpi / 72


def test_the_same_chart_gives_the_same_vector_files_whatever_the_users_settings():
    chart = Chart("Title", "", [TILES], {}, pl.DataFrame())
    first = draw(chart)
    with rc_context({"text.usetex": True, "font.size": 30, "pdf.fonttype": 3, "savefig.bbox": "tight"}):
        assert draw(chart) == first
    assert b"<image" not in first.svg and b"/Subtype /Image" not in first.pdf and b"/Type3" not in first.pdf
