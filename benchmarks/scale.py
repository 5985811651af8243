"""Every command and API call with 1, 27, 270 and 2,700 simulated algorithms on the full grid. Nothing is cached.

Run: uv run python -m benchmarks.scale [SIZE...]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import dynas_bounds as db
from benchmarks.measure import COMMAND, Cost, measure, median
from dynas_bounds.data.store import Algorithm, Store

DIMS, RUNS, SEED = (2, 3, 5, 10, 20, 40), 15, 2027
# Those that list every run or pair are held to one function, lest the output be the whole cost.
KINDS = [
    "bounds",
    "sbs",
    "improvement",
    "excluded",
    "robustness",
    "switches",
    "shapley",
    "portfolios",
    "triple",
]
BULK = ["ert", "runs", "pairs"]


def simulated(seed: int) -> db.Runs:
    """Runs whose pace differs by algorithm, cell and phase. About four in five algorithms solve a cell."""
    random = np.random.default_rng([SEED, seed])
    function, dim = (axis.ravel().repeat(RUNS) for axis in np.meshgrid(np.arange(1, 25), DIMS))
    cells = len(function) // RUNS
    pace = random.lognormal(0, 0.7, (1, 3)) * random.lognormal(2, 0.8, (cells, 3))
    steps = pace.repeat(RUNS, 0).repeat(17, 1) * dim[:, None] * random.lognormal(0, 1, (len(dim), len(db.TARGETS)))
    hits = 1 + (steps * (random.random(steps.shape) < 0.8)).cumsum(1).astype(np.int64)
    length = hits[:, -1].copy()
    stuck = random.random(len(dim)) < random.choice([0, 0, 0, 0.5, 1], cells).repeat(RUNS)
    hits[stuck[:, None] & (np.arange(len(db.TARGETS)) >= random.integers(5, 50, (len(dim), 1)))] = 0
    return db.Runs(function, dim, np.arange(len(dim)) % RUNS + 1, length, hits)


def fill(home: Path, size: int) -> Path:
    store = Store(home)
    for number in range(size):
        store.put(Algorithm(name=f"Simulated-{number:04}_author_noiseless", source="archive", data=simulated(number)))
    return home


def report(home: Path, *options: str, repeats: int = 5) -> Cost:
    command = [*COMMAND, "report", "--dim", "5", "--home", home, "--out", home.with_suffix(".html"), *options]
    return median([measure(command) for _ in range(repeats)])


def commands(home: Path) -> dict[str, Cost]:
    def cost(*arguments: object) -> Cost:
        return measure([*COMMAND, *arguments], DYNAS_BOUNDS_HOME=home)

    costs = {"--help": cost("--help"), "list": cost("list")}
    costs |= {f"table {kind}": cost("table", kind, "--dim", 5, "--format", "csv") for kind in KINDS}
    costs |= {
        f"table {kind}, f1": cost("table", kind, "--dim", 5, "--functions", 1, "--format", "csv") for kind in BULK
    }
    costs["table bounds, all dimensions"] = cost("table", "bounds")
    costs["portfolio --size 5"] = cost("portfolio", "--size", 5, "--dim", 5)
    costs["report --focus"] = report(home, "--focus", "Simulated-0000", repeats=1)
    costs |= {"report --paper-only": report(home, "--paper-only"), "report": report(home)}
    costs["live compare --quick"] = cost("live", "compare", "--quick")
    shutil.rmtree(home / "live")  # Or its sections would be part of the later reports.
    return costs


def calls(home: Path) -> dict[str, float]:
    start = time.perf_counter()
    study = db.load(home, dims=5)
    study.cells()
    seconds = {"load": time.perf_counter() - start}
    work = {kind: getattr(db.tables, kind) for kind in KINDS}
    work |= {
        "ert_distribution": db.figures.ert_distribution,
        "write_report": lambda study: db.write_report(study, home.with_suffix(".html")),
    }
    for name, call in work.items():
        start = time.perf_counter()
        call(study)
        seconds[name] = time.perf_counter() - start
    return seconds


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        homes = {size: fill(Path(folder, str(size)), size) for size in sizes}
        # Processes first: a child's peak memory counts its parent's at the fork.
        costs = {size: commands(home) for size, home in homes.items()}
        five = report(fill(Path(folder, "five"), 5))
        pages = {size: (home.with_suffix(".html")).stat().st_size / 1e6 for size, home in homes.items()}
        calls(homes[sizes[0]])  # Imports are no part of a call's time.
        seconds = {size: calls(home) for size, home in homes.items()}
    print(f"| Command | {' | '.join(map(str, sizes))} |")
    for name in costs[sizes[0]]:
        print(
            f"| `{name}` |",
            *(f"{costs[size][name].seconds:.2f} s, {costs[size][name].megabytes:.0f} MB |" for size in sizes),
        )
    print("| Page |", *(f"{pages[size]:.1f} MB |" for size in sizes))
    for name in seconds[sizes[0]]:
        print(f"| `{name}()` |", *(f"{seconds[size][name]:.3f} s |" for size in sizes))
    for size in sizes:
        whole, paper = costs[size]["report"].seconds, costs[size]["report --paper-only"].seconds
        print(f"report of {size}: {whole / five.seconds:.2f} times that of 5, {whole / paper:.2f} times --paper-only")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1, 27, 270, 2700])
