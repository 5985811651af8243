"""The archive's catalogue: a Python literal of (path, sha256, size in kB)."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dynas_bounds.archive import limits
from dynas_bounds.archive.ingest import name_of
from dynas_bounds.data.errors import DynasError, UsageError, suggest
from dynas_bounds.data.names import clean_name, matching

FILE_NAME = "coco_archive_definition.txt"


@dataclass(frozen=True)
class Item:
    """One data set of the archive. `size` is in bytes, where the catalogue gives it."""

    name: str
    path: str
    sha256: str
    size: int | None

    @property
    def year(self) -> int | None:
        found = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", self.path.rpartition("/")[0])
        return int(found[0]) if found else None

    def check(self) -> None:
        """A bad entry fails by itself, when it is fetched."""
        if re.search(r"^/|[\\:\x00-\x1f\ud800-\udfff]", self.path) or ".." in self.path.split("/"):
            raise DynasError("Its path in the catalogue leads outside the archive.")
        if not re.fullmatch(r"[0-9a-f]{64}", self.sha256):
            raise DynasError("The catalogue gives no valid sha256 for it.")


def parse(data: bytes, where: str) -> list[Item]:
    """The entries, read as a literal and never run. A `_url_` entry is passed over, never followed."""
    limits.CATALOGUE.check(len(data), where)
    try:
        rows = ast.literal_eval(data.decode("utf-8-sig").strip())
    except SyntaxError, ValueError, TypeError, MemoryError, RecursionError:
        rows = None
    if not isinstance(rows, list | tuple):
        raise DynasError(f"{where} is no catalogue: it should be a list of (path, sha256, size).")
    items: dict[str, Item] = {}
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, list | tuple) and len(row) > 1 and isinstance(row[0], str)):
            raise DynasError(f"Entry {number} of {where} is not of the form (path, sha256, size).")
        path, sha256 = row[0], row[1].lower() if isinstance(row[1], str) else ""
        sized = len(row) > 2 and isinstance(row[2], int | float) and 0 <= row[2] < 1e12
        name = name_of(path.rpartition("/")[2])
        if path == "_url_" or (name in items and items[name].sha256 == sha256):
            continue
        if name in items:
            name = f"{name} ({clean_name(path.rpartition('/')[0])})"
        items[name] = Item(name, path, sha256, int(row[2] * 1000) if sized else None)
    return list(items.values())


def select(items: Sequence[Item], patterns: Iterable[str], until_year: int | None) -> list[Item]:
    """The entries whose name or path a pattern matches; with no pattern, all."""
    names, paths = {item.name for item in items}, {item.path for item in items}
    wanted: set[str] = set()
    for pattern in patterns:
        by_name = matching(pattern, names, loose=False)
        found = by_name if pattern in names else by_name + matching(pattern, paths, loose=not by_name)
        if not found:
            raise UsageError(f"No entry of the catalogue matches '{pattern}'.{suggest(pattern, sorted(names))}")
        wanted.update(found)
    chosen = [item for item in items if not wanted or item.name in wanted or item.path in wanted]
    return [item for item in chosen if until_year is None or (item.year or until_year) <= until_year]
