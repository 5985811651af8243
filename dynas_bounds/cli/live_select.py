"""The commands `live select` and `live compare`."""

from typing import Annotated

import typer

from dynas_bounds.cli.live_switch import (
    Budget,
    File,
    Instances,
    Scheduler,
    Seed,
    Solvers,
    Workers,
    budget_settings,
)
from dynas_bounds.cli.options import Dims, Format, Functions, Home, Out
from dynas_bounds.cli.output import emit, note, progress


def select(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    selectors: Annotated[
        list[str] | None,
        typer.Option(
            "--selector",
            metavar="NAME",
            help="default, invariant, paper, paper-actual, sbs or oracle; repeat for more. Default: default.",
        ),
    ] = None,
    validations: Annotated[
        list[str] | None,
        typer.Option("--validation", metavar="GROUP", help="Leave out one instance or function. Default: both."),
    ] = None,
    portfolios: Annotated[
        list[str] | None,
        typer.Option("--portfolio", metavar="NAME", help="paper, no-bfgs or improved; repeat for more. Default: all."),
    ] = None,
    budgets: Annotated[
        list[int] | None,
        typer.Option(
            "--budget",
            metavar="N",
            help="Evaluations after the prefix; repeat for more. Default: 100, 200, 300, 500, 700 and 900.",
        ),
    ] = None,
    instances: Annotated[
        int | None, typer.Option("--instances", metavar="N", help="Use the first N instances. Default: 5.")
    ] = None,
    runs: Annotated[int | None, typer.Option("--runs", metavar="N", help="Runs an instance. Default: 10.")] = None,
    grid_search: Annotated[
        bool | None,
        typer.Option(
            "--grid-search/--no-grid-search",
            help="Tune the paper's forests on its grid. At full size that takes days of CPU time.",
        ),
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Choose each run's second solver from its CMA-ES prefix (by default in 5-D), and score the choices."""
    from dynas_bounds.live.executor import Executor
    from dynas_bounds.live.selection import experiment

    settings = experiment.SelectExperiment.load(
        file,
        dims=dims,
        functions=functions,
        selectors=selectors,
        validations=validations,
        portfolios=portfolios,
        budgets=budgets,
        instances=instances,
        runs=runs,
        grid_search=grid_search,
        seed=seed,
    )
    emit(experiment.select(settings, Executor(home, workers, scheduler, progress)), format, out)


def compare(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    quick: Annotated[bool, typer.Option("--quick", help="Three solvers and a few short runs: about a minute.")] = False,
    trigger: Annotated[
        str | None,
        typer.Option(
            "--trigger",
            metavar="NAME",
            help="The switch's: target (an oracle; the default), evaluations or stall.",
        ),
    ] = None,
    solvers: Solvers = None,
    instances: Instances = None,
    budget: Budget = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Put a real switch and the real selector beside the bounds (by default in 5-D), all as ERT."""
    from dynas_bounds.live.executor import Executor
    from dynas_bounds.live.selection import comparison, shares

    options: dict[str, object] = {
        "dims": dims,
        "functions": functions,
        "triggers": trigger,
        "solvers": solvers,
    }
    options |= {"instances": instances, "seed": seed, **budget_settings(budget)}
    given = {name: value for name, value in options.items() if value is not None}
    settings = comparison.CompareExperiment.load(file, **{**(comparison.QUICK if quick else {}), **given})
    table = comparison.compare(settings, Executor(home, workers, scheduler, progress), warn=note)
    emit(table, format, out)
    for sentence in shares.verdicts(table):
        note(sentence)
