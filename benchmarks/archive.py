"""`fetch` at the real archive's size, on loopback: whole, then killed and resumed, beside cocopp on a sample.

Run: uv run python -m benchmarks.archive FOLDER   (a mirror from benchmarks.mirror)
"""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.ingest import LOAD, add, cocopp, inflate
from benchmarks.measure import COMMAND, measure

SAMPLE = 14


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


def contents(home: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(home).glob("algorithms/*.parquet")}


def main(folder: Path) -> None:
    paths = sorted(folder.rglob("*.tgz"), key=lambda path: int(path.stem.rpartition("variant")[2]))
    size, sample_size = (sum(path.stat().st_size for path in some) / 1e6 for some in (paths, paths[:SAMPLE]))
    floor, added = inflate(paths), add(paths)
    with (
        serving(folder) as url,
        tempfile.TemporaryDirectory() as whole,
        tempfile.TemporaryDirectory() as resumed,
    ):
        fetch = [*COMMAND, "fetch", "--url", url, "--home"]
        fetched, again = measure([*fetch, whole]), measure([*fetch, whole])
        with subprocess.Popen([*fetch, resumed], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(fetched.seconds / 2)
            process.kill()
        before, rest = len(contents(resumed)), measure([*fetch, resumed])
        same = contents(whole) == contents(resumed)
    theirs = cocopp(["-c", LOAD], paths[:SAMPLE])
    slow = sample_size / theirs.seconds
    print(f"{len(paths)} entries, {size:,.0f} MB\n  cocopp.load of {SAMPLE}  {theirs}  {slow:.1f} MB/s")
    for name, cost in (("inflate only", floor), ("add", added), ("fetch", fetched)):
        speed = size / cost.seconds
        ratios = f"{speed / slow:.1f} times cocopp, {cost.seconds / floor.seconds:.2f} times the floor"
        print(f"  {name:17}  {cost}  {speed:.1f} MB/s, {ratios}")
    print(f"  second fetch       {again}\n  killed after {before} entries; the rest {rest}; the same store: {same}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
