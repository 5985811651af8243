"""`.info` index files: COCO's of every generation since 2009, and those of ioh before 0.3.3."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from dynas_bounds.archive import limits
from dynas_bounds.archive.index import Listed, Listing
from dynas_bounds.archive.members import normal_path
from dynas_bounds.archive.rows import as_count
from dynas_bounds.data.suite import unsupported

_HEADER = re.compile(r"(?:suite|funcId|algorithm)\s*=")
# A quoted value ends at the quote before the next key, so it may hold commas and quotes itself.
_FIELD = re.compile(r"""\b(\w++)\s*=\s*(?:(['"])(.{0,2000}?)\2(?=\s*(?:,\s*\w+\s*=|,?\s*$))|([^,]*))""")
_ROWS_SUFFIX = re.compile(r"\.[tm]?dat\s*(?:,|$)", re.IGNORECASE)
_RUN = re.compile(r",\s*+(\d{1,15}+)(?::\s*+([\d.eE+]++)(?:\|\s*+([^,;\s]++))?+)?+")
_RUNS_BEFORE_A_NAME = re.compile(r"(?:\s*\d+(?::[^,]*)?,)*")
_LEGACY_KEYS = {"funcname", "maximization", "alginfo"}
_STANDARD_KEYS = _LEGACY_KEYS | {"suite", "funcid", "dim", "algid", "precision", "dynamicattribute"}


def _refusal(fields: Mapping[str, str], is_readable: bool) -> str:
    suite = fields.get("suite", "")
    if "indicator" in fields and "biobj" not in suite:
        suite = "bbob-biobj"
    if reason := unsupported(suite):
        return f"data of {reason}"
    return "" if is_readable else "an entry without a readable funcId and DIM"


@lru_cache(maxsize=8)  # Where each run has an entry of its own, the same header comes again and again.
def _fields(line: str) -> Mapping[str, str]:
    return {key.lower(): quoted or bare.strip(" '\"") for key, _, quoted, bare in _FIELD.findall(line)}


def _header(name: str, number: int, line: str) -> Listing:
    fields = _fields(line)
    function, dim = as_count(fields.get("funcid", "")), as_count(fields.get("dim", ""))
    dim = dim if dim <= limits.MAX_DIM else 0
    is_legacy = bool(fields.keys() & _LEGACY_KEYS)
    setting_keys = fields.keys() - _STANDARD_KEYS if is_legacy else fields.keys() & {"settings"}
    maximisation = fields.get("maximization", "").casefold()
    return Listing(
        name,
        number,
        fields.get("algid", ""),
        function,
        dim or None,
        refusal=_refusal(fields, bool(dim and (function or fields.get("funcname")))),
        suite=fields.get("suite", ""),
        function_name=fields.get("funcname", ""),
        maximised=maximisation in ("t", "true", "1") if maximisation else None,
        logger="legacy ioh" if is_legacy else "coco",
        settings=tuple((key, fields[key]) for key in sorted(setting_keys) if fields[key]),
        comment=fields.get("alginfo", ""),
        rounding=1e-5 if is_legacy else 0.051,
        # The loggers that declare no suite take their final target off each listed precision.
        offset=0.0 if is_legacy or "suite" in fields else 1e-8,
    )


def _precision(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return float("nan") if text else None


def _runs(text: str) -> tuple[Listed, ...]:
    runs = []
    for instance, count, precision in _RUN.findall("," + text):
        length = as_count(count)
        runs.append(Listed(int(instance), length, _precision(precision), length))
    return tuple(runs)


def _row_files(line: str) -> Iterator[tuple[str, tuple[Listed, ...]]]:
    """Each row file on a line, less its suffix, with the runs that follow it.

    >>> [(stem, len(runs)) for stem, runs in _row_files("a.dat, 1:8|1e-9, 2:10|8e-4, 3/b.dat, 3:8|1e-9")]
    [('a', 2), ('3/b', 1)]
    """
    stem, *between, last = _ROWS_SUFFIX.split(line)
    for text in between:
        runs = _RUNS_BEFORE_A_NAME.match(text)
        name_start = runs.end() if runs else 0
        yield stem, _runs(text[:name_start])
        stem = text[name_start:].strip()
    yield stem, _runs(last)


def _lines(name: str, data: bytes) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not empty. A header glued to a list of runs becomes a line of its own."""
    limits.INDEX.check(len(data), name)
    limits.RUNS.check(max(data.count(b"\n") // 3, data.count(b",") // 8), name)  # Refuses before the work.
    lines = data.decode("utf-8-sig", "replace").replace("\0", "").split("\n")
    limits.LINE.check(max(map(len, lines)), f"A line of {name}")
    for number, line in enumerate(lines, 1):
        line = line.strip()
        glued = _HEADER.search(line) if "=" in line and not line.startswith("%") else None
        if glued and glued.start() and _ROWS_SUFFIX.search(line[: glued.start()]):
            yield number, line[: glued.start()]
            line = line[glued.start() :]
        if line:
            yield number, line


def read_index(name: str, data: bytes) -> list[Listing]:
    """The entries of an `.info` file: each a header line, a comment, and row files with their runs."""
    listings: list[Listing] = []
    header: Listing | None = None
    comment, answered = "", True
    for number, line in _lines(name, data):
        if line.startswith("%"):
            comment = comment or line[1:].strip()
        elif _HEADER.match(line) or (line[0].isalpha() and "funcId" in line):
            if header and not answered:
                listings.append(replace(header, refusal="an entry that names no .dat file"))
            header = _header(name, number, line)
            comment, answered = header.comment, bool(header.refusal)
            if header.refusal:
                listings.append(header)
        elif not _ROWS_SUFFIX.search(line):
            continue
        elif header is None:
            listings.append(Listing(name, number, refusal="a list of runs without its header"))
        elif not header.refusal:
            for stem, runs in _row_files(line):
                path = normal_path(posixpath.dirname(name), stem + ".dat")
                # Nearly every header has one row file, which needs no copy of it.
                listing = replace(header) if answered else header
                listing.line, listing.rows_file, listing.runs, listing.comment = number, path, runs, comment
                listings.append(listing)
                answered = True
    if header and not answered:
        listings.append(replace(header, refusal="an entry that names no .dat file"))
    return listings or [Listing(name, None, refusal="an index file with no entry of COCO's")]
