"""`track` and `reply` on cases with known answers, with the default models."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import cueboard
from cueboard import Options, Reply, TurnState
from cueboard.core.concurrency import for_each
from cueboard.core.quotations import bare
from cueboard.core.records import digest
from cueboard.core.roles import COUNCIL
from cueboard.core.settings import ReplySettings
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.council import Council, open_document_search
from cueboard.dialogue.reply.documents import read_documents
from cueboard.dialogue.track.emotions import AT_REST, EMOTIONS, HIGHEST, LOWEST
from cueboard.dialogue.track.transcript import Dialogue, read_dialogues
from cueboard.pipeline.config import load_settings
from cueboard.scoring.lexicon import denies
from tests.harness.trigger_cases import passes, read_cases, write_transcript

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

    def meld(self, turns: int = MELD_TURNS) -> tuple[list[Dialogue], list[TurnState]]:
        dialogues = read_dialogues(self.meld_file, turns, speakers_needed=True)
        states = cueboard.track(self.meld_file, self.work / "meld", limit=turns)
        return dialogues, list(states)

    def notices(
        self, folder: Path, questions: Path, **options: Any
    ) -> list[tuple[bool, bool, str]]:
        """For each question: whether it has an answer, whether the reply is right, and the two."""
        cases = read_cases(questions)
        options = Options(cache=self.work / "cache") | options
        replies = asyncio.run(_replies([case["question"] for case in cases], folder, options))
        return [
            (bool(c["answer"]), is_right(r, c["answer"], folder), f"{c['question']} {r.answer}")
            for c, r in zip(cases, replies, strict=True)
        ]

    def chat(self) -> list[Reply]:
        with cueboard.Chat(cache=self.work / "cache") as chat:
            return [chat.send(message) for message in CHAT]

    @property
    def meld_file(self) -> Path:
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


async def _replies(questions: Sequence[str], folder: Path, options: Options) -> list[Reply]:
    """Each in a conversation of its own, several at a time."""
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(load_settings(ReplySettings, options), cleanup)).open(
            COUNCIL
        )
        store, replies = await open_document_search(read_documents(folder), models), {}

        async def ask(question: str) -> None:
            replies[question] = (await Council(models, store).answer(question)).reply

        await for_each(questions, ask, _AT_ONCE)
    return [replies[question] for question in questions]
