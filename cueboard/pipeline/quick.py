"""The `quick` method: the same decision from precedent alone, with no language model."""

import re
from collections.abc import Mapping

from cueboard.backbone.weights import AGENT_BEHIND
from cueboard.core.labels import normalise
from cueboard.pipeline.decision import Decision, decide
from cueboard.pipeline.grounds import Grounds, grounds_for, wording
from cueboard.pipeline.prediction import Answer
from cueboard.pipeline.retrieval import Retrieved
from cueboard.scoring.lexicon import as_adjective, family_of
from cueboard.scoring.probabilities import likeliest
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.agent import Agent, suggests
from cueboard.sources.board import AgentName, by_agent, post
from cueboard.sources.lexical import carried_over

_UNREAD = "no reliable precedent reads it"
_LIKENESS = {"voice": "sound alike", "face": "look alike", "words": "are worded alike"}
_QUOTED_CHARACTERS = 200


def answer(
    agents: Mapping[AgentName, Agent], retrieved: Retrieved, transcript: str, vocabulary: Vocabulary
) -> Answer:
    readings = {
        AGENT_BEHIND.get(vote.source): suggests(
            {wording(likeliest(vote.odds), [vote], vocabulary): 1}
        )
        for vote in retrieved.votes
    }
    claims = (agent.measure(readings.get(name, _UNREAD)) for name, agent in agents.items())
    board = post((), (claim for own in claims for claim in own))
    if retrieved.carried:
        board = post(board, [carried_over(*retrieved.carried)])
    decision = decide((), retrieved, vocabulary)
    grounds = grounds_for(decision, board, retrieved.trusted, transcript, vocabulary)
    return Answer(
        description=_describe(grounds, decision),
        citations=grounds.citations,
        board=board,
        precedents=retrieved.precedents,
        **vars(decision),
    )


def _describe(grounds: Grounds, decision: Decision) -> str:
    label = as_adjective(grounds.labels[0])
    who = "The person" if {claim.agent for claim in grounds.claims} == {"visual"} else "The speaker"
    weakly = ", on weak evidence" * decision.weak_evidence
    sentences = [f"{who} {'seems' if grounds.sure else 'may be'} {label}{weakly}."]
    sentences += [f"{claim.cue.capitalize()}." for claim in by_agent(grounds.claims, "acoustic")]
    if by_agent(grounds.claims, "visual"):
        sentences.append("A face is in view.")
    if said := re.sub("[“”]", '"', grounds.transcript):  # its own must not close the quotation
        if len(said) > _QUOTED_CHARACTERS:
            sentences.append(f"The words begin “{said[:_QUOTED_CHARACTERS].rsplit(' ', 1)[0]}”.")
        else:
            sentences.append(f"The words are “{said}”")
    if ways := [_LIKENESS[one] for one in dict.fromkeys(p.channel for p in grounds.precedents)]:
        theirs = [one for precedent in grounds.precedents for one in precedent.labels]
        akin = [as_adjective(one) for one in theirs if family_of(one) == family_of(label)]
        given = f"{label} too" if normalise(label) in akin else akin[0]
        sentences.append(f"Precedents that {' or '.join(ways)} were labelled {given}.")
    return " ".join(sentences)
