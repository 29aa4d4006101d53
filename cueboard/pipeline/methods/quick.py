"""The `quick` method: the same decision from precedent alone, with no language model."""

import re
from dataclasses import replace

from cueboard.core.labels import normalise
from cueboard.pipeline.decision import Decision, decide
from cueboard.pipeline.grounds import Grounds, grounds_for, wording
from cueboard.pipeline.methods.full import Full
from cueboard.pipeline.methods.method import Method, Pace
from cueboard.pipeline.panel import Panel
from cueboard.pipeline.prediction import Answer
from cueboard.scoring.lexicon import as_adjective, family_of
from cueboard.scoring.probabilities import likeliest
from cueboard.sources.agent import suggests
from cueboard.sources.board import post
from cueboard.sources.context import Context
from cueboard.sources.registry import AGENTS, matched_by, source_named
from cueboard.sources.wording import WORDING

_UNREAD = "no reliable precedent reads it"
_QUOTED_CHARACTERS = 200


class Quick(Method):
    name = "quick"
    sources = tuple(source for source in Full.sources if not source.role)
    pools_votes = True
    patches = ("precedent", "weights")
    pace = Pace(0.02, 0.06, 0.8)

    async def answer(self, context: Context, panel: Panel) -> Answer:
        """The agents still cite and measure, and the precedent for each signal reads it."""
        votes, vocabulary = await panel.votes(context), context.vocabulary
        readings = {
            source_named(vote.source).reads: wording(likeliest(vote.odds), [vote], vocabulary)
            for vote in votes
        }
        observed = [
            claim.model_copy(update={"reading": suggests(read) if read else _UNREAD})
            for agent in AGENTS.values()
            for read in [readings.get(agent.reads)]
            for claim in agent.observe(context.signals)
        ]
        board = post((), [*observed, *await panel.claims(context)])
        decision = decide(votes, context.retrieved, vocabulary)
        grounds = grounds_for(decision, replace(context, board=board))
        return Answer(
            description=_describe(grounds, decision),
            citations=grounds.citations,
            board=board,
            **vars(decision),
        )


def _describe(grounds: Grounds, decision: Decision) -> str:
    label = as_adjective(grounds.labels[0])
    who = (
        "The person" if {claim.about for claim in grounds.claims} == {"picture"} else "The speaker"
    )
    weakly = ", on weak evidence" * decision.weak_evidence
    sentences = [f"{who} {'seems' if grounds.sure else 'may be'} {label}{weakly}."]
    for about in ("sound", "picture"):
        sentences += [f"{one.cue.capitalize()}." for one in grounds.claims if one.about == about]
    if said := re.sub("[“”]", '"', grounds.transcript):  # its own must not close the quotation
        if len(said) > _QUOTED_CHARACTERS:
            sentences.append(f"The words begin “{said[:_QUOTED_CHARACTERS].rsplit(' ', 1)[0]}”.")
        else:
            sentences.append(f"The words are “{said}”")
    matches = dict.fromkeys(map(matched_by, grounds.precedents))
    if ways := [WORDING[about].alike for about in matches if about]:
        theirs = [one for precedent in grounds.precedents for one in precedent.labels]
        akin = [as_adjective(one) for one in theirs if family_of(one) == family_of(label)]
        given = f"{label} too" if normalise(label) in akin else akin[0]
        sentences.append(f"Precedents that {' or '.join(ways)} were labelled {given}.")
    return " ".join(sentences)
