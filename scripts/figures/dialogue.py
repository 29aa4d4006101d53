"""Makes the figures of docs/dialogue-figures.md for `track` and `reply`, on the default models."""

import argparse
import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import cueboard
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter
from cueboard.core.settings import load_settings
from cueboard.dialogue.history import History
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.track.emotions import EMOTIONS, largest_rise
from cueboard.dialogue.track.scene import ROLE, Scene
from cueboard.dialogue.track.transcript import Dialogue
from cueboard.formats.manifest import read_manifest
from cueboard.scoring.probabilities import likeliest
from tests.harness.dialogues import (
    CHAT,
    DialogueFigures,
    faults_in,
)

CASES = Path(__file__).resolve().parents[2] / "tests/dialogue"


async def _one_call(dialogues: Sequence[Dialogue]) -> tuple[list[str | None], float]:
    """The emotion that the same model names when asked once, with its bias removed."""
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(load_settings(), cleanup)).open(ROLE)
        asker = models.asker(meter := Meter())
        answers = []
        for dialogue in dialogues:
            turns = tuple(turn for turn, _ in dialogue.turns)
            scenes = (
                Scene(str(turn.speaker), History(0, "", turns[: n + 1]), (), {}).last_exchange()
                for n, turn in enumerate(turns)
            )
            answers += await together(s.odds(asker, "emotion", EMOTIONS, notes=()) for s in scenes)
    return [(odds and likeliest(odds)) or None for odds in answers], meter.stages[
        ROLE
    ].seconds / len(answers)


def meld_lines(figures: DialogueFigures) -> Iterator[str]:
    dialogues, states = figures.meld()
    labels = {
        (row.clip.dialogue, row.clip.turn): row.labels[0]
        for row in read_manifest(figures.meld_file)
    }
    gold = [labels[one.dialogue, one.turn] for one in states]
    felt = [number for number, label in enumerate(gold) if label != "neutral"]
    named, seconds = asyncio.run(_one_call(dialogues))
    rises = [largest_rise(one.change) for one in states]
    commonest, count = Counter(gold[n] for n in felt).most_common(1)[0]
    summary = cueboard.open_track(figures.work / "meld").summary
    yield f"{len(states)} turns, {len(felt)} not neutral"
    yield f"faults: {faults_in(dialogues, states)}"
    for title, answers, pace in (
        ("track", rises, summary.seconds_a_turn),
        ("one call", named, seconds),
    ):
        share = sum(answers[n] == gold[n] for n in felt) / len(felt)
        yield f"{title}: {share:.1%} at {pace:.2f} s a turn"
    yield f"always {commonest}: {count / len(felt):.1%}; chance: {1 / len(EMOTIONS):.1%}"
    calm = [rises[n] is None for n, label in enumerate(gold) if label == "neutral"]
    yield f"nothing rises on {sum(calm)} of {len(calm)} neutral turns"
    for kind in ("neutral", "felt"):
        own = [
            max(s.change.values())
            for s, g in zip(states, gold, strict=True)
            if (g == "neutral") == (kind == "neutral")
        ]
        yield f"mean largest rise on {kind} turns: {sum(own) / len(own):.2f}"
    yield f"critic: {dict(Counter(one.critique.verdict for one in states))}"
    yield f"malformed: {summary.malformed}"
    yield ", ".join(f"{name} {cost.seconds:.0f} s" for name, cost in summary.cost.items())


def main() -> None:
    parts = ("triggers", "meld", "notices", "chat")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--work", type=Path, default=Path("out/dialogue"), help="resumable")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    figures, cases = (
        DialogueFigures(arguments.shared, arguments.work),
        arguments.shared / "dialogue",
    )
    chosen = arguments.parts or parts
    for file in (cases / "triggers.csv", CASES / "triggers.csv") * ("triggers" in chosen):
        passed = figures.triggers(file)
        print(f"{file}: {sum(passed)} of {len(passed)}", flush=True)
    if "meld" in chosen:
        print(*meld_lines(figures), sep="\n", flush=True)
    sets = [
        (cases / "notices", cases / "questions.csv"),
        (CASES / "notices", CASES / "questions.csv"),
    ]
    for folder, questions in sets * ("notices" in chosen):
        tally, began = Counter[tuple[bool, bool]](), time.perf_counter()
        for answerable, right, told in figures.notices(folder, questions):
            tally[answerable, right] += 1
            print("right" if right else "WRONG", told, flush=True)
        for kind, title in ((True, "answered"), (False, "declined")):
            print(
                f"{title} rightly: {tally[kind, True]} of {tally[kind, True] + tally[kind, False]}"
            )
        print(f"{time.perf_counter() - began:.0f} s", flush=True)
    if "chat" in chosen:
        for message, reply in zip(CHAT, figures.chat(), strict=True):
            print(f"{message}\n  {' and '.join(reply.winners)}: {reply.answer}")


if __name__ == "__main__":
    main()
