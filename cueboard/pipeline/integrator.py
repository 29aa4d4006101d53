"""The integrator under `full`: tests for conflict, asks one question, votes and describes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prompt, Prose
from cueboard.core.turns import called
from cueboard.index.entry import Precedent
from cueboard.pipeline.grounds import Grounds
from cueboard.pipeline.prediction import Conflict
from cueboard.scoring.lexicon import (
    ADJECTIVES,
    as_adjective,
    as_noun,
    emotions_asserted,
    family_of,
    valence,
)
from cueboard.scoring.probabilities import Probabilities, likeliest
from cueboard.scoring.vocabulary import Vocabulary
from cueboard.sources.agent import Agent, suggests
from cueboard.sources.board import AgentName, Board, Claim, by_agent, post, strongest

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_EARLIER_SHOWN = 3
_EVIDENCE = {"visual": "the face", "acoustic": "the voice", "lexical": "the words"}


def agent_odds(board: Board) -> dict[AgentName, Probabilities]:
    """Each agent's mean odds over its own claims; answers to questions are left out."""
    grouped: dict[AgentName, list[Probabilities]] = {}
    for claim in board:
        if claim.odds and not claim.question:
            grouped.setdefault(claim.agent, []).append(claim.odds)
    return {
        agent: {label: round(sum(o[label] for o in each) / len(each), 4) for label in each[0]}
        for agent, each in grouped.items()
    }


class Integrator:
    def __init__(self, asker: Asker, vocabulary: Vocabulary) -> None:
        self._asker = asker
        self._vocabulary = vocabulary

    async def settle(
        self, board: Board, agents: Mapping[AgentName, Agent]
    ) -> tuple[Board, Conflict | None]:
        """If two agents read opposite valences, the less sure one is asked to choose."""
        odds = agent_odds(board)
        reads = {agent: likeliest(own) for agent, own in odds.items()}
        surest_first = sorted(odds, key=lambda agent: -odds[agent][reads[agent]])
        for firm, unsure in combinations(surest_first, 2):
            if valence(reads[firm]) * valence(reads[unsure]) < 0:
                break
        else:
            return board, None
        options = sorted([reads[firm], reads[unsure]])
        question = self._asker.prompts.render("full/question", options=options).text
        claim = strongest(board, unsure, reads[unsure])
        if again := await agents[unsure].reconsider(claim, question, options):
            update = {"odds": again, "reading": suggests(again), "question": question}
            board = post(board, [claim.model_copy(update=update)])
        summary = " but ".join(
            f"{as_noun(reads[agent])} in {_EVIDENCE[agent]}" for agent in (firm, unsure)
        )
        return board, Conflict(summary=summary, asked=unsure, question=question)

    async def vote(
        self, board: Board, precedents: Sequence[Precedent], signals: "Signals"
    ) -> Probabilities | None:
        prompts, options = self._asker.prompts, self._vocabulary.options
        earlier = [
            ("the speaker" if signals.is_own(turn) else called(turn.speaker), turn.text)
            for turn in signals.earlier[-_EARLIER_SHOWN:]
        ]
        shown = {"options": options, "earlier": earlier}
        prompt = self._notes("full/integrator", board, precedents, signals.transcript, **shown)
        references = [
            prompts.render(
                "full/integrator",
                face=[one.face],
                voice=[one.voice],
                words=one.words,
                answers=[],
                earlier=[],
                precedent=[],
                options=options,
            )
            for one in prompts.references
        ]
        return await self._asker.odds("integrator", prompt, options, references)

    async def own_words(self, board: Board, transcript: str) -> list[str]:
        """The emotion words the model reaches for when it is offered no list."""
        if self._vocabulary.closed:
            return []
        prompt = self._notes("full/impression", board, (), transcript)
        impression = await self._asker.prose("integrator", prompt, Prose(1, 64))
        return [word for word in emotions_asserted(impression or "") if word in ADJECTIVES]

    async def describe(self, grounds: Grounds, objection: str | None = None) -> str | None:
        first, *others = grounds.labels
        prompt = self._notes(
            "full/revision" if objection else "full/description",
            grounds.claims,
            grounds.precedents,
            grounds.transcript,
            label=as_adjective(first),
            shades=[
                one
                for one in others
                if one in ADJECTIVES
                and one != as_adjective(first)
                and family_of(one) == family_of(first)
            ],
            lead=grounds.lead,
            sure=grounds.sure,
            objection=objection,
        )
        return await self._asker.prose("integrator", prompt, Prose(2, 120))

    def _notes(
        self,
        name: str,
        claims: Sequence[Claim],
        precedents: Sequence[Precedent],
        transcript: str,
        **more: object,
    ) -> Prompt:
        counts = Counter(label for precedent in precedents for label in precedent.labels)
        return self._asker.prompts.render(
            name,
            face=cues(claims, "visual"),
            voice=cues(claims, "acoustic"),
            words=transcript,
            answers=[claim for claim in claims if claim.question],
            precedent=[label for label, _ in counts.most_common(5)],
            alike_voices=any(precedent.channel == "voice" for precedent in precedents),
            **more,
        )


def cues(claims: Sequence[Claim], agent: AgentName) -> list[str]:
    return list(dict.fromkeys(claim.cue for claim in by_agent(claims, agent)))
