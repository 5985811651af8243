"""`fetch` at the archive's size, on loopback: whole, then killed and resumed, beside `add`, and cocopp on a sample.

Run: uv run python -m benchmarks.archive FOLDER   (a mirror from benchmarks.mirror)
"""

import hashlib
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.ingest import LOAD, add, cocopp, inflate
from benchmarks.measure import COMMAND, COST, Cost, in_turns, measure, median, print_table, speeds

SAMPLE = 14  # Two variants of each real data set.


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-u", "-m", "http.server", str(port), "--bind", "127.0.0.1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            server.stdout.readline()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def contents(home: str, folder: str = "algorithms") -> dict[str, str]:
    """Hashes, since a child's peak memory starts from its parent's."""
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in Path(home).glob(f"{folder}/*.parquet")}


def main(folder: Path) -> None:
    paths = sorted(folder.rglob("*.tgz"), key=lambda path: int(path.stem.rpartition("variant")[2]))
    size, sample_size = (sum(path.stat().st_size for path in some) / 1e6 for some in (paths, paths[:SAMPLE]))
    with (
        serving(folder) as url,
        tempfile.TemporaryDirectory() as whole,
        tempfile.TemporaryDirectory() as resumed,
    ):
        fetch = [*COMMAND, "fetch", "--url", url, "--home"]

        def fetch_anew() -> Cost:
            shutil.rmtree(whole)
            return measure([*fetch, whole])

        added, theirs, fetched, floor = in_turns(
            partial(add, paths), partial(cocopp, ["-c", LOAD], paths[:SAMPLE]), fetch_anew, partial(inflate, paths)
        )
        again = measure([*fetch, whole])
        with subprocess.Popen([*fetch, resumed], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(median(fetched).seconds / 2)
            process.kill()
        before, rest = len(contents(resumed)), measure([*fetch, resumed])
        same = all(contents(whole, each) == contents(resumed, each) for each in ("algorithms", "algorithms-timed"))
        table = Path(whole, "ert.csv")
        measure([*COMMAND, "table", "ert", "--home", whole, "--out", table])
        with table.open("rb") as file:
            rows = sum(1 for _ in file) - 1
        from_table = add([table])

    def row(name: str, costs: list[Cost]) -> list[str]:
        return [name, *median(costs).cells(), speeds(costs, theirs, size / sample_size)]

    print_table(
        ["", *COST, "Times cocopp's speed"],
        [
            [f"`cocopp.load` of {SAMPLE} entries ({sample_size:,.0f} MB)", *median(theirs).cells(), "1"],
            row(f"Only inflating all {len(paths)} ({size:,.0f} MB), on one core", floor),
            row("`add` of all", added),
            row("`fetch` of all", fetched),
            ["`fetch` again", *again.cells(), ""],
            [f"`add` of their `table ert` ({rows:,} rows)", *from_table.cells(), ""],
        ],
    )
    print(f"A fetch killed after {before} entries took {rest.seconds:.1f} s more. The store is the same: {same}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
