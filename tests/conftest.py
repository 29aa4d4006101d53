import os
from pathlib import Path

import pytest
from hypothesis import settings
from mock_server import MockServer
from support import SHARED

from tests.harness.corpora import Figures

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")

# Users get YuNet, so the tests do too, and so do the programs that they start.
if (SHARED / "models").is_dir():
    os.environ["CUEBOARD_MODELS"] = str(SHARED / "models")


@pytest.fixture(scope="session")
def shared() -> Path:
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the corpora in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def figures(shared, tmp_path_factory):
    """FIGURES names the folder of an earlier `make figures`, whose indexes and runs are reused."""
    return Figures(shared, Path(os.environ.get("FIGURES") or tmp_path_factory.mktemp("figures")))


@pytest.fixture(scope="session")
def wheels(shared):
    return shared / "wheels/mer2026"


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("cueboard.backbone.transport._FIRST_WAIT", 0.01)
