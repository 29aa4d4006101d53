"""Records how true the face cues are, and how `verify` does on false ones."""

import argparse
from pathlib import Path

from scripts.figures.results_page import record
from tests.harness import faces
from tests.harness.corpora import Figures
from tests.harness.faults import FACE_CUES
from tests.harness.shared_models import use_shared_models
from tests.harness.verifier import Rate, planted_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/figures"), help="resumable")
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    figures = Figures(arguments.shared, arguments.work)
    photographs, videos = faces.photographs(figures), faces.acted(figures, "train")
    whole, held_out = (faces.on_photographs(photographs, held_out=one) for one in (False, True))
    train, dev = (faces.with_an_action(figures, split) for split in ("train", "dev"))
    rows = [(title, whole[title], held_out[title]) for title in whole]
    for kind, own in train.items():
        both = Rate(own.hits + dev[kind].hits, own.tries + dev[kind].tries)
        rows.append((f"{kind} Javanese clips given an action", both, dev[kind]))
    record("face cues", rows)
    rates = planted_in(videos, FACE_CUES) | planted_in(photographs, faces.CODED_CUES)
    record("planted face cues", [*rates.items(), ("own claims faulted", faces.faulted(videos))])


if __name__ == "__main__":
    main()
