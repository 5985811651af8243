"""Numbers in a table as spreadsheets write them, with either decimal mark and grouped thousands."""

from collections.abc import Sequence

import polars as pl

from dynas_bounds.data.errors import DynasError

_SPACES = r"[\s'’\u{a0}\u{202f}]"
_MISSING = ["", "na", "nan", "n/a", "#n/a", "null", "none", "-"]


def _tidy(column: pl.Series) -> pl.Series:
    text = column.str.to_lowercase().str.replace_all(_SPACES, "")
    return text.str.replace_many(["−", "∞", "infinity"], ["-", "inf", "inf"]).replace(_MISSING, None)


def _grouped(separator: str, mark: str) -> str:
    return rf"^\+?[1-9]\d{{0,2}}(\{separator}\d{{3}})+(\{mark}\d*)?$".replace("\\,", ",")


def decimal_mark(table: pl.DataFrame, columns: Sequence[str], separator: str) -> str:
    """The decimal mark that the values prove. A table whose values, like 1,234, fit both is refused."""
    values = pl.concat([table.select("line", value=name) for name in columns])
    commas = values["value"].str.contains(",", literal=True).any()
    if not commas and separator == ",":
        return "."
    values = values.unique("value", keep="first", maintain_order=True)
    values = values.with_columns(_tidy(values["value"])).filter(pl.col("value").str.contains("[.,]"))
    proof = {
        mark: values.filter(pl.col("value").str.contains(rf"\{mark}[^.,]*$".replace("\\,", ","))).filter(
            ~pl.col("value").str.contains(_grouped(mark, other))
        )
        for mark, other in (".,", ",.")
    }
    proved = [mark for mark, rows in proof.items() if len(rows)]
    if len(proved) == 2:
        (line, point), (other_line, comma) = proof["."].row(0), proof[","].row(0)
        raise DynasError(f"Line {line} has a decimal point ({point}), but line {other_line} a comma ({comma}).")
    if not proved and len(values):
        line, value = values.row(0)
        raise DynasError(
            f"Line {line}: {value} could have a decimal mark or a thousands separator. "
            "Save the table with commas between the columns and without thousands separators."
        )
    return proved[0] if proved else "."


def to_numbers(column: pl.Series, mark: str) -> pl.Series:
    """Floats: null where the cell is empty or says NA, and NaN where it holds no number."""
    if mark == "." and (plain := column.cast(pl.Float64, strict=False)).null_count() == column.null_count():
        return plain.fill_nan(None)
    text, separator = _tidy(column), "," if mark == "." else "."
    ungrouped = text.str.replace_all(separator, "", literal=True)
    text = ungrouped.zip_with(text.str.contains(_grouped(separator, mark)).fill_null(False), text)
    numbers = text.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.fill_null(float("nan")).zip_with(text.is_not_null(), numbers)
