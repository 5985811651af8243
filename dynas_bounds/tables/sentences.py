"""Rows of tables in words, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dynas_bounds.data.wording import count, dim_list, function_list
from dynas_bounds.tables.formats import readable


def sbs_names(table: pl.DataFrame) -> str:
    """Each SBS with the dimensions in which it is that."""
    solvers = table.drop_nulls("sbs").group_by("sbs", maintain_order=True).agg(pl.col("dim").unique().sort())
    return "; ".join(f"{name} in {dim_list(dims)}" for name, dims in solvers.rows())


def sbs_gaps(rows: pl.DataFrame) -> str:
    """Which functions a dimension's SBS leaves unsolved, and on which it has no data."""
    if rows["sbs"][0] is None:
        return "No algorithm is admissible on any function."
    unsolved, missing = (rows.filter(status=status)["function"].to_list() for status in ("unsolved", "no data"))
    gaps = [f"does not solve {function_list(unsolved)}"] * bool(unsolved)
    gaps += [f"has no data, or too few runs, on {function_list(missing)}"] * bool(missing)
    return f"{rows['sbs'][0]} {', and '.join(gaps)}." if gaps else ""


def kept_value(row: Mapping[str, Any]) -> str:
    proof = "No portfolio of that size keeps more" if row["method"] == "exact" else "The search was heuristic"
    return (
        f"The portfolio of {count(row['size'], 'algorithm')} keeps {row['dynamic']:.1%} of the dynamic value. {proof}."
    )


def best_triple(row: Mapping[str, Any]) -> str:
    solves = f"It solves {row['solved']} of the {count(row['cells'], 'solvable function')}"
    solves += f" and has a value of {row['value']:.2f}"
    if row["split"] is None:
        return f"No one switch that solves as many functions beats {row['a1']} alone. {solves}."
    return (
        f"The best single switch for all functions is {row['a1']} to {readable(row['split'])}, then {row['a2']}. "
        f"{solves}, against {row['value_alone']:.2f} without a switch."
    )
