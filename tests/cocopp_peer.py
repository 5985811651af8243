"""cocopp's restarted ECDF and p-values on real data sets, beside ours."""

import json
import shutil

import numpy as np
import polars as pl

import dynas_bounds as db
from tests.archive.test_export import with_cocopp

BUDGETS = [10**power for power in range(1, 7)]
SCRIPT = f"""
import json, cocopp, numpy as np
cocopp.genericsettings.balance_instances = False
np.random.seed(0)
targets = [10 ** (2 - i / 5) * (1 + 1e-12) for i in range(51)]
own, other = (sorted((c for c in cocopp.load(path) if c.dim == 5), key=lambda c: c.funcId) for path in sys.argv[1:])
times = np.array([cell.evals_with_simulated_restarts(targets, samplesize=600) for cell in own])

def p_values():
    tests = [cocopp.toolsstats.significancetest(*pair, targets[::5]) for pair in zip(own, other, strict=True)]
    return [float(p) for cell in tests for _, p in cell]

logged = p_values()
for cell in own + other:  # In place of the .tdat values: the hardest target that each run has hit by then.
    hits = np.array(cell.detEvals(targets))
    counts = np.unique([0, *hits[np.isfinite(hits)]])
    levels = (hits <= counts[:, None, None]).sum(1)
    cell.funvals = np.column_stack([counts, np.array([1000, *targets])[levels]])
print(json.dumps([[np.mean(times <= b) for b in {BUDGETS}], logged, p_values()]))
"""


def compare(first, second, scratch):
    """In 5-D: the first's restarted ECDF at `BUDGETS`, and `versus` on each decade. Each has a column `cocopp`.

    `on_grid` is cocopp's p where it knows precisions only as the store does.
    """
    copies = [shutil.copyfile(path, scratch / path.name) for path in (first, second)]
    for name, path in zip(("first", "second"), copies, strict=True):
        db.add(path, name=name, home=scratch / "store")
    shares, p, on_grid = json.loads(with_cocopp(SCRIPT, scratch, *map(str, copies)))
    study = db.load(scratch / "store", dims=5, focus="first")
    ecdf = pl.concat(db.tables.ecdf(study.only(["first"]), evaluations=budget) for budget in BUDGETS)
    solved = (
        db.tables.ert(study).group_by("function", "target").agg(solved=pl.col("successes").eq(pl.col("runs")).all())
    )
    versus = db.tables.versus(study, against="second", every_decade=True)
    versus = versus.with_columns(cocopp=np.array(p), on_grid=np.array(on_grid))
    return ecdf.with_columns(cocopp=np.array(shares)), versus.join(solved, on=["function", "target"])
