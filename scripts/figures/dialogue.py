"""Records the figures of `track` and `reply`, on the default models."""

import argparse
import asyncio
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import cueboard
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter
from cueboard.core.roles import TRACKER
from cueboard.core.settings import AllSettings
from cueboard.dialogue.history import History
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.track.emotions import EMOTIONS, largest_rise
from cueboard.dialogue.track.scene import Scene
from cueboard.dialogue.track.transcript import Dialogue
from cueboard.formats.manifest import read_manifest
from cueboard.scoring.probabilities import likeliest
from scripts.figures.results_page import percent, record
from tests.harness.dialogues import (
    CHAT,
    DialogueFigures,
    faults_in,
)

CASES = Path(__file__).resolve().parents[2] / "tests/dialogue"


async def _one_call(dialogues: Sequence[Dialogue]) -> tuple[list[str | None], float]:
    """The emotion that the same model names when asked once, with its bias removed."""
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(AllSettings(), cleanup)).open(TRACKER)
        asker = models.asker(meter := Meter())
        answers = []
        for dialogue in dialogues:
            turns = tuple(turn for turn, _ in dialogue.turns)
            scenes = (
                Scene(str(turn.speaker), History(0, "", turns[: n + 1]), (), {}).last_exchange()
                for n, turn in enumerate(turns)
            )
            answers += await together(
                s.probabilities(asker, "emotion", EMOTIONS, notes=()) for s in scenes
            )
    return [(odds and likeliest(odds)) or None for odds in answers], meter.stages[
        TRACKER.name
    ].seconds / len(answers)


def meld_lines(figures: DialogueFigures) -> Iterator[str]:
    """Records the scores, and gives the details behind them."""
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

    def right(answers: Sequence[str | None]) -> str:
        return percent(sum(answers[n] == gold[n] for n in felt) / len(felt))

    rows = [
        ["`track`", right(rises), f"{summary.seconds_a_turn:.1f}"],
        ["one call", right(named), f"{seconds:.1f}"],
        ["always the commonest label", percent(count / len(felt)), ""],
    ]
    record("track", rows)
    yield f"the commonest label: {commonest}"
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


def notices(figures: DialogueFigures, cases: Path) -> list[str]:
    """How many questions were answered rightly, and how many were declined rightly."""
    outcomes = figures.notices(cases / "notices", cases / "questions.csv")
    for _, right, told in outcomes:
        print("right" if right else "WRONG", told, flush=True)
    return [
        _count([right for answerable, right, _ in outcomes if answerable == kind])
        for kind in (True, False)
    ]


def _count(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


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
    sets = {"shared": cases, "in the tests": CASES}
    if "triggers" in chosen:
        passed = {name: figures.triggers(one / "triggers.csv") for name, one in sets.items()}
        record("triggers", ([name, _count(own)] for name, own in passed.items()))
    if "meld" in chosen:
        print(*meld_lines(figures), sep="\n", flush=True)
    if "notices" in chosen:
        record("documents", ([name, *notices(figures, one)] for name, one in sets.items()))
    if "chat" in chosen:
        for message, reply in zip(CHAT, figures.chat(), strict=True):
            print(f"{message}\n  {' and '.join(reply.winners)}: {reply.answer}")


if __name__ == "__main__":
    main()
