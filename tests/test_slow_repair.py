"""Repair on real recordings, and the paper's tables on a small made-up MER folder."""

import json

import numpy as np
import pytest
from mock_server import obliging
from paper_tables import ABLATIONS, Tables, split
from repair_figures import ravdess
from support import write_manifest, write_wave

import cueboard
from cueboard.formats import mer

pytestmark = pytest.mark.slow


def test_repair_lifts_the_starter_on_ravdess_and_a_run_reproduces_it(figures):
    ledger, out = ravdess(figures.shared / "data", figures.work), figures.work / "repair-ravdess"
    start, end = (one.scores.accuracy for one in (ledger.test_start, ledger.test_end))
    assert end - start >= 0.15
    assert all(one.clusters[0].clips >= 5 for one in ledger.kept)
    test, used = (
        figures.shared / "data/ravdess/test.csv",
        {n: out / n for n in ("index", "prompts")},
    )
    run = cueboard.run(test, figures.work / "ravdess-repaired", method="quick", **used)
    assert cueboard.evaluate(run, test).accuracy == end


def test_the_papers_tables_on_a_small_mer_folder(server, wheels, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "mer"
    (folder / "audio").mkdir(parents=True)
    names = [f"sample_{n:03}" for n in range(44)]
    for name in names:
        write_wave(
            folder / f"audio/{name}.wav", np.repeat(rng.random(20), 400) * rng.normal(0, 0.1, 8000)
        )
    tables = {
        "subtitle_chieng.csv": [{"name": n, "english": f"Line {n[-3:]} is said."} for n in names],
        "track2_train_ovmerd.csv": [
            {"name": n, "openset": "['happy']" if n[-1] in "05" else "['sad']"} for n in names[:36]
        ],
        "track2_train_mercaptionplus.csv": [{"name": n, "openset": "happy"} for n in names[30:]],
        "track3_train_mercaptionplus.csv": [{"name": n, "reason": "A smile."} for n in names[30:]],
    }
    for name, rows in tables.items():
        write_manifest(folder / name, rows)
    parts = split(mer.Dataset(folder), seed=0)
    assert parts == split(mer.Dataset(folder), seed=0) != split(mer.Dataset(folder), seed=1)
    assert sorted(row.clip.name for rows in parts.values() for row in rows) == names

    server.script = lambda body: (200, json.dumps(obliging(body)[1]).replace("glad", "happy"))
    options = cueboard.Options(server=server.url, wheels=wheels, rounds=1, patches=1)
    lines = "\n".join(Tables(tmp_path / "work", parts, options).lines(fractions=2)).splitlines()
    print(*lines, sep="\n")
    rows = {cells[0]: cells[1:] for line in lines for cells in [line.strip("| ").split(" | ")]}
    assert (rows["dev"], rows["precedent"]) == (["10", "60"], ["8", "114395"])
    repaired = ["global", "uniform", "targeted", *ABLATIONS, "7 training clips"]
    idle = [name for name in repaired if not rows[name][4].endswith("of 1")]
    assert idle == ["without deterministic checks"]  # the script's faults are all in its citations
    happy = np.mean([row.labels == ("happy",) for row in parts["test"]])
    assert float(rows["targeted"][2]) == pytest.approx(100 * happy, abs=0.05) != 0
    calls = {name: float(rows[name][5]) for name in ("direct", "targeted", "without the critic")}
    assert calls["direct"] == 1 == calls["targeted"] - calls["without the critic"]
