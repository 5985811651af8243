"""Short names for print: `HCMA` for `HCMA_loshchilov_noiseless`. No two algorithms share one."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from itertools import count

import polars as pl

from dynas_bounds.data.errors import DynasError, UsageError, suggest
from dynas_bounds.data.files import StrPath, read_text
from dynas_bounds.data.names import clean_name, matching, unguard
from dynas_bounds.data.study import Study
from dynas_bounds.tables.reference import reference
from dynas_bounds.tables.typography import typesettable

LONGEST = 28

# Nothing but a list tells the author in `SSEABC-Aydin` from the second half of `Nelder-Mead`.
_AUTHORS = (
    "atamna|auger|aydin|bajer|baudis|blelly|bodner|bosman|brockhoff|chuang|dahito|derbel|doerr|el-?abd|espinoza|faury|"
    "fialho|finck|gallagher|garcia-(?:martinez|nieto|valdez)|gharafi|gissler|glasmachers|hansen|holtschulte|hornby|"
    "huntsman|hutter|huyer|korosec|kubali[ck]|kudela|liao|loshchilov|melo|molina|nguyen|nicolau|nishida|okulewicz|pal|"
    "pitra|posik|preuss|ros|sawyerr|schaul|tanabe|torre|tran|varelas|vodopija|voglis|yamaguchi"
)
_CREDIT = re.compile(rf"(?<=.)(?:_bbob)?(?:[-_](?i:{_AUTHORS}))+(?=$|[-_]\d+instances$)")
_NAME_COLUMN = re.compile(
    r"(archive_)?(algorithm|a[12]|sbs|vbs_static|partner|leader|members|starters|finishers|(static_)?solver|schedule)"
)
_FULL_HEADINGS = {"algorithm", "algorithms", "name", "full", "fullname", "long", "longname"}
_SHORT_HEADINGS = {"short", "shortname", "label", "alias", "abbreviation"}


def _clipped(text: str, most: int = LONGEST) -> str:
    """Names differ at both ends, so the middle gives way."""
    return text if len(text) <= most else f"{text[: most - 9].rstrip()}…{text[-8:].lstrip()}"


def _forms(name: str) -> list[str]:
    """From the shortest to the fullest."""
    whole = typesettable(name).strip() or "unnamed"
    credited = re.sub(r"(?<=.)[-_]noiseless$", "", whole)
    return [_clipped(form) for form in (_CREDIT.sub("", credited), credited.replace("_bbob_", "_"), whole)]


def shorten(names: Iterable[str], fixed: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each name's shortest form that no other name could have. Those in `fixed` are as given there.

    >>> list(shorten(["HCMA_loshchilov_noiseless", "BFGS_ros_noiseless", "BFGS", "Nelder-Mead"]).values())
    ['HCMA', 'BFGS_ros', 'BFGS', 'Nelder-Mead']
    """
    short = dict(fixed or {})
    names = list(dict.fromkeys([*short, *names]))
    forms = {name: _forms(name) for name in sorted(names) if name not in short}
    claims = Counter(form for own in forms.values() for form in set(own))
    taken = set(short.values())
    # A name that is printed as it is has the first claim to itself.
    for name in sorted(forms, key=lambda name: forms[name][0] != name):
        free = [form for form in forms[name] if form not in taken and (claims[form] == 1 or form == name)]
        numbered = (f"{_clipped(forms[name][-1], LONGEST - 4)} #{number}" for number in count(1))
        short[name] = free[0] if free else next(form for form in numbered if form not in taken and not claims[form])
        taken.add(short[name])
    return {name: short[name] for name in names}


def _rows(path: StrPath) -> list[tuple[int, list[str]]]:
    """The cells of each line with its number, by the separator that parts most lines."""
    lines = read_text(path).splitlines()

    def cells(line: str, mark: str) -> list[str]:
        (row,) = csv.reader([line], delimiter=mark, skipinitialspace=True)
        return [unguard(clean_name(cell)) for cell in row]

    try:
        readings = [[cells(line, mark) for line in lines] for mark in "\t;,|"]
    except csv.Error as error:
        raise DynasError(f"{path} cannot be read as a table ({error}).") from None
    rows = max(readings, key=lambda rows: sum(len(row) > 1 for row in rows))
    return [(number, row) for number, row in enumerate(rows, 1) if any(row)]


def _places(row: list[str]) -> tuple[int, int] | None:
    """Where a header has the name and the short name. None if the row is no header."""
    words = [re.sub(r"[\W_]", "", cell).casefold() for cell in row]
    full = [place for place, word in enumerate(words) if word in _FULL_HEADINGS]
    short = [place for place, word in enumerate(words) if word in _SHORT_HEADINGS] or full[1:]
    return (full[0], short[0]) if full and short else None


def _read_pairs(path: StrPath, names: Collection[str]) -> list[tuple[str, str, str]]:
    """Each row's place in the file, name and short name."""
    rows = _rows(path)
    headers = [index for index, (_, row) in enumerate(rows) if _places(row)]
    places, pairs = None, []
    for number, row in rows[headers[0] if headers else 0 :]:
        filled, where = [cell for cell in row if cell], f"{path}, line {number}: "
        if header := _places(row):
            places, columns = header, len(row)
        elif filled[0].startswith("#") and filled[0] not in names:
            continue
        elif any(row[columns:]) if places else len(filled) > 2:
            raise DynasError(f"{where}There are too many cells. Put quotes around a name that holds the separator.")
        else:
            name, short = ([*row, *[""] * columns][place] for place in places) if places else [*filled, ""][:2]
            pairs.append((where, name, short))
    if not any(short for _, _, short in pairs):
        raise DynasError(f"{path} gives no short name. It must be a text table with the columns algorithm and short.")
    return pairs


def _chosen(overrides: StrPath | Mapping[str, str], defaults: Mapping[str, str]) -> dict[str, str]:
    if isinstance(overrides, Mapping):
        pairs = [("", name, clean_name(short)) for name, short in overrides.items()]
    else:
        pairs = _read_pairs(overrides, defaults)
    by_default = {short: name for name, short in defaults.items()}
    chosen: dict[str, str] = {}
    for where, given, text in pairs:
        found = matching(given, defaults, loose=False)
        found = found or [by_default[short] for short in matching(given, by_default, loose=False)]
        if len(found) != 1:
            fault = "Several algorithms match" if found else "No algorithm is named"
            raise UsageError(f"{where}{fault} '{given}'.{suggest(given, defaults)}")
        name, short = found[0], typesettable(text).strip()
        if not short:
            continue
        if len(short) > LONGEST:
            raise UsageError(f"{where}The short name '{short}' has more than {LONGEST} characters.")
        if chosen.setdefault(name, short) != short:
            raise UsageError(f"{where}{name} has two short names, '{chosen[name]}' and '{short}'.")
        if others := [other for other, taken in chosen.items() if taken == short and other != name]:
            raise UsageError(f"{where}'{short}' is the short name of both {others[0]} and {name}.")
    return chosen


def published_names() -> list[str]:
    """The archive's algorithms that the reference names. A report may show them without their data."""
    names = reference().select(pl.col(pl.String))
    return sorted({name for column in names if _NAME_COLUMN.fullmatch(column.name) for name in column.drop_nulls()})


def short_names(study: Study, overrides: StrPath | Mapping[str, str] | None = None) -> dict[str, str]:
    """A short name for each algorithm. They are unique in the whole store, so no filter changes them.

    `overrides` gives some of them: as a mapping, or as a file with the columns algorithm and short.
    """
    stored = [*study.names, *(study.store.names() if study.store else [])]
    published = published_names()
    chosen = {} if overrides is None else _chosen(overrides, shorten(published, shorten(stored)))
    return shorten(published, shorten(stored, chosen))


def _new_name(names: Mapping[str, str], found: re.Match[str]) -> str:
    return names[found[0]]


def renamer(names: Mapping[str, str]) -> Callable[[str], str]:
    """A function that replaces each of the names where it stands as a whole in a text.

    >>> renamer({"DE_posik": "DE"})("DE_posik to 0.1, then JADE_posik")
    'DE to 0.1, then JADE_posik'
    """
    if not names:
        return str
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\s(])(?:{choices})(?=[.,;:)]*(?:\s|$))")
    return partial(pattern.sub, partial(_new_name, names))  # Unlike a lambda, it can be sent to another process.


def with_short_names(table: pl.DataFrame, names: Mapping[str, str] | None = None) -> pl.DataFrame:
    """The table with short names in its columns of names. By default they are made from those in it."""
    texts = table.select(pl.col(pl.String, pl.List(pl.String)))
    columns = [column for column in texts if _NAME_COLUMN.fullmatch(column.name)]
    values = {c.name: (c.explode() if c.dtype == pl.List else c).drop_nulls().unique().to_list() for c in columns}
    if names is None:
        names = shorten(name for column, own in values.items() if column != "schedule" for name in own)
    rename = renamer(names)
    for column in columns:
        new = {text: rename(text) for text in values[column.name]}
        is_list = column.dtype == pl.List
        table = table.with_columns(column.list.eval(pl.element().replace(new)) if is_list else column.replace(new))
    return table
