import io
import subprocess
import sys

import polars as pl
import pytest

SMALL = "--dim 2 --functions 10 --solver bfgs --solver cma-es --instances 3 --workers 1"


def live(arguments, *more, hidden=()):
    code = f"import sys; sys.modules.update(dict.fromkeys({hidden})); from dynas_bounds.cli import main; main()"
    command = [sys.executable, "-c", code, "live", *arguments.split(), *map(str, more)]
    return subprocess.run(command, capture_output=True, text=True)


def test_record_prints_erts_and_its_budget_option_overrides_the_files(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("budgets = { 2 = 1 }")
    done = live(f"record {SMALL} --budget 1000 --format csv", file)
    table = pl.read_csv(io.StringIO(done.stdout))
    assert table["algorithm"].to_list() == ["BFGS", "CMA-ES"]
    assert table["successes"][1] == 3
    assert "report --source live --min-runs 3" in done.stderr


def test_switch_runs_the_given_triple_and_calls_the_oracle_one():
    done = live(f"switch {SMALL} --budget 1000 --effort 5000 --a1 bfgs --a2 cma-es --split 1e-3 --format csv")
    table = pl.read_csv(io.StringIO(done.stdout))
    assert table["trigger", "a1", "a2", "split"].rows() == [("target", "BFGS", "CMA-ES", 1e-3)]
    assert "Trigger target (oracle): won" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "hidden", "code", "message"),
    [
        ("switch --trigger stal", (), 2, "Did you mean stall?"),
        ("record missing.toml", (), 1, "missing.toml"),
        ("record", ("modcma",), 1, "live"),
        ("record --scheduler tcp://127.0.0.1:1", ("distributed",), 1, "cluster"),
    ],
)
def test_failures_are_messages(arguments, hidden, code, message):
    done = live(arguments, hidden=hidden)
    assert (done.returncode, done.stdout) == (code, "")
    assert done.stderr.startswith("Error: ")
    assert message in done.stderr
