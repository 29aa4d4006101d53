"""Records how true the face cues are, and how `verify` does on false ones."""

import argparse
from pathlib import Path

from scripts.figures.results_page import Cells, record
from tests.harness import faces
from tests.harness.corpora import Figures
from tests.harness.faults import FACE_CUES
from tests.harness.shared_models import use_shared_models, without_shared_models
from tests.harness.verifier import Rate, planted_in


def cue_rows(figures: Figures) -> list[Cells]:
    photographs = faces.photographs(figures)
    whole, held_out = (faces.on_photographs(photographs, held_out=one) for one in (False, True))
    rows: list[Cells] = [(title, whole[title], held_out[title]) for title in whole]
    train, dev = (faces.with_an_action(figures, split) for split in ("train", "dev"))
    for kind, own in train.items():
        both = Rate(own.hits + dev[kind].hits, own.tries + dev[kind].tries)
        rows.append((f"{kind} Javanese clips given an action", both, ""))
    return rows


def record_plain(figures: Figures) -> None:
    record("plain face cues", cue_rows(figures))
    rates = planted_in(videos := faces.acted(figures, "train"), FACE_CUES)
    rates["the videos' own claims, which must pass"] = faces.passed(videos)
    record("plain face cues", ((f"`verify`: {title}", rate, "") for title, rate in rates.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    parser.add_argument("--plain", action="store_true", help="without YuNet and the landmarker")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    figures = Figures(arguments.shared, arguments.work)
    if arguments.plain:
        with without_shared_models():
            record_plain(faces.apart(figures))
        return
    photographs, videos = faces.photographs(figures), faces.acted(figures, "train")
    record("face cues", cue_rows(figures))
    rates = planted_in(videos, FACE_CUES) | planted_in(photographs, faces.CODED_CUES)
    rates["the videos' own claims, which must pass"] = faces.passed(videos)
    record("planted face cues", rates.items())


if __name__ == "__main__":
    main()
