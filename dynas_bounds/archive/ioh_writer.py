"""Runs as ioh's logger lays them out: a JSON index a function, and a `.dat` file a cell."""

import json
from collections.abc import Iterator, Mapping, Sequence

from dynas_bounds.archive.index import IOH_NAMES
from dynas_bounds.archive.traces import NOTICE, Trace

_LAYOUT_VERSION = "0.4.2"


def _rows(trace: Trace) -> str:
    return "evaluations raw_y\n" + "".join(f"{evaluation} {precision:.9e}\n" for evaluation, precision in trace.rows)


def _listed(trace: Trace) -> dict[str, object]:
    evaluation, precision = trace.best
    best = {"evals": evaluation, "y": float(f"{precision:.9e}"), "x": []}  # Positions are not stored.
    return {"instance": trace.instance, "evals": trace.length, "best": best}


def files(name: str, function: int, by_dim: Mapping[int, Sequence[Trace]]) -> Iterator[tuple[str, str]]:
    """The path and text of each file of one function."""
    function_name = IOH_NAMES.split()[function - 1]
    scenarios = []
    for dim, traces in by_dim.items():
        path = f"data_f{function}_{function_name}/IOHprofiler_f{function}_DIM{dim}.dat"
        yield path, "".join(_rows(trace) for trace in traces)
        scenarios.append({"dimension": dim, "path": path, "runs": [_listed(trace) for trace in traces]})
    index = {
        "version": _LAYOUT_VERSION,
        "suite": "BBOB",
        "function_id": function,
        "function_name": function_name,
        "maximization": False,
        "algorithm": {"name": name, "info": NOTICE},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
    }
    yield f"IOHprofiler_f{function}_{function_name}.json", json.dumps(index, indent=1) + "\n"
