"""Older stores: read where they lie, migrated by a writer, and never left between two formats."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import cueboard
from cueboard.formats import database
from cueboard.formats.migrations import Migrations, upgraded
from cueboard.index import store as index_store
from cueboard.index.store import STARTER, IndexWriter, read_index, read_index_if_any
from cueboard.runs import store as run_store

STORED = next(p / "stored" for p in Path(__file__).parents if (p / "stored").is_dir())
INDEX, RUN = index_store.FORMAT, run_store.FORMAT
FACE = {"faces": 3, "margin": 0.1, "detail": 48, "patches": 12, "bands": 3}

# With a cache of one page, the half-made changes are in the file itself when it dies.
KILLED_MIGRATING = """
import os, signal, sys
from pathlib import Path
from cueboard.formats import database
from cueboard.index.store import FORMAT

def set_fact(db, key, value, real=database.set_fact):
    db.execute("PRAGMA cache_size = 1")
    real(db, key, value)
    db.execute("SELECT count(*) FROM arrays WHERE npz LIKE '%x'").fetchall()
    os.kill(os.getpid(), signal.SIGKILL)

database.set_fact = set_fact
with database.writing(Path(sys.argv[1]), FORMAT):
    pass
"""
READS_ALL = """
import sys
from pathlib import Path
import cueboard
from cueboard.index.store import read_index

folder, out = map(Path, sys.argv[1:])
for file in ("index/index.sqlite", "index/new", "run/run.sqlite"):
    try:
        (folder / file).open("ab")
    except OSError:
        continue
    sys.exit(f"{file} can be written")
(out / "gold.csv").write_text("name,labels\\nexample,happy\\nwords,sad\\n")
print(
    read_index(folder / "index").summary.model_dump_json(),
    len(list(cueboard.open_run(folder / "run"))),
    cueboard.evaluate(folder / "run", out / "gold.csv").n,
    cueboard.write_report(folder / "run", out / "site").clips,
    cueboard.write_report(folder / "track", out / "plots").clips,
    sep="\\n",
)
"""


@pytest.fixture
def old(tmp_path):
    folder = shutil.copytree(STORED / "run1-index1-track1-prompts1", tmp_path / "old")
    shutil.unpack_archive(folder / "index.zip", folder / "index")
    return folder


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ask(file, query, *values):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(query, values).fetchall()


def migrate(folder, form):
    with database.writing(folder, form):
        pass


def kill_migrating(index):
    before = INDEX.file(index).read_bytes()
    killed = subprocess.run([sys.executable, "-c", KILLED_MIGRATING, index])
    assert killed.returncode == -signal.SIGKILL
    assert INDEX.file(index).read_bytes() != before
    return before


def test_reading_changes_nothing_and_gives_what_migrating_does(old):
    before = files(old)
    summary, results = read_index(old / "index").summary, list(cueboard.open_run(old / "run"))
    assert files(old) == before
    assert summary.hash == json.loads((old / "held.json").read_bytes())["index"]["hash"]
    assert summary.encoders["voice"].recipe == {"layers": 9}
    with database.writing(old / "index", INDEX) as connection:
        assert IndexWriter(connection).encoders() == summary.encoders
    migrate(old / "run", RUN)
    assert read_index(old / "index").summary == summary
    assert list(cueboard.open_run(old / "run")) == results


@pytest.mark.parametrize("form", [INDEX, RUN], ids=lambda form: form.kind)
def test_a_migrated_store_has_the_tables_of_a_new_one(old, tmp_path, form):
    def layout(folder):
        migrate(folder, form)
        tables = ask(form.file(folder), "SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        version = ask(form.file(folder), "PRAGMA user_version")
        return version, {name: sql.split() for name, sql in tables}

    assert layout(old / form.kind) == layout(tmp_path / "new")


def test_a_reader_copies_only_the_tables_that_change_and_cannot_write(old):
    with database.reading(old / "index", INDEX) as db:
        assert db.execute("SELECT name FROM main.sqlite_master WHERE sql NOT NULL").fetchall() == [
            ("facts",)
        ]
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("DELETE FROM vectors")


def test_a_stretch_keeps_its_times(old):
    ((key,),) = ask(file := RUN.file(old / "run"), "SELECT key FROM inputs WHERE name = 'long'")
    ask(file, "INSERT INTO facts VALUES (?, '[1.25, null]')", f"times of {key}")
    for _ in ("as it is read", "as it is migrated"):
        with run_store.reading_run(old / "run") as store:
            times = {one.clip.name: (one.clip.start, one.clip.end) for one in store.stored()}
        assert (times["long"], times["example"]) == ((1.25, None), (None, None))
        migrate(old / "run", RUN)
    assert not ask(file, "SELECT * FROM facts WHERE key LIKE 'times%'")


def test_an_empty_or_unfinished_or_damaged_index_is_told_as_before(old):
    file = INDEX.file(index := old / "index")
    ask(file, """UPDATE facts SET value = '"empty"' WHERE key = 'summary'""")
    assert read_index_if_any(index) is None
    ask(file, "DELETE FROM facts WHERE key = 'summary'")
    with pytest.raises(cueboard.SetupError, match="unfinished"):
        read_index(index)
    ask(file, "UPDATE facts SET value = '[1]'")
    with pytest.raises(cueboard.SetupError, match="damaged"):
        migrate(index, INDEX)
    assert ask(file, "PRAGMA user_version") == [(1,)]


@pytest.mark.integration
@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_in_the_middle_loses_nothing(old):
    summary = read_index(index := old / "index").summary
    before = kill_migrating(index)
    assert read_index(index).summary == summary
    assert INDEX.file(index).read_bytes() == before
    kill_migrating(index)
    migrate(index, INDEX)
    assert read_index(index).summary == summary
    assert ask(INDEX.file(index), "PRAGMA user_version") == [(INDEX.version,)]


@pytest.mark.integration
@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_read_only_folder_opens_whole_even_after_a_kill(old, tmp_path):
    command = [sys.executable, "-c", READS_ALL, old, tmp_path]
    if os.geteuid() == 0:  # whom file modes bind only without this capability
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, or another user than root")
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *command]
    summary = read_index(old / "index").summary
    kill_migrating(old / "index")
    for path in (paths := [old, *old.rglob("*")]):
        path.chmod(0o555)
    read = subprocess.run(command, capture_output=True, text=True)
    for path in paths:
        path.chmod(0o755)
    assert read.stdout.splitlines() == [summary.model_dump_json(), "4", "2", "4", "3"], read.stderr


def test_readers_see_one_format_or_the_other_while_it_is_migrated(old):
    summary = read_index(index := old / "index").summary
    with ThreadPoolExecutor(3) as threads:
        reads = [threads.submit(read_index, index) for _ in range(30)]
        migrate(index, INDEX)
    assert [read.result().summary for read in reads] == [summary] * 30


def test_an_open_reader_outlasts_a_migration(old):
    with run_store.reading_run(old / "run") as store:
        before = list(store.stored())
        migrate(old / "run", RUN)
        assert list(store.stored()) == before


def test_the_starter_needs_no_migration():
    assert ask(INDEX.file(STARTER), "PRAGMA user_version") == [(INDEX.version,)]
    assert read_index(STARTER).summary.encoders["face"].recipe.items() >= FACE.items()


def test_a_document_takes_the_steps_that_it_lacks_in_order():
    steps = Migrations([lambda one, n=n: {"done": [*one["done"], n]} for n in (1, 2)])
    done = [upgraded(json.dumps({"format": n, "done": []}), steps, "f") for n in (1, 2, 3)]
    assert done == [{"format": 3, "done": own} for own in ([1, 2], [2], [])]
    with pytest.raises(cueboard.SetupError, match=r"f has format 4.*upgrade"):
        upgraded('{"format": 4}', steps, "f")
    for damaged in ("[]", "{}", '{"format": 0}', '{"format": "1"}'):
        with pytest.raises(ValueError, match="format"):
            upgraded(damaged, steps, "f")
