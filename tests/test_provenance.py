import json

import pytest
from recordings import talk
from support import EXAMPLE, cli

import cueboard


@pytest.mark.integration
def test_a_run_names_its_version_and_every_model(tmp_path):
    cueboard.run(
        [EXAMPLE, talk(tmp_path / "long.wav", [1, 20], 35)],
        tmp_path,
        method="quick",
        labels="boldogság,sad",
    )
    named = json.loads((tmp_path / "run.json").read_text("utf-8"))["provenance"]
    assert named["version"] == cueboard.__version__ == cli("--version").stdout.split()[-1]
    encoders = {f"{one}_encoder" for one in ("voice", "face", "words", "label")}
    assert named["models"].keys() == {
        "faces",
        "face_meter",
        "speech",
        "transcriber",
        "voiceprints",
        *encoders,
    }
    assert all(one["name"] and one["revision"] for one in named["models"].values())
