"""`add` and `report` against cocopp on the shared data sets: cold, as whole processes. Needs Linux.

Run: uv run python -m benchmarks.ingest [add] [report]
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.measure import COMMAND, COST, SHARED, Cost, in_turns, measure, median, print_table, speeds

FIVE = ["pycma.tgz", "MA-ES.tar.gz", "BIRMIN.tgz", "L-SHADE.tgz", "BFGS-2009.tgz"]
LOAD = "import sys, cocopp\nfor path in sys.argv[1:]: assert len(cocopp.load(path))"
INFLATE = """
import sys, zipfile
from isal import igzip
for path in sys.argv[1:]:
    if path.endswith(".zip"):
        zipfile.ZipFile(path).testzip()
    else:
        with igzip.open(path) as file:
            while file.read(2**20):
                pass
"""


def cocopp(arguments: Sequence[str], paths: Sequence[Path]) -> Cost:
    """With fresh copies and an empty cache, and without a network, which it would use on import."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copyfile(path, Path(folder, path.name)).name for path in paths]
        command = ["unshare", "-rn", sys.executable, *arguments, *copies]
        return measure(command, cwd=Path(folder), XDG_CACHE_HOME=Path(folder, "cache"), BROWSER="true")


def inflate(paths: Sequence[Path]) -> Cost:
    return measure([sys.executable, "-c", INFLATE, *paths])


def add(paths: Sequence[Path], *, report: bool = False) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        costs = [measure([*COMMAND, "add", *paths], DYNAS_BOUNDS_HOME=home)]
        if report:
            costs.append(measure([*COMMAND, "report", "--out", home], DYNAS_BOUNDS_HOME=home))
    seconds, cpu, megabytes = zip(*costs, strict=True)
    return Cost(sum(seconds), sum(cpu), max(megabytes))


def adding() -> Iterator[list[str]]:
    paths = sorted([*(SHARED / "experiments").iterdir(), *(SHARED / "mirror").rglob("*.tgz")])
    size = sum(path.stat().st_size for path in paths) / 1e6
    theirs, ours = in_turns(lambda: cocopp(["-c", LOAD], paths), lambda: median([add(paths) for _ in range(5)]))
    yield [f"`cocopp.load` of {len(paths)} data sets ({size:.0f} MB)", *median(theirs).cells(), "1"]
    yield ["`add` of the same", *median(ours).cells(), speeds(ours, theirs)]


def reporting() -> Iterator[list[str]]:
    paths = [SHARED / "experiments" / name for name in FIVE]
    ours, theirs = median([add(paths, report=True) for _ in range(5)]), cocopp(["-m", "cocopp"], paths)
    yield [f"`python -m cocopp` on {len(paths)} data sets", *theirs.cells(), "1"]
    yield ["`add` and `report` of the same", *ours.cells(), f"{theirs.seconds / ours.seconds:.1f}"]


if __name__ == "__main__":
    parts = {"add": adding, "report": reporting}
    print_table(["", *COST, "Times cocopp's speed"], [row for name in sys.argv[1:] or parts for row in parts[name]()])
