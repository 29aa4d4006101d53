"""Two-turn cases with a known effect on the listener, as a transcript for `track`."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

Case = Mapping[str, str]


def read_cases(path: Path) -> list[Case]:
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def write_transcript(cases: Sequence[Case], path: Path) -> Path:
    rows = (
        {"dialogue": number, "turn": turn, "speaker": speaker, "text": case[column]}
        for number, case in enumerate(cases)
        for turn, speaker, column in ((1, "A", "said"), (2, "B", "answer"))
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path


def passes(case: Case, change: Mapping[str, float]) -> bool:
    """Its emotion rises and at most two others do. For `none`, at most one changes."""
    if case["rises"] == "none":
        return sum(step != 0 for step in change.values()) <= 1
    return change[case["rises"]] > 0 and sum(step > 0 for step in change.values()) <= 3
