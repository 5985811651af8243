"""The commands of `live`. A parameter that has the name of a setting overrides that setting."""

import shlex
import signal
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

from dynas_bounds.cli.live_options import (
    Budget,
    File,
    Instances,
    MaxEvaluations,
    MaxRuns,
    Portfolio,
    Problems,
    Replace,
    Scheduler,
    Seed,
    Solvers,
    SuiteToRun,
    Target,
    Workers,
    option,
)
from dynas_bounds.cli.options import Dims, Format, Functions, Home, Out, SuiteName
from dynas_bounds.cli.output import check_out, emit, note, progress
lazy from dynas_bounds import live
lazy from dynas_bounds.data.store import Store
lazy from dynas_bounds.data.study import Study
lazy from dynas_bounds.data.suite import suites_with_data
lazy from dynas_bounds.live.experiments.compare import quick_settings
lazy from dynas_bounds.live.experiments.settings import Experiment
lazy from dynas_bounds.live.show import final_erts, stored_results
lazy from dynas_bounds.reports.live_sentences import against_the_archive, shares, verdicts, wins


def _prepare[Kind: Experiment](kind: type[Kind], options: Mapping[str, Any]) -> tuple[Kind, live.Executor]:
    given = {name: value for name, value in options.items() if name in kind.model_fields and value is not None}
    if "budget" in given:
        given["budgets"] = {}  # The option also holds where the file gives a dimension its own budget.
    experiment = kind.load(options["file"], **given)
    reads = [options["file"], *experiment.files()]
    check_out(options["out"], options["format"], reads=reads, home=options["home"])
    # A batch system's signal then ends the command as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return experiment, live.Executor(options["home"], options["workers"], options["scheduler"], progress, note)


def _store(experiment: Experiment, executor: live.Executor) -> Store:
    return Store(executor.home, experiment.suite)


def _report_command(experiment: Experiment) -> str:
    suite = [] if experiment.suite == "bbob" else ["--suite", experiment.suite]
    return shlex.join(["dynas-bounds", "report", *suite, "--source", "live"])


def record(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    suite: SuiteToRun = None,
    problems: Problems = None,
    max_evaluations: MaxEvaluations = None,
    portfolio: Portfolio = None,
    solvers: Solvers = None,
    instances: Instances = None,
    first_instance: Annotated[int | None, option("--first-instance", "N", "The first instance. Default: 1.")] = None,
    budget: Budget = None,
    seed: Seed = None,
    name: Annotated[str | None, option("--name", "NAME", "Store a single solver's runs under this name.")] = None,
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Run each solver alone (by default on BBOB in 5-D), store the runs, and print their ERT at the final target."""
    experiment, executor = _prepare(live.RecordExperiment, locals())
    records, store = live.record_solvers(experiment, executor, name=name, replace=replace), _store(experiment, executor)
    study = Study.of(records, suite=store.suite(), problems=store.problems() if experiment.problems else None)
    emit(final_erts(study), format, out)
    if experiment.problems:
        note("\n".join([study.precision, f"The ERTs are to the precision {study.rules.target:g}."]))
    few = f" --min-runs {experiment.instances}" if experiment.instances < study.rules.min_runs else ""
    note(f"Stored with the source live. Next: {_report_command(experiment)}{few}")


def switch(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    suite: SuiteToRun = None,
    problems: Problems = None,
    max_evaluations: MaxEvaluations = None,
    triggers: Annotated[
        list[str] | None,
        option(
            "--trigger",
            "NAME",
            "target (an oracle), evaluations or stall; repeat for more. Default: all; with --problem, no oracle.",
        ),
    ] = None,
    a1: Annotated[str | None, option("--a1", "NAME", "Fix the first solver.")] = None,
    a2: Annotated[str | None, option("--a2", "NAME", "Fix the second solver.")] = None,
    split: Annotated[
        float | None, option("--split", "X", "Fix when to switch: a precision, or the --trigger's count or difference.")
    ] = None,
    on_stall: Annotated[
        str | None, option("--on-stall", "WHAT", "Fix what follows A2's stall: first, resume, random or best.")
    ] = None,
    search: Annotated[
        bool | None,
        typer.Option("--search/--no-search", help="Search by real runs (the default), or run the bound's own switch."),
    ] = None,
    effort: Annotated[int | None, option("--effort", "N", "Training evaluations a race. Default: 1000000.")] = None,
    portfolio: Portfolio = None,
    solvers: Solvers = None,
    instances: Instances = None,
    budget: Budget = None,
    max_runs: MaxRuns = None,
    target: Target = None,
    seed: Seed = None,
    record: Annotated[str | None, option("--record", "NAME", "Store the switches' fresh runs as an algorithm.")] = None,
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Really switch solvers (by default in 5-D), and score it against the best single solver, tuned alike."""
    experiment, executor = _prepare(live.SwitchExperiment, locals())
    table = live.switch(experiment, executor, record=record, replace=replace)
    emit(table, format, out)
    chosen_suite = _store(experiment, executor).suite()
    note("\n".join(wins(table) if chosen_suite.is_coco else verdicts(table, chosen_suite)))
    if experiment.problems:
        same_target = f" --target {experiment.target:g}" if experiment.target else ""
        note(f"Next: {_report_command(experiment)}{same_target}")
    else:
        note("`dynas-bounds report` shows this for each dimension that it has runs in; `live record` adds those.")


def select(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    suite: SuiteToRun = None,
    problems: Problems = None,
    max_evaluations: MaxEvaluations = None,
    selectors: Annotated[
        list[str] | None,
        option("--selector", "NAME", "default, invariant, paper, paper-actual, sbs or oracle; repeat for more."),
    ] = None,
    validations: Annotated[
        list[str] | None, option("--validation", "GROUP", "Leave out one instance or function. Default: both.")
    ] = None,
    portfolios: Annotated[
        list[str] | None,
        option("--portfolio", "NAME", "paper, no-bfgs or improved; repeat for more. Default: all, unless --solver."),
    ] = None,
    solvers: Solvers = None,
    budgets: Annotated[
        list[int] | None,
        option("--budget", "N", "Evaluations after the prefix; repeat for more. Default: six, from 100 to 900."),
    ] = None,
    instances: Annotated[int | None, option("--instances", "N", "Use the first N instances. Default: 5.")] = None,
    runs: Annotated[int | None, option("--runs", "N", "Runs an instance. Default: 10.")] = None,
    grid_search: Annotated[
        bool | None,
        typer.Option(
            "--grid-search/--no-grid-search",
            help="Tune the paper's forests on its grid. At full size that takes days of CPU time.",
        ),
    ] = None,
    target: Target = None,
    seed: Seed = None,
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Choose each run's second solver from its CMA-ES prefix (by default in 5-D), and score the choices."""
    emit(live.select(*_prepare(live.SelectExperiment, locals()), replace=replace), format, out)


def compare(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    suite: SuiteToRun = None,
    problems: Problems = None,
    max_evaluations: MaxEvaluations = None,
    quick: Annotated[bool, typer.Option("--quick", help="Three solvers and a few short runs: about a minute.")] = False,
    triggers: Annotated[
        str | None,
        option(
            "--trigger", "NAME", "The switch's: target (an oracle; the default), evaluations (with --problem) or stall."
        ),
    ] = None,
    solvers: Solvers = None,
    instances: Instances = None,
    budget: Budget = None,
    max_runs: MaxRuns = None,
    target: Target = None,
    seed: Seed = None,
    record: Annotated[
        str | None, option("--record", "NAME", "Store the selector's fresh runs as an algorithm.")
    ] = None,
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Put a real switch, the selector and dynas beside the bounds (by default in 5-D), all as ERT."""
    options = dict(locals())
    experiment, executor = _prepare(live.CompareExperiment, options)
    if quick:
        preset = quick_settings(experiment)
        options |= {name: value for name, value in preset.items() if options.get(name) is None}
        experiment, executor = _prepare(live.CompareExperiment, options)
    table = live.compare(experiment, executor, record=record, replace=replace)
    emit(table, format, out)
    chosen_suite = _store(experiment, executor).suite()
    note("\n".join([*shares(table, chosen_suite), *against_the_archive(table, chosen_suite)]))


def show(
    kind: Annotated[Literal["record", "switch", "select", "compare"], typer.Argument(help="The kind of experiment.")],
    dims: Dims = None,
    experiment: Annotated[str | None, option("--experiment", "ID", "Only this experiment.")] = None,
    suite: SuiteName = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Print stored results. It runs nothing."""
    check_out(out, format, home=home)
    table = stored_results(kind, dims=dims or (), experiment=experiment, home=home, suite=suite)
    if table.is_empty():
        others = suites_with_data(Store.choosing(home, suite).other_suites())
        note(f"The store holds no such results. `dynas-bounds live {kind}` makes them.{others}")
    emit(table, format, out)
