"""IOHprofiler's JSON index files."""

import json
import posixpath
import re
from typing import Any

from dynas_bounds.archive import limits, penalty
from dynas_bounds.archive.index import Listed, Listing, is_bbob_function
from dynas_bounds.archive.members import normal_path
from dynas_bounds.archive.rows import as_count

_NOT_FINITE = re.compile(r"(?<=[ \[])-?(?:nan(?:\(\w*\))?|inf)(?=[,\]}])")
_RUN_KEYS = {"instance", "evals", "best"}


def _refusal(index: dict[str, Any]) -> str:
    if index.get("attributes", ["evaluations", "raw_y"])[:2] != ["evaluations", "raw_y"]:
        return "a log that does not start with the columns evaluations and raw_y"
    return ""


def _listing(name: str, index: dict[str, Any], scenario: dict[str, Any]) -> Listing:
    function, dim = int(index["function_id"]), int(scenario["dimension"])
    if not 1 <= dim <= limits.MAX_DIM:
        raise ValueError(f"the dimension is {dim}")
    function_name = str(index["function_name"])
    weight = penalty.missing_weight(function, dim) if is_bbob_function(function, function_name) else 0
    runs, position, left_box = [], None, False
    for run in scenario["runs"]:
        best = run.get("best", {})
        precision, position = float(best.get("y", "nan")), best.get("x")
        if weight and position and max(map(abs, position)) > penalty.BOX:
            precision += weight * float(penalty.violation(position))
            left_box = True
        length = as_count(run["evals"])
        runs.append(Listed(as_count(run["instance"]), length, precision, as_count(best.get("evals", length))))
    attributes = index.get("experiment_attributes", [])
    return Listing(
        name,
        None,
        str(index["algorithm"]["name"]),
        function,
        dim,
        normal_path(posixpath.dirname(name), scenario["path"]),
        tuple(runs),
        logger="ioh" if position else "other",  # ioh always gives the best point; converted data does not.
        settings=tuple((key, str(value)) for attribute in attributes for key, value in attribute.items()),
        comment=str(index["algorithm"].get("info", "")),
        rounding=1e-4 if left_box else 1e-9,  # Rows give positions to six decimals.
        left_box=left_box,
        suite=str(index.get("suite", "")),
        function_name=function_name,
        maximised=bool(index["maximization"]) if "maximization" in index else None,
    )


def _escaped(head: str) -> str:
    """ioh puts users' text between quotes as it is. Its fixed layout shows where each text ends."""
    before, _, rest = head.partition('"algorithm": {"name": "')
    algorithm, found, after = rest.partition('"},\n\t"')
    if not found:
        return head
    name, _, info = algorithm.partition('", "info": "')
    fields: dict[str, object] = {"algorithm": {"name": name, "info": info}}
    if after.startswith('experiment_attributes": [{"'):
        attributes, _, after = after.removeprefix('experiment_attributes": [{"').partition('"}],\n\t"')
        pairs = [attribute.partition('": "') for attribute in attributes.split('"}, {"')]
        fields["experiment_attributes"] = [{key: value} for key, _, value in pairs]
    return f'{before}{json.dumps(fields)[1:-1]}, "{after}'


def _first_of_each_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(reversed(pairs))


def _parse(text: str) -> Any:
    """JSON, or what ioh writes in its place: unescaped text, C's inf and nan, and Windows paths."""
    head, divider, scenarios = text.partition('"scenarios": [')
    try:
        index = json.loads(text, strict=False)
        # A name such as "\tau" is valid JSON, but was not meant as an escape.
        if not str(index["algorithm"]["name"]).isprintable():
            text = _escaped(head) + divider + scenarios
            index = json.loads(text, strict=False)
    except json.JSONDecodeError:
        text = _escaped(head) + divider + _NOT_FINITE.sub("NaN", scenarios.replace("\\IOH", "/IOH"))
        index = json.loads(text, strict=False)
    # A user's run attribute stands after ioh's own fields, and may bear the name of one.
    if _RUN_KEYS.intersection(index.get("run_attributes", ())):
        return json.loads(text, strict=False, object_pairs_hook=_first_of_each_key)
    return index


def read_index(name: str, data: bytes) -> list[Listing]:
    """The scenarios of a JSON index; none for other JSON files, which often lie beside the data."""
    if b'"function_id"' not in data[:2000] and not posixpath.basename(name).startswith("IOHprofiler"):
        return []
    limits.INDEX.check(len(data), name)
    try:
        index = _parse(data.decode("utf-8-sig", "replace").replace("\r\n", "\n").rstrip("\0"))
        if refusal := _refusal(index):
            return [Listing(name, None, refusal=refusal)]
        return [_listing(name, index, scenario) for scenario in index["scenarios"]]
    except json.JSONDecodeError as error:
        return [Listing(name, error.lineno, refusal=f"an index that is no valid JSON ({error.msg})")]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        return [Listing(name, None, refusal=f"an index with a missing or wrong field ({error})")]
