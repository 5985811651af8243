import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    data = Path(__file__).parents[2] / "shared" / "data"
    if not data.is_dir():
        (pytest.fail if os.environ.get("DYNAS_BOUNDS_REQUIRE_SHARED") else pytest.skip)(
            "needs the real data sets in ../shared/data"
        )
    return data


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty store for each test, so that none touches the user's."""
    monkeypatch.setenv("DYNAS_BOUNDS_HOME", str(tmp_path / "store"))
    return tmp_path / "store"
