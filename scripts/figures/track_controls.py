"""The paper's six-dimension judge, on `track` and on two one-call baselines.

A fourth entry is `track`'s output for another turn. A judge that does not mark it down has not
read the dialogue, and its other marks mean little.
"""

import argparse
import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, create_model
from scipy.special import softmax

import cueboard
from cueboard import Options, TurnState
from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Backbone, Prompt
from cueboard.backbone.roles import open_backbones
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter
from cueboard.core.records import Record
from cueboard.core.roles import TRACKER
from cueboard.core.settings import AllSettings
from cueboard.core.turns import called
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.track.emotions import AT_REST, EMOTIONS, HIGHEST, LOWEST, Levels, in_words
from cueboard.dialogue.track.theory import GROUPS
from cueboard.dialogue.track.transcript import Dialogue, read_dialogues
from cueboard.pipeline.config import load_settings
from cueboard.report.talk import change_text
from scripts.figures.judged import parse_with_judge
from scripts.figures.results_page import record

DIMENSIONS = {
    "update": "Is the change of emotion the right one?",
    "grounding": "Does the explanation rest on what was really said?",
    "time": "Does the change follow on from how they felt before?",
    "persona": "Does it fit who the speaker is?",
    "appraisal": "Is the reasoning about what the event means to them sound?",
    "overall": "How good is the analysis overall?",
}
_MARKS = ("1", "2", "3", "4", "5")
_SHOWN_TURNS = 5
_Sentence = Annotated[str, Field(max_length=120)]
_Steps = create_model("Change", __base__=Record, **dict.fromkeys(EMOTIONS, Literal[-1, 0, 1]))  # type: ignore[call-overload]
_ASK = "Answer in JSON with {}, and the `change` of each emotion: -1, 0 or 1."
BASELINES = {
    "zero-shot": (["reason"], _ASK.format("a short `reason`")),
    "single-prompt CPM": (
        ["trigger", *GROUPS],
        "Appraise it by Scherer's Component Process Model. "
        + _ASK.format(f"a short sentence each on the `trigger` and on {', '.join(GROUPS)}"),
    ),
}


@dataclass(frozen=True)
class Entry:
    situation: str
    account: str
    change: Mapping[str, float]


def situation(dialogue: Dialogue, number: int, state: Mapping[str, float]) -> str:
    turns = [turn for turn, _ in dialogue.turns[: number + 1][-_SHOWN_TURNS:]]
    lines = [f"{called(t.speaker)} says: {json.dumps(t.text, ensure_ascii=False)}" for t in turns]
    return "\n".join(
        [*lines, f"Before, {called(turns[-1].speaker)} was {in_words(state) or 'calm'}."]
    )


def of_track(dialogues: Sequence[Dialogue], states: Sequence[TurnState]) -> list[Entry]:
    places = [(one, n) for one in dialogues for n, (t, _) in enumerate(one.turns) if t.speaker]
    entries = []
    for (dialogue, number), one in zip(places, states, strict=True):
        found = (check.finding for group in one.appraisals.values() for check in group.values())
        told = [f"The trigger is {one.trigger.quote!r}.", one.trigger.event, one.trigger.meaning]
        before = {emotion: one.state[emotion] - one.change[emotion] for emotion in EMOTIONS}
        account = " ".join(filter(None, [*told, *found]))
        entries.append(Entry(situation(dialogue, number, before), account, one.change))
    return entries


async def of_baseline(name: str, dialogue: Dialogue, asker: Asker) -> list[Entry]:
    fields, instruction = BASELINES[name]
    form = create_model(
        "Update", __base__=Record, **dict.fromkeys(fields, _Sentence), change=_Steps
    )  # type: ignore[call-overload]
    states: dict[str, Levels] = {}
    entries = []
    for number, (turn, _) in enumerate(dialogue.turns):
        if turn.speaker:
            state = states.get(turn.speaker, dict(AT_REST))
            shown = situation(dialogue, number, state)
            asked = f"{shown}\nHow do the emotions of {called(turn.speaker)} change? {instruction}"
            update = await asker.billing(name).form(
                TRACKER, Prompt(asked), form, 100 + 50 * len(fields)
            )
            given: dict[str, Any] = (
                update.model_dump() if update else {"change": dict.fromkeys(EMOTIONS, 0)}
            )
            steps = given.pop("change")
            new = {one: min(HIGHEST, max(LOWEST, state[one] + steps[one])) for one in EMOTIONS}
            states[turn.speaker] = new
            change = {one: new[one] - state[one] for one in EMOTIONS}
            entries.append(Entry(shown, " ".join(given.values()), change))
    return entries


async def marks(entry: Entry, judge: Backbone) -> list[float]:
    """Each is the mean of the marks, weighted by their probabilities."""
    shown = (
        f"{entry.situation}\n\nAn analyst writes: {json.dumps(entry.account, ensure_ascii=False)}\n"
        f"The analyst's change of emotion: {change_text(entry.change)}.\n"
        "Give a mark from 1 (poor) to 5 (excellent)."
    )
    asked = (Prompt(f"{shown} {question}", "My mark is") for question in DIMENSIONS.values())
    weighings = await together(judge.weigh(prompt, _MARKS) for prompt in asked)
    return [float(softmax(w.scores) @ np.arange(1, 6)) if w.scores else np.nan for w in weighings]


async def compare(
    dialogues: Sequence[Dialogue], states: Sequence[TurnState], own: Options, judging: Options
) -> None:
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(load_settings(AllSettings, own), cleanup)).open(TRACKER)
        asker = models.asker(meter := Meter())
        systems = {"track": (tracked := of_track(dialogues, states))}
        for name in BASELINES:
            each = await together(of_baseline(name, one, asker) for one in dialogues)
            systems[name] = [entry for entries in each for entry in entries]
        others = tracked[len(tracked) // 2 :] + tracked[: len(tracked) // 2]
        systems["track, for another turn"] = [
            Entry(one.situation, other.account, other.change)
            for one, other in zip(tracked, others, strict=True)
        ]
        settings = load_settings(AllSettings, judging)
        backbones, _ = await open_backbones(
            [TRACKER], settings, models.hardware, {}, cleanup, models.opened
        )
        print(f"{len(tracked)} turns, judged by {backbones[TRACKER.name].name}")
        seconds = {name: cost.seconds for name, cost in meter.stages.items()}
        seconds["track"] = sum(one.seconds for one in states)
        rows = []
        for name, entries in systems.items():
            table = np.array([await marks(entry, backbones[TRACKER.name]) for entry in entries])
            error = np.nanstd(table[:, -1]) / len(table) ** 0.5
            print(f"{name}: the overall mark's standard error is {error:.2f}", flush=True)
            pace = f"{seconds[name] / len(entries):.1f}" if name in seconds else ""
            rows.append([name, *(f"{mark:.2f}" for mark in np.nanmean(table, axis=0)), pace])
        record("track's judge", rows, keep=not any([*own.values(), *judging.values()]))
        for name in BASELINES:
            failed = sum(not entry.account for entry in systems[name])
            print(f"{name}: {failed} answers were malformed, and count as no change.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcript", type=Path)
    parser.add_argument("--limit", type=int, default=24, help="rows")
    parser.add_argument("--work", type=Path, default=Path("out/track-controls"))
    given, own, judging = parse_with_judge(parser)
    logging.basicConfig(format="%(message)s")
    states = list(cueboard.track(given.transcript, given.work, limit=given.limit, **own))
    dialogues = read_dialogues(given.transcript, given.limit, speakers_needed=True)
    asyncio.run(compare(dialogues, states, own, judging))


if __name__ == "__main__":
    main()
