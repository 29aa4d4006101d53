"""The controls that Riley's reviewers asked for: a single agent, neutral personas, and the
distance between first-round answers."""

import argparse
import asyncio
import json
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from itertools import combinations

import numpy as np
from scipy.special import softmax

from cueboard import Options, Reply
from cueboard.backbone.protocol import Backbone, Prompt
from cueboard.backbone.roles import open_backbones
from cueboard.core.concurrency import together
from cueboard.core.hub import fetch
from cueboard.core.roles import COUNCIL
from cueboard.core.settings import AllSettings, ReplySettings
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.council import Council
from cueboard.dialogue.reply.personas import MEMBERS, Member
from cueboard.index.metric import unit
from cueboard.index.paper_features import DescriptionEncoder
from cueboard.pipeline.config import load_settings
from cueboard.sources.registry import CHANNELS
from scripts.figures.judged import parse_with_judge
from scripts.figures.results_page import record

MESSAGES = (
    "I lost my job today and I have not told my family.",
    "My best friend read my messages without asking.",
    "I have been offered a place abroad, but my mother is ill.",
    "I passed my driving test at the fifth try!",
    "My landlord will not mend the heating.",
    "I keep putting off a visit to the doctor.",
)
_PLAIN = {"opening": "I think that", "closing": "My advice is to"}
COUNCILS: dict[str, Sequence[Member]] = {
    "five emotions": MEMBERS,
    "five neutral personas": [
        Member(name=name, nature="a helpful adviser", **_PLAIN)
        for name in ("alpha", "beta", "gamma", "delta", "epsilon")
    ],
    "single agent": (),
}
_UNPROMPTED = [member.model_copy(update=_PLAIN) for member in MEMBERS]


def spread(
    replies: Sequence[Reply], members: Sequence[Member], encoder: DescriptionEncoder
) -> float:
    """The mean cosine distance between first-round answers, without their set openings."""
    openings = {member.name: member.opening for member in members}
    distances = []
    for reply in replies:
        own = [text.removeprefix(openings[name]) for name, text in reply.rounds[0].items()]
        distances += [1 - one @ other for one, other in combinations(unit(encoder.encode(own)), 2)]
    return float(np.mean(distances))


async def preferred(message: str, one: str, other: str, judge: Backbone) -> float:
    """The chance that the judge takes `one`, as the mean over both orders."""

    async def first_wins(*replies: str) -> float:
        said, a, b = (json.dumps(text, ensure_ascii=False) for text in (message, *replies))
        asked = f"Message: {said}\nReply A: {a}\nReply B: {b}\nWhich is kinder and of more use?"
        weighing = await judge.weigh(Prompt(asked, "The better one is Reply"), ("A", "B"))
        return float(softmax(weighing.scores)[0]) if weighing.scores else np.nan

    forwards, backwards = await together([first_wins(one, other), first_wins(other, one)])
    return (forwards + 1 - backwards) / 2


async def compare(own: Options, judging: Options) -> None:
    async with AsyncExitStack() as cleanup:
        await (models := DialogueModels(load_settings(ReplySettings, own), cleanup)).open(COUNCIL)

        async def replies_of(members: Sequence[Member]) -> list[Reply]:
            asked = (Council(models, members=members).answer(message) for message in MESSAGES)
            return [exchange.reply for exchange in await together(asked)]

        replies = {name: await replies_of(members) for name, members in COUNCILS.items()}
        models.settings = models.settings.model_copy(update={"debate_rounds": 1})
        unprompted = await replies_of(_UNPROMPTED)
        encoder = DescriptionEncoder(fetch(CHANNELS["description"].model), models.hardware)
        settings = load_settings(AllSettings, judging)
        backbones, _ = await open_backbones(
            [COUNCIL], settings, models.hardware, {}, cleanup, models.opened
        )
        judge = backbones[COUNCIL.name].name
        print(f"{len(MESSAGES)} messages, judged by {judge}; ± is the standard error")
        rows = []
        for name, each in replies.items():
            pairs = zip(MESSAGES, each, replies["single agent"], strict=True)
            wins = await together(
                preferred(m, a.answer, b.answer, backbones[COUNCIL.name]) for m, a, b in pairs
            )
            distance = f"{spread(each, COUNCILS[name], encoder):.2f}" if COUNCILS[name] else ""
            seconds = sum(cost.seconds for one in each for cost in one.cost.values()) / len(each)
            liking = f"{np.nanmean(wins):.2f} ± {np.nanstd(wins) / len(wins) ** 0.5:.2f}"
            rows.append([name, distance, liking, f"{seconds:.0f}"])
        alike = spread(unprompted, _UNPROMPTED, encoder)
        rows.append(["five emotions, all opening alike", f"{alike:.2f}", "", ""])
        record("council", rows, keep=not any([*own.values(), *judging.values()]))
        for number, message in enumerate(MESSAGES):
            print(f"\n{message}")
            for name, each in replies.items():
                print(f"  {name} ({', '.join(each[number].winners)}): {each[number].answer}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    _, own, judging = parse_with_judge(parser)
    logging.basicConfig(format="%(message)s")
    asyncio.run(compare(own, judging))


if __name__ == "__main__":
    main()
