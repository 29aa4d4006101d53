"""Measures the CPU default model's weights, which the built-in prompt set carries.

It reads training clips beside the whole starter index, which holds each of them out.
"""

import argparse
import csv
import logging
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import cueboard
from cueboard.backbone.defaults import defaults_for
from cueboard.backbone.prompt_set import BUILT_IN, PromptSet
from cueboard.backbone.weights import Weights
from cueboard.formats.manifest import read_manifest
from cueboard.report.fits import calibration_text
from tests.harness.shared_models import use_shared_models

ACTED = "crema-d"
CLIPS = {"crema-d": 70, "fer2013": 70, "goemotions": 100}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--starter", type=Path, default=Path("out/starter"), help="its --work")
    parser.add_argument("--work", type=Path, default=Path("out/calibration"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.data.parent)
    logging.basicConfig(format="%(message)s")
    prompts, manifest = arguments.work / "prompts", arguments.work / "clips.csv"
    prompts.mkdir(parents=True, exist_ok=True)
    unmeasured = PromptSet().weights.model_copy(update={"models": {}})
    (prompts / "weights.json").write_text(unmeasured.model_dump_json(), encoding="utf-8")
    write_sample(arguments.data.resolve(), manifest)
    model = defaults_for(0).backbone
    run = cueboard.run(
        manifest, arguments.work / "run", model=model, index=arguments.starter, prompts=prompts
    )
    weights = measured(run, manifest)
    # The acted clips' words carry nothing, so they show what the lexical agent is worth then.
    acted = measured(run, arguments.data / ACTED / "train.csv").models[model].with_precedent
    weights.models[model].with_idle_precedent["lexical"] = acted["lexical"]
    text = weights.model_dump_json(indent=2, exclude={"indexes"})
    (BUILT_IN / "weights.json").write_text(text + "\n", encoding="utf-8")


def measured(run: cueboard.Run, gold: Path) -> Weights:
    with TemporaryDirectory() as fitted:
        print(calibration_text(cueboard.calibrate(run, gold, fitted)))
        return PromptSet(Path(fitted)).weights


def write_sample(data: Path, manifest: Path) -> None:
    with manifest.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["name", "path", "text", "labels", "speaker"])
        for corpus, count in CLIPS.items():
            for row in random.Random(0).sample(read_manifest(data / corpus / "train.csv"), count):
                clip = row.clip
                table.writerow(
                    [clip.name, clip.path, clip.text, ",".join(row.labels), clip.speaker]
                )


if __name__ == "__main__":
    main()
