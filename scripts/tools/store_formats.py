"""Stores a small run, index, track and prompt set, which every later version must open.

Run it once for each new set of format versions, into a new folder of tests/stored.
"""

import argparse
import json
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

import cueboard
from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.prompt_set import PromptSet, write_prompts
from cueboard.index.contents import Catalogue
from cueboard.index.store import IndexWriter, read_index
from tests.harness.stored_inputs import write_inputs


def _copy_without(prefix: str, file: Path, target: Path) -> None:
    """With its paths relative, so that it says nothing of where it was made."""
    with closing(sqlite3.connect(file)) as old, closing(sqlite3.connect(target)) as new:
        script = "\n".join(old.iterdump()).replace(prefix, "")
        new.executescript(script.replace(prefix.encode().hex().upper(), ""))
        new.execute(f"PRAGMA user_version = {old.execute('PRAGMA user_version').fetchone()[0]}")


def _without_folders(index: Path) -> None:
    """Its packed entries hold paths too."""
    whole = read_index(index)
    entries = [e.model_copy(update={"path": e.path and Path(e.path).name}) for e in whole.catalogue]
    folds = whole.catalogue.folds.astype(np.int64)
    catalogue = Catalogue.of(entries, list(whole.summary.prior), folds)
    with closing(sqlite3.connect(index / "index.sqlite")) as connection:
        IndexWriter(connection).publish(replace(whole, catalogue=catalogue))
        connection.execute("VACUUM")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    (out := parser.parse_args().out.resolve()).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as name, chdir(name):
        rows = write_inputs(folder := Path.cwd())
        usual = PromptSet()
        weights = usual.weights.model_copy(update={"prior": usual.weights.prior | {"lexical": 0.6}})
        own = {
            "full/lexical.txt": f"Read closely.\n{usual.texts['full/lexical.txt']}",
            "full/lexical.rules.txt": "Read the words alone.\n",
        }
        write_prompts(usual.with_weights(weights) | own, out / "prompts")
        shutil.copytree(out / "prompts", "prompts")
        index = cueboard.build_index(rows, "index", limit=1)
        run = cueboard.run(rows, "run", index="index", prompts="prompts")
        cueboard.verify(run, rows, everything=True)
        cueboard.track(run, "track", model=defaults_for(0).backbone)
        with closing(sqlite3.connect("track/track.sqlite")) as database, database:
            database.execute("DELETE FROM answers WHERE rowid > 2")  # two show their format
        for kind in ("run", "index", "track"):
            (out / kind).mkdir()
            _copy_without(
                f"{folder}/", folder / kind / f"{kind}.sqlite", out / kind / f"{kind}.sqlite"
            )
    _without_folders(out / "index")
    shutil.make_archive(str(out / "index"), "zip", out / "index")  # it is mostly zeros
    shutil.rmtree(out / "index")
    stored = cueboard.open_run(out / "run")
    held = {
        "results": [one.model_dump(mode="json") for one in stored],
        "audits": [one.model_dump(mode="json") for one in stored.audits()],
        "index": index.summary.model_dump(mode="json"),
        "states": [one.model_dump(mode="json") for one in cueboard.open_track(out / "track")],
    }
    (out / "held.json").write_text(json.dumps(held, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
