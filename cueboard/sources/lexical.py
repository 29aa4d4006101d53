"""The lexical agent: reads the transcript, and cites a quotation."""

from collections.abc import Sequence

from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both, together
from cueboard.core.records import digest
from cueboard.core.sentences import split_sentences
from cueboard.core.turns import Turn
from cueboard.pipeline.forms import Quoted
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, as_cue, suggests
from cueboard.sources.board import Citation, Claim, QuoteCitation

# A lone "Oh." says nothing without its neighbours. In UTF-8 a Chinese character counts as three.
_BYTES_A_CLAIM = 40
_MOST_CLAIMS = 4
_PLAIN_CUE = "the speaker says this"
_REPLY_CUE = "the speaker's words follow these"
_CARRIED_CUE = "in precedent, words like these bear on the turns after them"


class LexicalAgent(Agent):
    name = "lexical"

    async def read(self, options: Sequence[str]) -> list[Claim]:
        own, in_context = await both(
            together(self._read_quote(quote, options) for quote in self._quotes()),
            self._read_as_reply(options),
        )
        return [claim for claim in (*own, in_context) if claim]

    async def reconsider(
        self, claim: Claim, question: str, options: Sequence[str]
    ) -> Probabilities | None:
        assert isinstance(claim.citation, QuoteCitation)
        if claim.cites_earlier_turn:
            return await self._weigh(self._signals.transcript, options, question, in_context=True)
        return await self._weigh(claim.citation.quote, options, question)

    async def report(self, question: str | None = None) -> list[Claim]:
        if not self._signals.transcript:
            return []
        prompt = self._asker.prompts.render(
            "paper/lexical", transcript=self._signals.transcript, question=question
        )
        quoted = await self._asker.form(self.name, prompt, Quoted, 420)
        return [
            self._claim(
                one.cue,
                f"suggests {one.emotion}",
                QuoteCitation(quote=one.quote),
                question=question,
            )
            for one in (quoted.claims if quoted else [])
        ]

    def measure(self, reading: str) -> list[Claim]:
        return [
            self._claim(_PLAIN_CUE, reading, QuoteCitation(quote=one)) for one in self._quotes()
        ]

    def _quotes(self) -> list[str]:
        transcript = self._signals.transcript
        count = min(_MOST_CLAIMS, 1 + len(transcript.encode()) // _BYTES_A_CLAIM)
        return split_sentences(transcript, count)

    async def _read_quote(self, quote: str, options: Sequence[str]) -> Claim | None:
        prompt = self._asker.prompts.render("full/lexical_cue", words=quote)
        cue, odds = await both(
            self._asker.prose(self.name, prompt, Prose(1, 72)), self._weigh(quote, options)
        )
        # A quotation needs no gloss to be evidence, so a malformed one does not cost the vote.
        cue = as_cue(cue) if cue else _PLAIN_CUE
        return self._claim(cue, odds, QuoteCitation(quote=quote)) if odds else None

    async def _read_as_reply(self, options: Sequence[str]) -> Claim | None:
        """It is shown one earlier turn, so that its citation covers all that it rests on."""
        if not (self._signals.earlier and self._signals.transcript):
            return None
        odds = await self._weigh(self._signals.transcript, options, in_context=True)
        return self._claim(_REPLY_CUE, odds, _citing(self._signals.earlier[-1])) if odds else None

    async def _weigh(
        self,
        quote: str,
        options: Sequence[str],
        question: str | None = None,
        *,
        in_context: bool = False,
    ) -> Probabilities | None:
        prompts, asked = self._asker.prompts, {"options": options, "question": question}
        last = self._signals.earlier[-1] if in_context else None
        own = last is not None and self._signals.is_own(last)
        before = last and last.text
        prompt = prompts.render("full/lexical", words=quote, before=before, own=own, **asked)
        references = [
            prompts.render(
                "full/lexical", words=one.words, before=last and one.before, own=own, **asked
            )
            for one in prompts.references
        ]
        return await self._asker.odds(self.name, prompt, options, references)

    def _hash(self, citation: Citation) -> str | None:
        assert isinstance(citation, QuoteCitation)
        said = citation.quote in self._signals.transcript or citation.turn is not None
        return digest(citation.quote) if said else None


def carried_over(turn: Turn, label: str) -> Claim:
    """The turn on which the precedent's vote from context rests most."""
    return Claim(
        agent="lexical",
        cue=_CARRIED_CUE,
        reading=suggests({label: 1.0}),
        citation=_citing(turn),
        hash=digest(turn.text),
    )


def _citing(turn: Turn) -> QuoteCitation:
    return QuoteCitation(quote=turn.text, turn=turn.turn, speaker=turn.speaker)
