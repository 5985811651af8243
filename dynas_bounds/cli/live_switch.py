"""The commands `live record` and `live switch`."""

from pathlib import Path
from typing import Annotated

import typer

from dynas_bounds.cli.options import Dims, Format, Functions, Home, Out
from dynas_bounds.cli.output import emit, note, progress

File = Annotated[
    Path | None,
    typer.Argument(metavar="[EXPERIMENT]", help="A TOML experiment file. Options override its settings."),
]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="The results depend on it alone. Default: 1.")]
Workers = Annotated[int | None, typer.Option("--workers", metavar="N", help="Processes. Default: all cores.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:PORT."),
]
Portfolio = Annotated[str | None, typer.Option("--portfolio", metavar="NAME", help="improved (the default) or paper.")]
Solvers = Annotated[
    list[str] | None,
    typer.Option("--solver", metavar="NAME", help="A solver of the portfolio; repeat for more. Default: all."),
]
Instances = Annotated[
    int | None, typer.Option("--instances", metavar="N", help="Record on the first N instances. Default: 15.")
]
Budget = Annotated[
    int | None, typer.Option("--budget", metavar="N", help="A run has N × D evaluations. Default: 10000.")
]


def budget_settings(budget: int | None) -> dict[str, object]:
    """The option holds in every dimension, also in those for which the file has a budget of its own."""
    return {} if budget is None else {"budget": budget, "budgets": {}}


def record(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    portfolio: Portfolio = None,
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
    """Run each solver alone on BBOB (by default in 5-D), store the runs, and print their ERT at 1e-8."""
    from dynas_bounds.live.executor import Executor
    from dynas_bounds.live.record import RecordExperiment, final_erts, record_solvers

    experiment = RecordExperiment.load(
        file,
        dims=dims,
        functions=functions,
        portfolio=portfolio,
        solvers=solvers,
        instances=instances,
        seed=seed,
        **budget_settings(budget),
    )
    records = record_solvers(experiment, Executor(home, workers, scheduler, progress), warn=note)
    emit(final_erts(records), format, out)
    few = f" --min-runs {experiment.instances}" if experiment.instances < 15 else ""
    note(f"Stored with the source live. Next: dynas-bounds report --source live{few}")


def switch(
    file: File = None,
    dims: Dims = None,
    functions: Functions = None,
    triggers: Annotated[
        list[str] | None,
        typer.Option(
            "--trigger",
            metavar="NAME",
            help="target (an oracle), evaluations or stall; repeat for more. Default: all.",
        ),
    ] = None,
    a1: Annotated[str | None, typer.Option("--a1", metavar="NAME", help="Fix the first solver.")] = None,
    a2: Annotated[str | None, typer.Option("--a2", metavar="NAME", help="Fix the second solver.")] = None,
    split: Annotated[
        float | None,
        typer.Option(
            "--split",
            metavar="X",
            help="Fix when to switch: a precision, or the --trigger's count or difference.",
        ),
    ] = None,
    on_stall: Annotated[
        str | None,
        typer.Option("--on-stall", metavar="WHAT", help="Fix what follows A2's stall: first, resume, random or best."),
    ] = None,
    search: Annotated[
        bool | None,
        typer.Option("--search/--no-search", help="Search by real runs (the default), or run the bound's own switch."),
    ] = None,
    effort: Annotated[
        int | None,
        typer.Option("--effort", metavar="N", help="Training evaluations a cell and trigger. Default: 1000000."),
    ] = None,
    portfolio: Portfolio = None,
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
    """Really switch solvers (by default in 5-D), and score it against the best static solver."""
    from dynas_bounds.live.executor import Executor
    from dynas_bounds.live.switching import scoring, settings, study

    experiment = settings.SwitchExperiment.load(
        file,
        dims=dims,
        functions=functions,
        triggers=triggers,
        a1=a1,
        a2=a2,
        split=split,
        on_stall=on_stall,
        search=search,
        effort=effort,
        portfolio=portfolio,
        solvers=solvers,
        instances=instances,
        seed=seed,
        **budget_settings(budget),
    )
    table = study.switch(experiment, Executor(home, workers, scheduler, progress))
    emit(table, format, out)
    for sentence in scoring.verdicts(table):
        note(sentence)
    note("`dynas-bounds report` shows this for each dimension that it has runs in; `live record` adds those.")
