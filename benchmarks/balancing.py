"""How far cocopp's default balancing of repeated instances moves an ERT, measured with cocopp itself. Needs Linux.

Run: uv run python -m benchmarks.balancing
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import dynas_bounds as db
from benchmarks.measure import SHARED, measure

# Two experiments with BFGS. Pooled, they have four runs on each of the instances 1 to 5, and one on 6 to 15.
POOLED = ["BFGS-2009.tgz", "BFGS-scipy-2019.tgz"]


def final_erts(groups: list[list[Path]]) -> np.ndarray:
    """cocopp's ERT(1e-8) in each cell, with each group's data sets pooled under one name."""
    import cocopp

    erts = []
    for group in groups:
        pooled = cocopp.pproc.DataSetList()
        for path in group:
            for cell in cocopp.load(str(path)):
                cell.algId, cell.comment = "pooled", ""
                pooled.append(cell)
        for cell in sorted(pooled, key=lambda cell: (cell.dim, cell.funcId)):
            erts.append(cell.detERT([db.TARGETS[-1] * (1 + 1e-12)])[0])
    return np.array(erts)


def compare(title: str, groups: list[list[Path]]) -> str:
    import cocopp

    balanced = final_erts(groups)
    cocopp.genericsettings.balance_instances = False
    plain = final_erts(groups)
    cocopp.genericsettings.balance_instances = True
    ratios = balanced[np.isfinite(plain)] / plain[np.isfinite(plain)]
    change = np.abs(ratios - 1)
    return (
        f"{title}: {np.sum(change > 1e-9)} of {len(ratios)} finite ERTs differ, by a median of "
        f"{np.median(change):.1%}; balanced over plain is {ratios.min():.2f} to {ratios.max():.2f}\n"
    )


def inside(folder: Path) -> None:
    paths = [*(SHARED / "experiments").iterdir(), *(SHARED / "mirror").rglob("*.tgz")]
    copies = [shutil.copyfile(path, folder / path.name) for path in sorted(paths)]
    lines = compare(f"{len(copies)} data sets", [[path] for path in copies])
    lines += compare(" + ".join(POOLED), [[folder / name for name in POOLED]])
    (folder / "result.txt").write_text(lines)


if __name__ == "__main__":
    if sys.argv[1:]:
        inside(Path(sys.argv[1]))
    else:
        # cocopp contacts its archive on import, so it gets a process without a network.
        with tempfile.TemporaryDirectory() as scratch:
            command = ["unshare", "-rn", sys.executable, "-m", "benchmarks.balancing", scratch]
            measure(command, XDG_CACHE_HOME=Path(scratch, "cache"))
            print(Path(scratch, "result.txt").read_text(), end="")
