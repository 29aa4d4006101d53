"""A test is in the `unit` tier unless it is marked `integration` or `slow`, or needs ../shared."""

import os
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings
from mock_server import MockServer

from tests.harness.corpora import Figures
from tests.harness.kept_vectors import kept_vectors
from tests.harness.unit_guard import UnitGuard

SHARED = Path(__file__).parents[2] / "shared"
GUARD = UnitGuard(SHARED)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")

# Users get YuNet, so the tests do too, and so do the programs that they start.
if (SHARED / "models").is_dir():
    os.environ["CUEBOARD_MODELS"] = str(SHARED / "models")
os.environ["CUEBOARD_LANDMARKER_URL"] = ""  # no test may ask its host


def pytest_itemcollected(item):
    if not any(map(item.get_closest_marker, ("integration", "slow"))):
        item.add_marker("integration" if "shared" in item.fixturenames else "unit")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with surroundings(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with surroundings(item):
        return (yield)


def surroundings(item):
    if item.get_closest_marker("unit"):
        return GUARD.watching()
    return kept_vectors() if item.get_closest_marker("slow") else nullcontext()


@pytest.fixture(scope="session")
def shared() -> Path:
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the corpora in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def figures(shared, tmp_path_factory, worker_id):
    """FIGURES names the folder of an earlier `make figures`, whose indexes and runs are reused."""
    own = tmp_path_factory.getbasetemp()
    common = own if worker_id == "master" else own.parent
    return Figures(shared, Path(os.environ.get("FIGURES") or common / "figures"))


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
