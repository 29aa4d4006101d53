"""Records how true the voice cues are, and how many false ones `verify` finds."""

import argparse
import tempfile
from pathlib import Path

from scripts.figures.results_page import record
from tests.harness.shared_models import use_shared_models
from tests.harness.voices import Voices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    arguments = parser.parse_args()
    use_shared_models(arguments.shared)
    with tempfile.TemporaryDirectory() as folder:
        record("voice cues", Voices(arguments.shared / "data", Path(folder)).figures().items())


if __name__ == "__main__":
    main()
