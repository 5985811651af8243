"""Regenerates the starter data: `python -m dynas_bounds.live.starter live/record.toml`."""

import sys
from pathlib import Path

from dynas_bounds.data.store import STARTER_HOME, Algorithm, Store
from dynas_bounds.live.experiments.record import RecordExperiment, by_solver, run_alone
from dynas_bounds.live.experiments.runner import Executor, Runner


def write_starter(experiment: RecordExperiment, executor: Executor, folder: Path = STARTER_HOME) -> None:
    """Make `folder` a store of just this experiment's records. The checkpoints go to the executor's store."""
    solvers = experiment.named_solvers()
    with Runner(executor) as runner:
        records = by_solver(run_alone(experiment, solvers, runner))
    machines = {"machines": sorted(runner.machines)}
    algorithms = [
        Algorithm(name=name, source="starter", data=runs, settings=experiment.settings_of(solvers[name]) | machines)
        for name, runs in records.items()
    ]
    store = Store(folder)
    store.put_all(algorithms, replace=True)
    store.delete([entry.path for entry in store.entries() if entry.name not in records])
    (folder / "write.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_starter(RecordExperiment.load(sys.argv[1]), Executor())
