"""Rows of tables in words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dynas_bounds.data.study import Study
from dynas_bounds.data.suite import Suite
from dynas_bounds.data.wording import count, dim_list, function_list, series
from dynas_bounds.tables.formats import readable

ROLE_WORDS = {"static": "alone", "starter": "as starter", "finisher": "as finisher"}


def functions_of(rows: pl.DataFrame) -> str:
    """The functions of some rows: by name where the table has a `problem` column, and else by id."""
    if "problem" in rows.columns:
        return series(rows.sort("function")["problem"].unique(maintain_order=True))
    return function_list(rows["function"].unique())


def sbs_names(table: pl.DataFrame) -> str:
    """Each SBS with the dimensions in which it is that."""
    solvers = table.drop_nulls("sbs").group_by("sbs", maintain_order=True).agg(pl.col("dim").unique().sort())
    return "; ".join(f"{name} in {dim_list(dims)}" for name, dims in solvers.rows())


def sbs_gaps(rows: pl.DataFrame) -> str:
    """Which functions a dimension's SBS leaves unsolved, and on which it has no data."""
    if rows["sbs"][0] is None:
        return "No algorithm is admissible on any function."
    gaps = [
        f"{words} {functions}"
        for status, words in (("unsolved", "does not solve"), ("no data", "has no data, or too few runs, on"))
        if (functions := functions_of(rows.filter(status=status)))
    ]
    return f"{rows['sbs'][0]} {', and '.join(gaps)}." if gaps else ""


def _functions_by_reason(rows: pl.DataFrame) -> list[tuple[str, str]]:
    groups = rows.drop_nulls("reason").group_by("reason", maintain_order=True)
    return [(functions_of(own), str(reason)) for (reason,), own in groups]


def held_out_units(suite: Suite) -> str:
    """What a division divides."""
    return "instances (or runs, where there is only one)" if not suite.is_coco else "instances"


def held_out_gaps(rows: pl.DataFrame) -> list[str]:
    """Where one dimension's rows have no held-out value, and why."""
    return [f"No held-out value on {functions}: {reason}." for functions, reason in _functions_by_reason(rows)]


def focus_findings(name: str, rows: pl.DataFrame) -> list[str]:
    """What one dimension's rows of the focus table say. Only a clear gain counts as an improvement."""
    clear, tested = rows.filter("clear"), rows.drop_nulls("held_out")
    found = [
        f"{words} on {functions}"
        for role, words in ROLE_WORDS.items()
        if (functions := functions_of(clear.filter(role=role)))
    ]
    sentences = []
    if found:
        sentences.append(f"{name} clearly improves the bound of the others {'; '.join(found)}.")
    elif len(tested):
        sentences.append(f"{name} has no clear gain over the bounds of the others.")
    if unclear := functions_of(tested.filter(pl.col("gain") > 1).join(clear, on="function", how="anti")):
        sentences.append(f"On {unclear} its cost is below their bound, but noise could explain that.")
    inadmissible = rows.filter(pl.col("gain").is_null(), role="static")
    sentences += [f"On {functions}, {name} is {reason}." for functions, reason in _functions_by_reason(inadmissible)]
    return sentences + held_out_gaps(rows.drop_nulls("gain"))


def versus_findings(name: str, rows: pl.DataFrame) -> list[str]:
    """What one dimension's rows of the versus table say."""
    found = [
        f"significantly {verdict} on {functions}"
        for verdict in ("better", "worse")
        if (functions := functions_of(rows.filter(verdict=verdict)))
    ]
    sentences = []
    if found:
        sentences.append(f"{name} is {', and '.join(found)}.")
    elif rows["p"].count():
        sentences.append("No difference is significant.")
    untested = _functions_by_reason(rows.filter(pl.col("p").is_null()))
    return sentences + [f"No test on {functions}: {reason}." for functions, reason in untested]


def lacking_runs(study: Study, measures: str) -> str:
    """That the algorithms known only from an ERT table lack these measures, or nothing if all have runs."""
    missing = len(study.names) - len(study.run_readers)
    if not missing:
        return ""
    return f"There is no {measures} for {count(missing, 'algorithm')} known only from an ERT table, which has no runs."


def kept_value(row: Mapping[str, Any]) -> str:
    proof = "No portfolio of that size keeps more" if row["method"] == "exact" else "The search was heuristic"
    return (
        f"The portfolio of {count(row['size'], 'algorithm')} keeps {row['dynamic']:.1%} of the dynamic value. {proof}."
    )


def best_triple(row: Mapping[str, Any]) -> str:
    solves = f"It solves {row['solved']} of the {count(row['cells'], 'solvable function')}"
    solves += f" and has a value of {row['value']:.2f}"
    if row["cells"] == 1:
        if row["split"] is None:
            return f"No switch beats {row['a1']} alone."
        return f"The best single switch is {row['a1']} to {readable(row['split'])}, then {row['a2']}."
    if row["split"] is None:
        return f"No one switch that solves as many functions beats {row['a1']} alone. {solves}."
    return (
        f"The best single switch for all functions is {row['a1']} to {readable(row['split'])}, then {row['a2']}. "
        f"{solves}, against {row['value_alone']:.2f} without a switch."
    )
