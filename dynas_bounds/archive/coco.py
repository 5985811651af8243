"""COCO's `.info` index files, of every generation since 2009."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from dynas_bounds.archive import limits
from dynas_bounds.archive.index import Listed, Listing, other_suite
from dynas_bounds.archive.logs import as_count
from dynas_bounds.archive.members import normal_path
from dynas_bounds.data.suite import BBOB

_HEADER = re.compile(r"(?:suite|funcId|algorithm)\s*=")
# A quoted value ends at the quote before the next key, so it may hold commas and quotes itself.
_FIELD = re.compile(r"""\b(\w+)\s*=\s*(?:(['"])(.{0,2000}?)\2(?=\s*(?:,\s*\w+\s*=|,?\s*$))|([^,]*))""")
_ROWS_FILE = re.compile(r"(.*?)\.[tm]?dat\s*(?:,|$)", re.IGNORECASE)
_RUN = re.compile(r"(?:^|,)\s*(\d{1,15})(?::\s*([\d.eE+]+)(?:\|\s*([^,\s]+))?)?")


def _refusal(fields: dict[str, str], function: int, dim: int) -> str:
    if "indicator" in fields:
        return other_suite(fields.get("suite", "bbob-biobj"))
    if reason := other_suite(fields.get("suite", "")):
        return reason
    if fields.keys() & {"funcName", "maximization", "algInfo"}:
        return (
            "a legacy IOHprofiler log, which holds raw function values and not precisions; "
            "log again with a current ioh, which writes JSON"
        )
    if 101 <= function <= 130:
        return other_suite("bbob-noisy")
    if not function or not dim:
        return "an entry without a readable funcId and DIM"
    return "" if function in BBOB.functions else "a function outside bbob's f1 to f24"


def _header(name: str, number: int, line: str) -> Listing:
    fields = {key: quoted or bare.strip(" '\"") for key, _, quoted, bare in _FIELD.findall(line)}
    function, dim = as_count(fields.get("funcId", "")), as_count(fields.get("DIM", ""))
    dim = dim if dim <= limits.MAX_DIM else 0
    refusal = _refusal(fields, function, dim)
    return Listing(name, number, fields.get("algId", ""), function, dim or None, refusal=refusal)


def _precision(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return float("nan") if text else None


def _lines(name: str, data: bytes) -> Iterator[tuple[int, str]]:
    """The numbered lines that are no comments. A header glued to the line before becomes its own."""
    limits.INDEX.check(len(data), name)
    limits.RUNS.check(max(data.count(b"\n") // 3, data.count(b",") // 8), name)  # Refuses before the work.
    for number, line in enumerate(data.decode("utf-8-sig", "replace").replace("\0", "").split("\n"), 1):
        limits.LINE.check(len(line), f"A line of {name}")
        line = line.strip()
        if line and not line.startswith("%"):
            glued = _HEADER.search(line) if "=" in line else None
            if glued and glued.start() and _ROWS_FILE.match(line[: glued.start()]):
                yield number, line[: glued.start()]
                line = line[glued.start() :]
            yield number, line


def read_index(name: str, data: bytes) -> list[Listing]:
    """The entries of an `.info` file: each a header line, a comment, and a row file with its runs."""
    listings: list[Listing] = []
    header: Listing | None = None
    answered = True
    for number, line in _lines(name, data):
        if _HEADER.match(line) or (line[0].isalpha() and "funcId" in line):
            if header and not answered:
                listings.append(replace(header, refusal="an entry that names no .dat file"))
            header = _header(name, number, line)
            if answered := bool(header.refusal):
                listings.append(header)
        elif header and not header.refusal and (rows := _ROWS_FILE.match(line)):
            runs = tuple(
                Listed(int(instance), as_count(length), _precision(precision))
                for instance, length, precision in _RUN.findall(line[rows.end() :])
            )
            path = normal_path(posixpath.dirname(name), rows[1] + ".dat")
            listings.append(Listing(name, number, header.algorithm, header.function, header.dim, path, runs))
            answered = True
        elif answered and not (header and header.refusal) and _ROWS_FILE.match(line):
            listings.append(Listing(name, number, refusal="a list of runs without its header"))
    if header and not answered:
        listings.append(replace(header, refusal="an entry that names no .dat file"))
    return listings or [Listing(name, None, refusal="an index file with no entry of COCO's")]
