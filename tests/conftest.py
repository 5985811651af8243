import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    data = Path(__file__).parents[2] / "shared" / "data"
    if not data.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the real data sets in ../shared/data")
    return data


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty store for each test, so that none touches the user's."""
    monkeypatch.setenv("DYNAS_BOUNDS_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def run(monkeypatch, capsys):
    """Calls the command in this process, and gives its exit code, output and errors."""
    from dynas_bounds.cli import main

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["dynas-bounds", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return SimpleNamespace(code=stopped.value.code or 0, **capsys.readouterr()._asdict())

    return call


@pytest.fixture(scope="session")
def logged(tmp_path_factory):
    """Output of COCO's and ioh's own loggers, each with the runs that were really made."""
    from tests.loggers import log_with_coco, log_with_ioh

    folder = tmp_path_factory.mktemp("logged")
    return {
        "wide": log_with_coco(folder, "wide", shrink=0.97),
        "narrow": log_with_coco(folder, "narrow", shrink=0.8),
        "ioh": log_with_ioh(folder, "ioh", shrink=0.9),
    }
