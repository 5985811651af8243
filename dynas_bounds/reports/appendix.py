"""The end of the page: what was left out, where the data came from, and the terms."""

from collections.abc import Iterable

from dynas_bounds.data.inventory import describe_algorithms
from dynas_bounds.data.study import Study
from dynas_bounds.data.wording import count, dim_list, function_list, series
from dynas_bounds.reports.parts import Section, Table
from dynas_bounds.reports.standings import SCORE
from dynas_bounds.reports.style import pretty
from dynas_bounds.tables.data import damaged, inadmissible
from dynas_bounds.tables.frames import expected_functions, frame
from dynas_bounds.tables.sentences import held_out_units

SHOWN_PROBLEMS = 500


def left_out(study: Study) -> Section:
    problems, unfit = damaged(study), inadmissible(study)
    named, expected = not study.suite.is_coco, {dim: set(expected_functions(study, dim)) for dim in study.dims}

    def listed(functions: Iterable[int]) -> str:
        return series(map(study.suite.label, sorted(functions))) if named else function_list(functions)

    without_data = [
        {"algorithm": algorithm.name, "dim": dim, "reason": "no data", "functions": listed(missing)}
        for algorithm in study.algorithms
        for dim in study.dims
        if (missing := expected[dim] - set(algorithm.data.function[algorithm.data.dim == dim].tolist()))
    ]
    grouped = unfit.group_by("algorithm", "dim", "reason", maintain_order=True).agg("function")
    rows = [row | {"functions": listed(row["function"])} for row in grouped.iter_rows(named=True)]
    reasons = frame(rows + without_data, "algorithm dim reason functions").sort("algorithm", "dim", maintain_order=True)
    headings = {"algorithm": "Algorithm", "dim": "Dimension", "functions": "Functions", "reason": "Reason"}
    parts: list[str | Table] = [
        f"In {dim_list(study.dims)}, an algorithm with data is not admissible in "
        f"{count(len(unfit), 'case')}. Reading the data met {count(len(problems), 'fault')}. "
        "`dynas-bounds table excluded` lists each."
    ]
    if len(reasons):
        parts.append(Table("Not admissible, or without data", "", reasons, headings, folded=True))
    if len(problems):
        caption = f"The first {SHOWN_PROBLEMS}; the CSV file has all." * (len(problems) > SHOWN_PROBLEMS)
        headings = {"algorithm": "Algorithm", "reason": "Fault"}
        parts.append(
            Table(
                "Damaged parts of the data",
                caption,
                problems.head(SHOWN_PROBLEMS),
                headings,
                folded=True,
                csv=problems,
            )
        )
    return Section("left-out", "What was left out", parts)


def sources(study: Study) -> Section:
    table = describe_algorithms((algorithm, algorithm.name in study.run_readers) for algorithm in study.algorithms)
    headings = {
        "algorithm": "Algorithm",
        "source": "Source",
        "year": "Year",
        "data": "Data",
        "dims": "Dimensions",
    }
    caption = "The hash under a file is its SHA-256. A folder or a live record has none."
    shown = Table(
        "The data",
        caption,
        table,
        headings | {"origin": "File"},
        folded=len(table) > 12,
        below={"origin": "sha256"},
    )
    credit = "Archive entries are the work of their authors, published in the COCO data archive."
    return Section("sources", "Sources", [credit, shown] if "archive" in table["source"] else [shown])


def definitions(study: Study) -> dict[str, str]:
    rules = study.rules
    origin = " Starts at the origin: on f19, where the origin is nearly optimal." if study.suite.name == "bbob" else ""
    return {
        "Precision": study.precision,
        "ERT": "Expected running time: the evaluations that all runs spent on a target, over how many reached it.",
        "Admissible": f"At least {count(rules.min_runs, 'run')} in a cell (a function in a dimension), of which "
        f"{rules.min_successes} or more reached the final target φ = {pretty(rules.target)}.",
        "SBS": "Single best solver: among those admissible on the most functions, the lowest sum of ranks by ERT.",
        "VBS_static": "The admissible algorithm with the lowest ERT in a cell.",
        "T": "ERT(A1, τ) + ERT(A2, φ) − ERT(A2, τ): the cost of starting with A1 and switching to A2 at the "
        "precision τ, if the switch were free and A2 could carry on as if it had got there itself.",
        "VBS_dyn": "The triple (A1, A2, τ) with the lowest T. The speed-up is the ERT of VBS_static over that T.",
        "I1, I2": "The lowest T with an algorithm as A1, or as A2, over the T of VBS_dyn.",
        "Guarded": "The speed-up when A2 alone must be within twice the ERT of VBS_static.",
        "Held out": "The median speed-up when both the algorithm and the triple are chosen on two thirds of the "
        f"{held_out_units(study.suite)} and scored on the rest. It is 0 where the triple mostly has no success among "
        "those.",
        "Clear": "Of a gain: on instances that played no part in the choice, its 95% interval lies above 1, after "
        "correction for the number of cells looked at.",
        "Flags": "Three successes at most: the ERT of A1 or A2 rests on that few. Finisher nearly free: A2 is "
        f"charged under 1% of its own ERT. Starts at the target: A1 has τ at its first evaluation.{origin}",
        "Value": "Of a portfolio: the mean over functions of the whole set's best cost over the portfolio's best "
        "cost. The cost is ERT for the static value and T for the dynamic one.",
        "ECDF": "The share of (run, target) pairs that are hit within a budget, as a mean over functions. The targets "
        "are five a decade, from 100 down to φ.",
        "AOCC": "Area over the convergence curve: the mean over a budget's evaluations of 1 − (log10 p + 8) / 10, "
        "where p is the best precision so far, kept between 1e-8 and 100.",
        "Score": SCORE,
    }
