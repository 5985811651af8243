"""Builds a mirror of the real archive's size from the shared data sets, with varied names and hitting times.

Run: uv run python -m benchmarks.mirror FOLDER [ENTRIES]
"""

import hashlib
import io
import re
import sys
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from benchmarks.measure import SHARED
from dynas_bounds.archive.catalogue import FILE_NAME
from dynas_bounds.archive.members import members

BASES = [
    "BFGS-scipy-2019.tgz",
    "BIRMIN.tgz",
    "JADE.zip",
    "L-SHADE.tgz",
    "MA-ES.tar.gz",
    "PSO.tgz",
    "pycma.tgz",
]
ENTRIES = 267


def six_dimensions(path: Path) -> dict[str, bytes]:
    """The shared sets stop at 10-D, so their 5-D and 10-D runs stand in for 20-D and 40-D too."""
    files = {
        name.split("/", name.count("/") - ("data_f" in name))[-1]: data
        for name, data in members(path, (".info", "dat"))
    }
    for name, data in list(files.items()):
        for low, high in ((5, 20), (10, 40)):
            if f"DIM{low}" in name:
                files[name.replace(f"DIM{low}", f"DIM{high}")] = data
            elif name.endswith(".info"):
                entry = re.search(rb"[^\n]*DIM = %d,[^\n]*\n[^\n]*\n[^\n]*" % low, data)
                assert entry
                files[name] = (
                    files[name].rstrip() + b"\n" + re.sub(rb"(DIM(?: = )?)%d" % low, rb"\g<1>%d" % high, entry[0])
                )
    return files


def as_rows(data: bytes) -> pl.DataFrame:
    line = pl.Series(data.decode().splitlines())
    count = line.str.extract(r"^(\d+)").cast(pl.Int64)
    return pl.DataFrame({"count": count, "rest": line.str.replace(r"^\d+", "")})


def stretched(counts: pl.Series, scale: float, power: float) -> pl.Series:
    """Other evaluation counts in the same order. The first evaluation stays the first."""
    return (1 + (counts - 1) ** power * scale).cast(pl.Int64).cast(pl.String).fill_null("")


def varied(files: dict[str, bytes], rows: dict[str, pl.DataFrame], name: str, seed: int) -> dict[str, bytes]:
    """The data set under another name, with each function's counts stretched in its own way."""
    random = np.random.default_rng(seed)
    scales, powers = np.exp(random.uniform(0, 1.5, 25)), random.uniform(1, 1.15, 25)
    result = {}
    for path, data in files.items():
        function = int(re.findall(r"_f(\d+)", path)[0])
        stretch = float(scales[function]), float(powers[function])
        if path in rows:
            lines = stretched(rows[path]["count"], *stretch) + rows[path]["rest"]
            data = lines.to_frame().write_csv(include_header=False, quote_style="never").encode()
        else:
            pieces = re.split(r"(?<=:)(\d+)(?=\|)", re.sub(r"algId = '[^']*'", f"algId = '{name}'", data.decode()))
            pieces[1::2] = stretched(pl.Series(pieces[1::2]).cast(pl.Int64), *stretch)
            data = "".join(pieces).encode()
        result[f"{name}/{path}"] = data
    return result


def build(folder: Path, entries: int = ENTRIES) -> list[Path]:
    catalogue = []
    for first, base in enumerate(BASES):
        files = six_dimensions(SHARED / "experiments" / base)
        rows = {path: as_rows(data) for path, data in files.items() if path.endswith("dat")}
        for number in range(first, entries, len(BASES)):
            name = f"{base.split('.')[0]}-variant{number}"
            path = folder / str(2009 + number % 15) / f"{name}.tgz"
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                igzip.open(path, "wb") as packed,
                tarfile.open(None, "w", packed, copybufsize=2**20) as archive,
            ):
                for member_name, data in varied(files, rows, name, number).items():
                    member = tarfile.TarInfo(member_name)
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))
            data = path.read_bytes()
            catalogue.append((path.relative_to(folder).as_posix(), hashlib.sha256(data).hexdigest(), len(data) // 1000))
    (folder / FILE_NAME).write_text(repr(sorted(catalogue)))
    return [folder / path for path, _, _ in sorted(catalogue)]


if __name__ == "__main__":
    built = build(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    print(f"{len(built)} entries, {sum(path.stat().st_size for path in built) / 1e9:.2f} GB")
