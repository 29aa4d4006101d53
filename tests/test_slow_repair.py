"""Repair on real recordings, and the paper's tables on a small made-up MER folder."""

import json
import subprocess
import sys

import numpy as np
import pytest
from mock_server import obliging
from support import ROOT, write_manifest, write_wave

import cueboard

pytestmark = pytest.mark.slow

PARTS = ("train", "dev", "test", "precedent")


def test_repair_lifts_the_starter_on_ravdess_and_a_run_reproduces_it(figures):
    train, dev, test = (figures.shared / f"data/ravdess/{n}.csv" for n in ("train", "dev", "test"))
    out = figures.work / "repair-ravdess"
    ledger = cueboard.repair(train, dev, out, test=test, method="quick")
    start, end = (one.scores.accuracy for one in (ledger.test_start, ledger.test_end))
    assert end - start >= 0.15
    assert all(one.clusters[0].clips >= 5 for one in ledger.kept)
    used = {name: out / name for name in ("index", "prompts")}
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
    server.script = lambda body: (200, json.dumps(obliging(body)[1]).replace("glad", "happy"))
    (config := tmp_path / "c.toml").write_text("rounds = 1\npatches = 1")

    def tables_in(work, seed):
        command = [sys.executable, ROOT / "scripts/paper_tables.py", folder, "--wheels", wheels]
        command += ["--work", tmp_path / work, "--seed", str(seed), "--fractions", "2"]
        command += ["--server", server.url, "--config", config]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def split(work):
        files = {part: tmp_path / work / f"{part}.jsonl" for part in PARTS}
        return {
            part: list(map(json.loads, file.read_text("utf-8").splitlines()))
            for part, file in files.items()
        }

    for work, seed in (("again", 0), ("other", 1)):
        with tables_in(work, seed) as process:
            assert any("seeded draws" in line for line in process.stdout)
            process.kill()
    with tables_in("work", 0) as process:
        lines = process.stdout.read().splitlines()
    print(*lines, sep="\n")
    assert process.returncode == 0
    parts = split("work")
    assert split("again") == parts != split("other")
    assert sorted(row["name"] for rows in parts.values() for row in rows) == names
    rows = {cells[0]: cells[1:] for line in lines for cells in [line.strip("| ").split(" | ")]}
    assert (rows["dev"], rows["precedent"]) == (["10", "60"], ["8", "114395"])
    ablations = [name for name in rows if name.startswith("without ")]
    assert len(ablations) == 6
    repaired = ["global", "uniform", "targeted", *ablations, "7 training clips"]
    idle = [name for name in repaired if not rows[name][4].endswith("of 1")]
    assert idle == ["without deterministic checks"]  # the script's faults are all in its citations
    happy = np.mean(["happy" in row["labels"] for row in parts["test"]])
    assert float(rows["targeted"][2]) == pytest.approx(100 * happy, abs=0.05) != 0
    calls = {name: float(rows[name][5]) for name in ("direct", "targeted", "without the critic")}
    assert calls["direct"] == 1 == calls["targeted"] - calls["without the critic"]
