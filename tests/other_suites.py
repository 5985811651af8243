"""Studies on suites other than bbob, built by hand."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from dynas_bounds.data.cell import Rules
from dynas_bounds.data.runs import Runs, first_hits
from dynas_bounds.data.store import Algorithm
from dynas_bounds.data.study import Study
from dynas_bounds.data.suite import BBOB, named_suite
from tests.samples import random_runs

HOSTILE = "<b>pump</b> & 50%{x} $a$"
PROBLEMS = {3: HOSTILE, 40: "fluid_dynamics_3pipes_iid0_with_a_very_long_name", 41: "wing"}
PRECISION = "A precision is a percentage of the gap at the start."


def named(problems):
    return named_suite("mine", problems)


def noisy():
    groups = {"Moderate noise": range(101, 107), "Severe noise": range(107, 122), "Multimodal": range(122, 131)}
    return replace(BBOB, name="noisy", functions={f: f"Noisy {f - 100}" for f in range(101, 131)}, groups=groups)


def study_on(suite, data, focus=None, **rules):
    summaries = [Algorithm(name=name, source="own", data=data[name]) for name in sorted(data)]
    summaries = [replace(each, data=each.curves()) for each in summaries]
    dims = sorted({int(dim) for runs in data.values() for dim in runs.dim})
    study = Study(summaries, {name: runs.in_dim for name, runs in data.items()}, Rules(**rules), dims, focus=focus)
    return replace(study, suite=suite, functions=list(suite.functions), precision=PRECISION)


def random_study(suite, names="abcd", *, dims=(7, 23), count=5, **rules):
    data = {name: random_runs(seed, list(suite.functions), dims, count) for seed, name in enumerate(names)}
    return study_on(suite, data, focus=names[0], **({"min_runs": count, "target": 1e-3} | rules))


def logged_values(path):
    """Each listed run of an IOHprofiler zip: its algorithm, dimension, instance, and (evaluation, value) rows."""
    with zipfile.ZipFile(path) as packed:
        for name in (name for name in packed.namelist() if name.endswith(".json")):
            index = json.loads(packed.read(name))
            for scenario in index["scenarios"]:
                text = packed.read(str(PurePosixPath(name).parent / scenario["path"])).decode()
                for run, block in zip(scenario["runs"], text.split("evaluations ")[1:], strict=False):
                    rows = np.loadtxt(io.StringIO(block), skiprows=1, usecols=(0, 1), ndmin=2)
                    yield index["algorithm"]["name"], scenario["dimension"], run["instance"], rows


def runs_from(logged, function):
    found = {}
    for name, dim, instance, rows in logged:
        evaluations = rows[:, 0].astype(int)
        hits = first_hits(np.zeros(len(rows), int), evaluations, rows[:, 1], 1)
        found.setdefault(name, []).append(Runs(*np.array([[function], [dim], [instance], evaluations[-1:]]), hits))
    return {name: Runs.concat(parts) for name, parts in found.items()}
