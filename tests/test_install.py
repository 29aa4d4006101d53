"""The lock, the declared dependencies, the version, and paths as Windows gives them."""

import ast
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from importlib.metadata import packages_distributions
from pathlib import PureWindowsPath

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT, cli

import cueboard
from cueboard.formats.database import uri_of

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def required(*extras):
    lists = [PROJECT["dependencies"], *(PROJECT["optional-dependencies"][one] for one in extras)]
    found = [Requirement(line) for lines in lists for line in lines]
    return {canonicalize_name(one.name): one for one in found if one.name != "cueboard"}


def test_the_lock_holds_only_exact_versions_and_they_fit_the_project():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all([spec.operator for spec in pin.specifier] == ["=="] for pin in pins)
    assert not [line for line in lines if "/" in line or "+" in line]
    wanted = required("ray", "dev")
    assert wanted.keys() <= {pin.name for pin in pins}, "run `make lock`"
    for pin in (pin for pin in pins if pin.name in wanted):
        assert next(iter(pin.specifier)).version in wanted[pin.name].specifier, "run `make lock`"


def test_every_imported_library_is_declared():
    imported = set()
    for file in (ROOT / "cueboard").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    owners = packages_distributions() | {"whisper": ["openai-whisper"]}
    declared = required("ray", "openai-whisper").keys()
    libraries = imported - sys.stdlib_module_names - {"cueboard"}
    assert [one for one in libraries if not declared & {*map(canonicalize_name, owners[one])}] == []


@pytest.mark.integration
def test_the_program_tells_its_version():
    done = cli("--version")
    assert (done.returncode, done.stdout) == (0, f"cueboard {cueboard.__version__}\n")


@pytest.mark.integration
def test_a_subpackage_does_not_hide_the_function_of_its_name():
    program = (
        "import cueboard.verify.blame, cueboard.repair.gate; from cueboard import *; "
        "assert callable(verify) and callable(cueboard.repair) and 'run' in dir(cueboard)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\nas\team\my run\run.sqlite", "file:////nas/team/my%20run/run.sqlite"),
        (r"\\?\UNC\nas\team\run.sqlite", "file:////nas/team/run.sqlite"),
        (r"C:\50% é#\run.sqlite", "file:///C:/50%25%20%C3%A9%23/run.sqlite"),
        (r"\\?\C:\run.sqlite", "file:///C:/run.sqlite"),
    ],
)
def test_a_windows_path_as_sqlite_wants_it(path, uri):
    assert uri_of(PureWindowsPath(path)) == uri


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a real share there")
def test_sqlite_opens_a_share(tmp_path):
    share = PureWindowsPath(f"/{tmp_path}/a #1.sqlite")  # here, //tmp/x is /tmp/x
    with closing(sqlite3.connect(f"{uri_of(share)}?mode=rwc", uri=True)) as database:
        database.execute("CREATE TABLE t (x)")
    assert (tmp_path / "a #1.sqlite").exists()
