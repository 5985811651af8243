"""Every command and Python call on simulated algorithms with the full grid of bbob. Nothing is cached.

Run: uv run python -m benchmarks.scale [SIZE...] [--only WORD...] [--against CHECKOUT]
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import dynas_bounds as db
from benchmarks.measure import COMMAND, COST, Cost, in_turns, measure, median, print_table
from dynas_bounds.data.store import Algorithm, Store

DIMS, RUNS, SEED = (2, 3, 5, 10, 20, 40), 15, 2027
FOCUS = "Simulated-0000_author_noiseless"
KINDS = [
    *("bounds", "sbs", "improvement", "alternatives", "excluded", "ranking", "robustness", "switches"),
    *("shapley", "portfolios", "triple", "aocc", "budget"),
]
FOCUSED = ["focus", "versus"]
# These have a row for every target, run, pair or budget. They get one function, lest the output be the whole cost.
BULK = ["ert", "runs", "pairs", "ecdf"]
COMMANDS = {
    "--help": "--help",
    "list": "list",
    **{f"table {kind}": f"table {kind} --dim 5 --format csv" for kind in KINDS},
    **{f"table {kind}": f"table {kind} --dim 5 --format csv --focus {FOCUS}" for kind in FOCUSED},
    **{f"table {kind}, f1": f"table {kind} --dim 5 --format csv --functions 1" for kind in BULK},
    **{f"table {kind}, all dimensions": f"table {kind} --format csv" for kind in ("bounds", "scaling")},
    "table bounds --format latex": "table bounds --dim 5 --format latex",
    "portfolio": "portfolio --dim 5 --size 5",
    "export": f"export {FOCUS} --format coco --out coco",
    "report": "report --dim 5",
    "report --paper-only": "report --dim 5 --paper-only",
    "report --focus": f"report --dim 5 --focus {FOCUS}",
    "report --export": "report --dim 5 --export paper",
    "live compare --quick": "live compare --quick",
}
FILL = "import sys, pathlib, benchmarks.scale as scale; scale.fill(pathlib.Path(sys.argv[1]), int(sys.argv[2]))"
ROOT = Path(__file__).parents[1]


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


def command_cost(home: Path, name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        cost = measure([*COMMAND, *COMMANDS[name].split()], cwd=Path(folder), DYNAS_BOUNDS_HOME=home)
    shutil.rmtree(home / "live", ignore_errors=True)  # Or its sections would be part of later reports.
    return f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB"


def call_seconds(home: Path, is_wanted: Callable[[str], bool]) -> dict[str, str]:
    def load() -> db.Study:
        study = db.load(home, dims=5)
        study.cells()
        return study

    study, focused = load(), db.load(home, dims=5, focus=FOCUS)
    one = db.load(home, dims=5, functions=1)
    calls = {
        "load()": load,
        **{f"tables.{kind}()": partial(getattr(db.tables, kind), study) for kind in KINDS},
        **{f"tables.{kind}()": partial(getattr(db.tables, kind), focused) for kind in FOCUSED},
        **{f"tables.{kind}(), f1": partial(getattr(db.tables, kind), one) for kind in BULK},
        "tables.scaling(), all dimensions": lambda: db.tables.scaling(study.in_dims(DIMS)),
        "figures.ert_distribution()": partial(db.figures.ert_distribution, study),
        "write_report()": partial(db.write_report, study, home.with_suffix(".html")),
        "export_report()": partial(db.export_report, study, home.with_suffix(".paper")),
    }
    seconds = {}
    for name in filter(is_wanted, calls):
        start = time.perf_counter()
        calls[name]()
        seconds[name] = f"{time.perf_counter() - start:.3f} s"
    return seconds


def label(name: str) -> str:
    what, comma, rest = name.partition(",")
    return f"`{what}`{comma}{rest}"


def everything(folder: Path, sizes: Sequence[int], words: Sequence[str]) -> None:
    def is_wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    homes, headings = [fill(folder / str(size), size) for size in sizes], [f"{size:,}" for size in sizes]
    # Processes first: a child's peak memory starts from its parent's.
    rows = [[label(name), *(command_cost(home, name) for home in homes)] for name in filter(is_wanted, COMMANDS)]
    print_table(["Command, by algorithms", *headings], rows)
    call_seconds(fill(folder / "first", 2), is_wanted)  # Imports are no part of a call's time.
    by_size = [call_seconds(home, is_wanted) for home in homes]
    rows = [[label(name), *(seconds[name] for seconds in by_size)] for name in by_size[0]]
    print_table(["Python call, by algorithms", *headings], rows)


def side_by_side(folder: Path, size: int, checkout: Path, rounds: int) -> None:
    """The other checkout fills the store, since this one can read what an older one wrote."""
    home, programs = folder / str(size), checkout / ".venv" / "bin"
    measure([programs / "python", "-B", "-c", FILL, home, size], cwd=checkout)
    reports = {
        "The other checkout": [programs / "dynas-bounds"],
        "This one, with only the sections of 16af747": [sys.executable, "-m", "benchmarks.common_sections"],
        "This one, whole": COMMAND,
    }

    def cost(command: Sequence[object]) -> Cost:
        return measure([*command, "report", "--dim", 5, "--home", home, "--out", folder / "page.html"], cwd=ROOT)

    by_report = in_turns(*(partial(cost, command) for command in reports.values()), rounds=rounds)
    costs = list(map(median, by_report))
    shares = [(f"{own.seconds / costs[0].seconds:.2f}", f"{own.megabytes / costs[0].megabytes:.2f}") for own in costs]
    rows = [[name, *own.cells(), *share] for name, own, share in zip(reports, costs, shares, strict=True)]
    print_table([f"`report --dim 5` of {size:,}", *COST, "Share of time", "Share of memory"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[27, 270, 2700], help="Numbers of algorithms, from 2.")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="Only the rows with one of these.")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="Instead, compare reports. It needs a .venv.")
    parser.add_argument("--rounds", type=int, default=3, help="Of that comparison; it prints the median.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.against:
            for size in options.sizes:
                side_by_side(Path(folder), size, options.against.resolve(), options.rounds)
        else:
            everything(Path(folder), options.sizes, options.only)


if __name__ == "__main__":
    main()
