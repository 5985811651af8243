"""cocopp's restarted ECDF and p-values on real data sets, beside ours."""

import json
import shutil
from itertools import combinations

import numpy as np
import polars as pl

import dynas_bounds as db
from tests.archive.test_export import with_cocopp

BUDGETS = [10**power for power in range(1, 7)]
TEST = ["first", "second", "dim", "function", "decade"]
LOAD = """
import itertools, json, cocopp, numpy as np
cocopp.genericsettings.balance_instances = False
targets = [10 ** (2 - i / 5) * (1 + 1e-12) for i in range(51)]
sets = {name: {(c.dim, c.funcId): c for c in cocopp.load(name) if c.dim in DIMS} for name in sys.argv[1:]}
"""
ECDF = f"""
np.random.seed(0)
(cells,) = sets.values()
times = np.array([cells[key].evals_with_simulated_restarts(targets, samplesize=600) for key in sorted(cells)])
print(json.dumps([np.mean(times <= budget) for budget in {BUDGETS}]))
"""
P_VALUES = """
def tests():
    for first, second in itertools.combinations(sets, 2):
        for key in sorted(sets[first].keys() & sets[second].keys()):
            results = cocopp.toolsstats.significancetest(sets[first][key], sets[second][key], targets[::5])
            yield from ([first, second, *key, 2 - place, float(p)] for place, (_, p) in enumerate(results))

logged = list(tests())
for cells in sets.values():
    for cell in cells.values():  # In place of the .tdat values: the hardest target that each run has hit by then.
        hits = np.array(cell.detEvals(targets))
        counts = np.unique([0, *hits[np.isfinite(hits)]])
        levels = (hits <= counts[:, None, None]).sum(1)
        cell.funvals = np.column_stack([counts, np.array([1000, *targets])[levels]])
print(json.dumps([[*test, on_hits[-1]] for test, on_hits in zip(logged, tests(), strict=True)]))
"""


def _both(paths, scratch, dims, script):
    """Adds each path to the store in `scratch`, under its file's name, and gives what cocopp's script prints."""
    for path in paths:
        db.add(shutil.copyfile(path, scratch / path.name), name=path.name, home=scratch / "store")
    return json.loads(with_cocopp(f"DIMS = {list(dims)}{LOAD}{script}", scratch, *(path.name for path in paths)))


def compare_ecdf(path, scratch):
    """The ECDF in 5-D at `BUDGETS`, with a column `cocopp`."""
    shares = _both([path], scratch, [5], ECDF)
    study = db.load(scratch / "store", dims=5)
    return pl.concat(db.tables.ecdf(study, evaluations=budget) for budget in BUDGETS).with_columns(
        cocopp=np.array(shares)
    )


def _versus(store, names):
    tables = []
    for first, second in combinations(names, 2):
        study = db.load(store, algorithms=[first, second], focus=first)
        table = db.tables.versus(study, against=second, every_decade=True)
        decade = pl.col("target").log10().round().cast(pl.Int64)
        tables.append(table.with_columns(first=pl.lit(first), second=pl.lit(second), decade=decade))
    return pl.concat(tables)


def compare_tests(paths, scratch, dims):
    """`versus` of each pair on each decade, with cocopp's p in `cocopp`.

    `p_on_hits` is ours from a store without the `.tdat` rows, and `cocopp_on_hits` is cocopp's if it knows no more.
    """
    theirs = pl.DataFrame(_both(paths, scratch, dims, P_VALUES), [*TEST, "cocopp", "cocopp_on_hits"], orient="row")
    store, names = scratch / "store", [path.name for path in paths]
    ours = _versus(store, names)
    shutil.rmtree(store / "algorithms-timed")
    return ours.with_columns(p_on_hits=_versus(store, names)["p"]).join(theirs, on=TEST)
