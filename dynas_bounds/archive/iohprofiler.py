"""IOHprofiler's JSON index files."""

import json
import posixpath
import re
from typing import Any

from dynas_bounds.archive import limits
from dynas_bounds.archive.index import Listed, Listing, other_suite
from dynas_bounds.archive.logs import as_count
from dynas_bounds.archive.members import normal_path

# ioh's spelling of f1 to f24. Its logs rarely declare their suite, so the name is the evidence.
_NAMES = (
    "Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid Rosenbrock "
    "RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers RastriginRotated "
    "Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel Gallagher101 Gallagher21 Katsuura "
    "LunacekBiRastrigin"
)
_BBOB = set(enumerate(_NAMES.casefold().split(), 1))
_NOT_FINITE = re.compile(r"(?<=[ \[])-?(?:nan|inf)(?=[,\]}])")


def _refusal(index: dict[str, Any]) -> str:
    if reason := other_suite(str(index.get("suite", ""))):
        return reason
    if index.get("maximization"):
        return "a maximisation problem, whereas bbob is minimised"
    function, name = index["function_id"], str(index["function_name"])
    if (function, name.casefold()) not in _BBOB:
        return f"data of the function {name[:60]} (id {function}), which is not one of bbob's 24"
    if index.get("attributes", ["evaluations", "raw_y"])[:2] != ["evaluations", "raw_y"]:
        return "a log that does not start with the columns evaluations and raw_y"
    return ""


def _listings(name: str, index: dict[str, Any]) -> list[Listing]:
    if refusal := _refusal(index):
        return [Listing(name, None, refusal=refusal)]
    listings = []
    for scenario in index["scenarios"]:
        runs = tuple(
            Listed(as_count(run["instance"]), as_count(run["evals"]), float(run.get("best", {}).get("y", "nan")))
            for run in scenario["runs"]
        )
        path = normal_path(posixpath.dirname(name), scenario["path"])
        algorithm, dim = str(index["algorithm"]["name"]), int(scenario["dimension"])
        if not 1 <= dim <= limits.MAX_DIM:
            raise ValueError(f"the dimension is {dim}")
        listings.append(Listing(name, None, algorithm, int(index["function_id"]), dim, path, runs))
    return listings


def read_index(name: str, data: bytes) -> list[Listing]:
    """The scenarios of a JSON index; none for other JSON files, which often lie beside the data."""
    if b'"function_id"' not in data[:2000] and not posixpath.basename(name).startswith("IOHprofiler"):
        return []
    limits.INDEX.check(len(data), name)
    # ioh writes C's inf and nan, and a Windows path with single backslashes.
    text = data.decode("utf-8-sig", "replace").replace("\\IOH", "/IOH").rstrip("\0")
    if "nan" in text or "inf," in text or "inf]" in text:
        text = _NOT_FINITE.sub("NaN", text)
    try:
        return _listings(name, json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        return [Listing(name, error.lineno, refusal=f"an index that is no valid JSON ({error.msg})")]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        return [Listing(name, None, refusal=f"an index with a missing or wrong field ({error})")]
