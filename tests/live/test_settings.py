from pathlib import Path

import pytest

from dynas_bounds.data.errors import UsageError
from dynas_bounds.live.experiments.record import RecordExperiment
from dynas_bounds.live.experiments.switch import SwitchExperiment

CLEAN = SwitchExperiment(dims=[2], functions=[1, 2, 8], solvers=["CMA-ES", "DE"], on_stall="best")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, encoding):
    text = '# é\r\nDims = 2\r\nfunctions = "1-2, 8"\r\nSOLVERS = ["cma_es", "de"]\r\non-stall = "Best"\r\n'
    file = tmp_path / "my é.toml"
    file.write_bytes(text.encode(encoding))
    loaded = SwitchExperiment.load(file)
    assert loaded.solver_specs() == ["CMA-ES", "DE"]
    assert loaded.model_dump(exclude="solvers") == CLEAN.model_dump(exclude="solvers")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sede = 3", "no setting 'sede'. Did you mean seed?"),
        ("[experiment]\nseed = 3", "no setting 'experiment'"),
        ("seed = 1\nSeed = 2", "seed is given twice"),
        ("seed = ", "not valid TOML"),
        ("seed = true", "seed: Input should be a valid integer, not True"),
        ('budget = "many"', "budget: Input should be a valid integer, not 'many'"),
        ("budgets = { ten = 5 }", "budgets.ten: Input should be a valid integer"),
        ("dims = []", "dims: give at least one"),
        ("dims = [1]", "dims: Input should be greater than or equal to 2, not 1"),
        ("functions = [25]", "less than or equal to 24, not 25"),
        ('solvers = ["Powel"]', "Did you mean Powell?"),
        ('portfolio = "paper"\nsolvers = "Powell"', "not one of BFGS, CMA-ES, DE, MLSL, PSO"),
        ('triggers = "stal"', "Did you mean stall?"),
        ("split = nan", "split: Input should be a finite number"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    file = tmp_path / "mine.toml"
    file.write_text(text)
    with pytest.raises(UsageError) as error:
        SwitchExperiment.load(file)
    assert message in str(error.value)
    assert "mine.toml" in str(error.value)


def test_a_file_that_is_no_text_is_not_taken_for_the_default_experiment(tmp_path):
    file = tmp_path / "results.parquet"
    file.write_bytes(bytes([0x81, 0x8D, 0x00, 0xD8, 0x90]) * 41)
    with pytest.raises(UsageError, match="parquet is empty, or not a text file"):
        RecordExperiment.load(file)


def test_options_override_the_file(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text("Seed = 7\ndims = [2, 3]\nbudgets = { 3 = 50 }")
    experiment = RecordExperiment.load(file, seed=0, dims=None, solvers=[])
    assert (experiment.seed, experiment.dims, experiment.solvers) == (0, (2, 3), None)
    assert {bench.dim: bench.budget for bench in experiment.benches()} == {2: 20_000, 3: 150}


def test_the_shipped_study_covers_120_cells():
    assert len(SwitchExperiment.load(Path(__file__).parents[2] / "live" / "switch.toml").benches()) == 120
