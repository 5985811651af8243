"""The commands that print what they compute from the store."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer
lazy import polars as pl

from dynas_bounds.cli.filters import Filters, with_filters
from dynas_bounds.cli.names import Names, latex_names
from dynas_bounds.cli.options import Format, Out
from dynas_bounds.cli.output import check_out, emit, note
from dynas_bounds.cli.tuning import (
    Against,
    ByGroup,
    Evaluations,
    EveryDecade,
    Most,
    Samples,
    Seed,
    Splits,
    SwitchCost,
    Vbs,
)
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.wording import series
lazy from dynas_bounds import tables
lazy from dynas_bounds.data.names import check_portfolio_suffix, write_portfolio
lazy from dynas_bounds.data.study import Study
lazy from dynas_bounds.tables import sentences
lazy from dynas_bounds.tables.noise import without_runs_note
lazy from dynas_bounds.tables.sentences import best_triple, kept_value

Kind = Literal[
    "bounds",
    "robustness",
    "ranking",
    "sbs",
    "improvement",
    "pairs",
    "alternatives",
    "switches",
    "shapley",
    "portfolios",
    "triple",
    "focus",
    "versus",
    "ecdf",
    "aocc",
    "budget",
    "scaling",
    "ert",
    "runs",
    "excluded",
]

_AT_A_GLANCE = [
    "function",
    "problem",
    "dim",
    "speedup",
    "vbs_static",
    "ert_static",
    "a1",
    "split",
    "a2",
    "ert_dyn",
    "flags",
]


def _remarks(kind: Kind, study: Study, result: pl.DataFrame) -> Iterator[str]:
    """What a reader should know beside the table. A streamed `result` is spent by now."""
    if kind in ("robustness", "switches"):
        yield without_runs_note(study)
    elif kind == "runs" and len(study.run_readers) < len(study.names):
        yield "Algorithms known only from an ERT table have no runs."
    elif kind == "bounds" and (empty := result["vbs_static"].null_count()):
        yield f"No algorithm is admissible in {empty} of {len(result)} cells; `table excluded` says why."
    elif kind == "ecdf":
        yield sentences.lacking_runs(study, "share or share_restarted")
    elif kind == "budget":
        yield sentences.lacking_runs(study, "precision at a budget")
    elif kind == "aocc":
        yield sentences.lacking_runs(study, "AOCC")
        if len(result) and (result["longest"] < result["budget"]).all():
            yield "Every run ends before the budget, and keeps its last precision. --evaluations sets another budget."
    elif kind == "scaling" and len(study.dims) == 1:
        yield f"There is only {study.dims[0]}-D, so no exponent can be fitted."
    elif kind in ("focus", "versus", "sbs"):
        for (dim,), rows in result.group_by("dim", maintain_order=True):
            if kind == "sbs":
                findings = [sentences.sbs_gaps(rows)]
            elif kind == "focus":
                findings = sentences.focus_findings(str(study.focus), rows)
            else:
                findings = sentences.versus_findings(str(study.focus), rows)
            yield from (f"{dim}-D: {text}" for text in findings if text)


@with_filters
def table(
    filters: Filters,
    kind: Annotated[Kind, typer.Argument(help="Which table.", case_sensitive=False)],
    format: Format = None,
    out: Out = None,
    names: Names = None,
    most: Most = 3,
    switch_cost: SwitchCost = 0,
    splits: Splits = 100,
    samples: Samples = 400,
    seed: Seed = 0,
    against: Against = None,
    every_decade: EveryDecade = False,
    evaluations: Evaluations = None,
    by_group: ByGroup = False,
    vbs: Vbs = False,
) -> None:
    """Print or save a table. Targets and splits are precisions, not logarithms."""
    if switch_cost and kind != "switches":
        raise UsageError("--switch-cost is for `table switches`. The other tables keep the paper's free switch.")
    for option, given, kinds in (
        ("--evaluations", evaluations is not None, ["budget", "aocc", "ecdf"]),
        ("--by-group", by_group, ["ecdf"]),
        ("--vbs", vbs, ["ecdf"]),
        ("--against", against is not None, ["versus"]),
        ("--every-decade", every_decade, ["versus"]),
    ):
        if given and kind not in kinds:
            raise UsageError(f"{option} is for {series(f'`table {each}`' for each in kinds)}.")
    check_out(out, format, reads=[filters.portfolio, names], home=filters.home)
    study = filters.load()
    short = latex_names(study, names, format, out)
    options: dict[str, dict[str, object]] = {
        "robustness": {"splits": splits, "seed": seed},
        "switches": {"most": most, "switch_cost": switch_cost, "splits": splits, "seed": seed},
        "focus": {"splits": splits, "seed": seed},
        "ranking": {"seed": seed},
        "shapley": {"samples": samples, "seed": seed},
        "versus": {"against": "vbs" if against is None else against, "every_decade": every_decade},
        "ecdf": {"evaluations": evaluations, "by_group": by_group, "vbs": vbs, "seed": seed},
        "aocc": {"budget": evaluations},
        "budget": {"evaluations": evaluations},
    }
    compute = getattr(tables, f"stream_{kind}", None) or getattr(tables, kind)
    result = compute(study, **options.get(kind, {}))
    glance = kind == "bounds" and format is None and out is None and sys.stdout.isatty()
    emit(result.select(name for name in _AT_A_GLANCE if name in result) if glance else result, format, out, short)
    if glance:
        note("--format text shows all columns.")
    for text in _remarks(kind, study, result):
        if text:
            note(text)


@with_filters
def portfolio(
    filters: Filters,
    size: Annotated[int, typer.Option(min=1, metavar="K", help="How many algorithms.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save them for --portfolio.")] = None,
    format: Format = None,
) -> None:
    """Find the K algorithms that keep most of the dynamic value, over all the dimensions chosen."""
    check_out(None, format)
    if out is not None:
        check_portfolio_suffix(out)
        check_out(out, reads=[filters.portfolio], home=filters.home)
    study = filters.load()
    curve = tables.portfolios(study, size=size, together=True)
    if curve.is_empty():
        raise DynasError("No algorithm is admissible in these cells; `table excluded` says why.")
    emit(curve, format, None)
    best = curve.row(-1, named=True)
    if best["size"] < size:
        note(f"Only {best['size']} algorithms can be used in these cells.")
    note(kept_value(best))
    for row in tables.triple(study).iter_rows(named=True):
        note(f"{row['dim']}-D: {best_triple(row)}")
    if out is not None:
        write_portfolio(best["members"], out, comment=kept_value(best))
        note(f"Wrote {out}")
