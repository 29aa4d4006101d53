"""The lexical agent: reads the transcript, and cites a quotation."""

from collections.abc import Sequence

from cueboard.backbone.protocol import Prose
from cueboard.concurrency import both, together
from cueboard.pipeline.agent import Agent, as_cue
from cueboard.pipeline.board import Citation, Claim, Odds, QuoteCitation
from cueboard.pipeline.forms import Quoted
from cueboard.records import digest
from cueboard.sentences import split_sentences

# A lone "Oh." says nothing without its neighbours. In UTF-8 a Chinese character counts as three.
_BYTES_A_CLAIM = 40
_MOST_CLAIMS = 4
_PLAIN_CUE = "the speaker says this"


class LexicalAgent(Agent):
    name = "lexical"

    async def read(self, options: Sequence[str]) -> list[Claim]:
        claims = await together(self._read_quote(quote, options) for quote in self._quotes())
        return [claim for claim in claims if claim]

    async def reconsider(self, claim: Claim, question: str, options: Sequence[str]) -> Odds | None:
        assert isinstance(claim.citation, QuoteCitation)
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

    async def _weigh(
        self, quote: str, options: Sequence[str], question: str | None = None
    ) -> Odds | None:
        prompts = self._asker.prompts
        prompt, *references = (
            prompts.render("full/lexical", words=words, options=options, question=question)
            for words in (quote, *(reference.words for reference in prompts.references))
        )
        return await self._asker.odds(self.name, prompt, options, references)

    def _hash(self, citation: Citation) -> str | None:
        assert isinstance(citation, QuoteCitation)
        return digest(citation.quote) if citation.quote in self._signals.transcript else None
