"""Makes the figures of docs/dialogue-figures.md for `track` and `reply`, on the default models."""

import argparse
import asyncio
import logging
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from trigger_cases import passes, read_cases, write_transcript

import cueboard
from cueboard import Reply, TurnState
from cueboard.core.concurrency import for_each, together
from cueboard.core.cost import Meter
from cueboard.core.quotations import bare
from cueboard.core.records import digest
from cueboard.core.settings import load_settings
from cueboard.dialogue.history import History
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.council import Council, open_document_search
from cueboard.dialogue.reply.documents import read_documents
from cueboard.dialogue.track.emotions import AT_REST, EMOTIONS, HIGHEST, LOWEST, largest_rise
from cueboard.dialogue.track.scene import ROLE, Scene
from cueboard.dialogue.track.transcript import Dialogue, read_dialogues
from cueboard.formats.manifest import read_manifest
from cueboard.scoring.lexicon import denies
from cueboard.scoring.probabilities import likeliest

CASES = Path(__file__).resolve().parent.parent / "tests/dialogue"
MELD_TURNS = 150
CHAT = (
    "My dog Biscuit is having an operation tomorrow, and I cannot sleep.",
    "The vet says that it is routine, but he is twelve years old.",
    "Remind me, what did I say my dog is called?",
)
_AT_ONCE = 4


@dataclass(frozen=True)
class DialogueFigures:
    """Whatever `work` already holds is reused."""

    shared: Path
    work: Path

    def triggers(self, cases_file: Path) -> list[bool]:
        cases, name = read_cases(cases_file), f"triggers-{digest(cases_file.read_bytes())[:8]}"
        transcript = write_transcript(cases, self.work / f"{name}.jsonl")
        states = [one for one in cueboard.track(transcript, self.work / name) if one.speaker == "B"]
        return [passes(case, one.change) for case, one in zip(cases, states, strict=True)]

    def meld(self) -> tuple[list[Dialogue], list[TurnState]]:
        dialogues = read_dialogues(self._meld_file, MELD_TURNS, speakers_needed=True)
        states = cueboard.track(self._meld_file, self.work / "meld", limit=MELD_TURNS)
        return dialogues, list(states)

    def meld_lines(self) -> Iterator[str]:
        dialogues, states = self.meld()
        labels = {
            (row.clip.dialogue, row.clip.turn): row.labels[0]
            for row in read_manifest(self._meld_file)
        }
        gold = [labels[one.dialogue, one.turn] for one in states]
        felt = [number for number, label in enumerate(gold) if label != "neutral"]
        named, seconds = asyncio.run(_one_call(dialogues))
        rises = [largest_rise(one.change) for one in states]
        commonest, count = Counter(gold[n] for n in felt).most_common(1)[0]
        summary = cueboard.open_track(self.work / "meld").summary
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

    def notices(self, folder: Path, questions: Path) -> list[tuple[bool, bool, str]]:
        """For each question: whether it has an answer, whether the reply is right, and the two."""
        cases = read_cases(questions)
        replies = asyncio.run(_replies([case["question"] for case in cases], folder, self.work))
        return [
            (bool(c["answer"]), is_right(r, c["answer"], folder), f"{c['question']} {r.answer}")
            for c, r in zip(cases, replies, strict=True)
        ]

    def chat(self) -> list[Reply]:
        with cueboard.Chat(cache=self.work / "cache") as chat:
            return [chat.send(message) for message in CHAT]

    @property
    def _meld_file(self) -> Path:
        return self.shared / "data/meld/dev_sent_emo.csv"


def faults_in(dialogues: Sequence[Dialogue], states: Sequence[TurnState]) -> list[str]:
    """Checked apart from the product's own critic."""
    said = {(one.name, turn.turn): turn.text for one in dialogues for turn, _ in one.turns}
    faults = []
    for name, own in groupby(states, lambda one: one.dialogue):
        last: dict[str, dict[str, float]] = defaultdict(lambda: dict(AT_REST))
        for one in own:
            expected = {e: last[one.speaker][e] + one.change[e] for e in EMOTIONS}
            last[one.speaker] = one.state
            if one.state != expected or not all(LOWEST <= v <= HIGHEST for v in expected.values()):
                faults.append(f"the state at {name}/{one.turn}")
            if one.trigger.quote not in said[name, one.trigger.turn]:
                faults.append(f"the quotation at {name}/{one.turn}")
    return faults


def is_right(reply: Reply, expected: str, folder: Path) -> bool:
    """A "no" is right if the reply denies or restricts, which is why the replies are printed."""
    if reply.declined or not expected:
        return reply.declined and not (expected or reply.sources)
    if not reply.sources or not all(
        one.quote in (folder / one.file).read_text("utf-8") for one in reply.sources
    ):
        return False
    if expected == "no":
        return denies(reply.answer) or bool(re.search(r"\b(only|may stay)\b", reply.answer))
    return bare(expected) in bare(reply.answer)


async def _replies(questions: Sequence[str], folder: Path, work: Path) -> list[Reply]:
    """Each in a conversation of its own, several at a time."""
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(load_settings(cache=work / "cache"), cleanup)).open(
            "council"
        )
        store, replies = await open_document_search(read_documents(folder), models), {}

        async def ask(question: str) -> None:
            replies[question] = (await Council(models, store).answer(question)).reply

        await for_each(questions, ask, _AT_ONCE)
    return [replies[question] for question in questions]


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
        print(*figures.meld_lines(), sep="\n", flush=True)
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
