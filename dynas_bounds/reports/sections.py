"""The sections that show one dimension in detail."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl

from dynas_bounds import tables
from dynas_bounds.bounds.flags import FLAG_WORDS
from dynas_bounds.data.suite import Suite
from dynas_bounds.data.threads import cores
from dynas_bounds.data.wording import count
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.anytime import anytime_section
from dynas_bounds.reports.charts import algorithms, cell, contribution, noise
from dynas_bounds.reports.parts import CellView, Chart, Explorer, Section, Table
from dynas_bounds.reports.style import pretty, ratio
from dynas_bounds.tables.frames import Row
from dynas_bounds.tables.sentences import best_triple, functions_of, held_out_gaps

_NAMED_ALTERNATIVES = 12


def function_table(title: str, caption: str, table: pl.DataFrame, headings: dict[str, str]) -> Table:
    """A folded table whose rows start with their function: its name if the table has one, and else its id."""
    if "problem" not in table.columns:
        return Table(title, caption, table, {"function": "f"} | headings, folded=True)
    shown = table.rename({"problem": "name"})
    return Table(title, caption, shown, {"name": "Problem"} | headings, folded=True, csv=table)


def with_held_out(analysis: Analysis, *, paper_only: bool) -> pl.DataFrame:
    columns = ["held_out", "low", "high"]
    if paper_only:
        return analysis.bounds.with_columns(pl.lit(None, pl.Float64).alias(name) for name in columns)
    return analysis.bounds.hstack(analysis.robustness.select(columns))


def _mostly_undefined(table: pl.DataFrame) -> pl.DataFrame:
    """The rows of the robustness table whose held-out value is 1 only because there was no success to score."""
    return table.filter(pl.col("undefined") > 0.5)


def _alternatives(row: Row) -> tuple[str, str]:
    """A count of the alternatives within 5%, and their names."""
    counts, lines = [], []
    for column, noun in (("starters", "starter"), ("finishers", "finisher"), ("splits", "split point")):
        if others := row[column]:
            words = [pretty(each) if column == "splits" else each for each in others[:_NAMED_ALTERNATIVES]]
            more = f", and {len(others) - len(words)} more" * (len(others) > len(words))
            counts.append(count(len(others), noun))
            lines.append(f"{noun.capitalize()}s: {', '.join(words)}{more}")
    return ", ".join(counts), "\n".join(lines)


def _small_print(row: Row, runs: dict[str, int], suite: Suite) -> Row:
    def evidence(name: str, what: str, value: str, successes: str) -> str:
        known = "" if row[successes] is None else f" · {row[successes]}/{runs[row[name]]}"
        return f"{what} {pretty(row[value])}{known}"

    about: Row = {"name": suite.functions[row["function"]], "group": None}
    if len(suite.groups) > 1:
        about["group"] = suite.group_of(row["function"])
    if row["speedup"] is None:
        return about | {"vbs_static": "no admissible algorithm"}
    near, near_names = _alternatives(row)
    about |= {
        "static_note": evidence("vbs_static", "ERT", "ert_static", "successes_static"),
        "warnings": "\n".join(FLAG_WORDS[flag] for flag in row["flags"].split()),
        "near": near,
        "near_names": near_names,
        "interval": "" if row["low"] is None else f"{ratio(row['low'])}–{ratio(row['high'])}",
    }
    if row["split"] is None:
        return about | {"a1": "no switch", "a2": None}
    return about | {
        "a1_note": evidence("a1", "ERT", "ert_a1", "successes_a1"),
        "a2_note": evidence("a2", "adds", "remaining_a2", "successes_a2"),
    }


def bounds_section(analysis: Analysis, bounds: pl.DataFrame) -> Section:
    alternatives = tables.alternatives(analysis.study).drop("problem", strict=False)
    table = bounds.join(alternatives, on=["function", "dim"], how="left", maintain_order="left")
    rows = [
        row | _small_print(row, dict(zip(each.names, each.runs.tolist(), strict=True)), each.suite)
        for row, each in zip(table.iter_rows(named=True), analysis.study.cells(), strict=True)
    ]
    notes = [
        "name",
        "group",
        "static_note",
        "a1_note",
        "a2_note",
        "warnings",
        "near",
        "near_names",
        "interval",
    ]
    data = pl.DataFrame(rows, schema=dict(bounds.schema) | dict.fromkeys(notes, pl.String()))
    if data["held_out"].count():
        undefined = pl.col("function").is_in(_mostly_undefined(analysis.robustness)["function"].to_list())
        data = data.with_columns(interval=pl.when(undefined).then(pl.lit("too few hits")).otherwise("interval"))
    headings = {
        **({"name": "Problem"} if not analysis.study.suite.is_coco else {"function": "f", "name": "Function"}),
        "speedup": "Speed-up",
        **({"held_out": "Held out"} if data["held_out"].count() else {}),
        "guarded": "Guarded",
        "warnings": "Flags",
        "vbs_static": "Best alone",
        "a1": "Starter A1",
        "split": "Switch at",
        "a2": "Finisher A2",
        "ert_dyn": "T",
        "algorithms": "Algs",
        "near": "Others within 5%",
    }
    caption = (
        "Under a name stand its cost and, where known, its successes of all runs. T is the starter's ERT to the "
        "switch plus what the finisher adds; Algs counts the admissible algorithms. The guarded speed-up "
        "takes only finishers within twice the best ERT on their own. Click a heading to sort, or a function to see it."
    )
    below = {
        "name": "group",
        "vbs_static": "static_note",
        "a1": "a1_note",
        "a2": "a2_note",
        "held_out": "interval",
    }
    shown = Table(
        "The best switch on each function",
        caption,
        data,
        headings,
        below=below,
        unfolds={"near": "near_names"},
        csv=table,
    )
    return Section("bounds", "The bounds", [shown], analysis.dim)


def _story(row: Row, suite: Suite) -> str:
    title = suite.title(row["function"], row["dim"])
    if row["speedup"] is None:
        return f"{title}: no algorithm is admissible."
    text = f"{title}: the best algorithm alone is {row['vbs_static']}, with an ERT of {pretty(row['ert_static'])}. "
    if row["split"] is None:
        return text + "No switch beats it."
    held = "" if row["held_out"] is None else f" (held out: {ratio(row['held_out'])})"
    warnings = "".join(f" Flag: {FLAG_WORDS[flag]}." for flag in row["flags"].split())
    return text + (
        f"Running {row['a1']} to {pretty(row['split'])} and then {row['a2']} would take {pretty(row['ert_dyn'])}, "
        f"a speed-up of {row['speedup']:.2f}{held}.{warnings}"
    )


def function_section(analysis: Analysis, bounds: pl.DataFrame) -> Section:
    views = [
        CellView(
            each.function,
            _story(row, analysis.study.suite),
            cell.curves(each),
            cell.empty_pairs(each),
            cell.pair_terms(each),
        )
        if row["algorithms"]
        else CellView(each.function, _story(row, analysis.study.suite))
        for row, each in zip(bounds.iter_rows(named=True), analysis.study.cells(), strict=True)
    ]
    first = bounds.sort(pl.col("flags") == "", "speedup", descending=True, nulls_last=True)["function"][0]
    return Section("function", "One function", [Explorer(views, first)], analysis.dim)


def algorithm_section(analysis: Analysis) -> Section:
    charts = [algorithms.ert_distribution(analysis)]
    if len(analysis.study.names) > 1:
        charts += [algorithms.improvement(analysis, "i1"), algorithms.improvement(analysis, "i2")]
        charts.append(algorithms.pairwise_gains(analysis))
    return Section("algorithms", "Starters and finishers", charts, analysis.dim)


def _among_those_with_runs(table: pl.DataFrame) -> Table:
    headings = {"with_runs": "Algs", "speedup_with_runs": "Their speed-up"}
    headings |= {"held_out_with_runs": "Held out"}
    caption = "These figures describe other algorithms than those of the bounds above."
    title = "Among only the algorithms whose runs can be divided"
    return function_table(title, caption, table.select("dim", "function", *headings, "^problem$"), headings)


def noise_section(analysis: Analysis) -> Section:
    table = analysis.robustness.drop_nulls("speedup")
    parts: list[str | Chart | Table] = [*held_out_gaps(table)]
    if undefined := functions_of(_mostly_undefined(table)):
        parts.append(
            f"On {undefined}, most divisions have no success to score on either side, which counts as 1. "
            "So the held-out value tells nothing there: that takes more runs, or an easier --target."
        )
    if table["held_out"].count():
        headings = {"speedup": "Speed-up", "held_out": "Held out", "low": "Low", "high": "High"}
        headings |= {"won": "Won", "lost": "Lost", "undefined": "Undefined", "stability": "Same pair"}
        caption = (
            "The shares of divisions in which the switch won, lost, or neither side had a success to score; in the "
            "rest it tied. The last column is how often a division chose the pair that wins on all runs."
        )
        parts += [noise.held_out(analysis), function_table("Held-out values", caption, table, headings)]
    if len(partly := table.filter(pl.col("held_out").is_null()).drop_nulls("held_out_with_runs")):
        parts.append(_among_those_with_runs(partly))
    return Section("noise", "How much is noise", parts, analysis.dim)


def switches_section(analysis: Analysis) -> Section:
    headings = {"switches": "Switches", "schedule": "Schedule", "ert": "Cost"}
    headings |= {"speedup": "Speed-up", "held_out": "Held out"}
    table = function_table("Every schedule", "", analysis.switches.drop("members", "splits"), headings)
    parts = [noise.switch_gains(analysis), noise.schedules(analysis, analysis.most)]
    return Section("switches", "More switches", [*parts, table], analysis.dim)


def portfolio_section(analysis: Analysis) -> Section:
    headings = {"size": "Size", "dynamic": "Dynamic value", "static": "Static value", "method": "Search"}
    parts: list[str | Chart | Table] = [
        best_triple(analysis.triple.row(0, named=True)),
        contribution.shapley(analysis),
        contribution.portfolio_curve(analysis),
        Table("The portfolios", "", analysis.portfolios, headings | {"members": "Algorithms"}, folded=True),
    ]
    return Section("portfolio", "Which algorithms matter", parts, analysis.dim)


def detail_sections(analysis: Analysis, bounds: pl.DataFrame, *, paper_only: bool) -> list[Section]:
    makers: list[Callable[[Analysis], Section]] = [partial(bounds_section, bounds=bounds)]
    if len(analysis.solved):
        makers += [partial(function_section, bounds=bounds), algorithm_section]
        if not paper_only:
            makers += [noise_section, switches_section, portfolio_section]
    # These need no admissible algorithm and no second one, so they are there even where no bound is.
    if not paper_only or len(analysis.study.names) == 1:
        makers.append(anytime_section)
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(lambda make: make(analysis), makers))
