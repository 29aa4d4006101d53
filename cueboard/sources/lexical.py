"""The lexical agent: reads the transcript, and cites a quotation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.core.concurrency import both
from cueboard.core.messages import quoted_start
from cueboard.core.quotations import occurrences, places
from cueboard.core.records import digest
from cueboard.core.sentences import split_sentences
from cueboard.core.turns import Turn
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, read_as
from cueboard.sources.board import Claim, QuoteCitation
from cueboard.sources.context import Context
from cueboard.sources.witness import TIME_ROUNDING, Fault, Witness

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

# A lone "Oh." says nothing without its neighbours. In UTF-8 a Chinese character counts as three.
_BYTES_A_CLAIM = 40
_MOST_CLAIMS = 4
_CLEARLY_OFF = 1.0  # seconds
_IN_CONTEXT = "the speaker's words were read in the light of this earlier turn"


class LexicalAgent(Agent):
    reads = "words"
    letter, cites = "L", QuoteCitation
    job = "reads emotion from the transcript"
    defects: ClassVar[Mapping[str, str]] = {
        "not_verbatim": "the quotation was not said",
        "wrong_time": "the quotation was not said at that time",
    }

    async def observe(self, signals: Signals) -> list[Claim]:
        count = min(_MOST_CLAIMS, 1 + len(signals.transcript.encode()) // _BYTES_A_CLAIM)
        cited = await cite_words(split_sentences(signals.transcript, count), signals)
        return [self.claim(signals, "the speaker says this", one) for one in cited]

    async def claims(self, context: Context) -> list[Claim]:
        signals = context.signals
        observed = await self.observe(signals)
        if signals.earlier and signals.transcript:
            # It is shown one earlier turn, so that its citation covers all that it rests on.
            before = await cite_turn(signals.earlier[-1], signals)
            observed.append(self.claim(signals, _IN_CONTEXT, before))
        return await self.read_all(observed, context)

    async def read(self, claim: Claim, context: Context) -> Claim | None:
        if claim.cites_earlier_turn:
            return await super().read(claim, context)
        prompt = context.asker.prompts.render("full/lexical_cue", words=_quote(claim))
        impression, found = await both(
            self.impression(prompt, context), self.weigh(claim, context, context.vocabulary.options)
        )
        return read_as(claim, found, impression=impression) if found else None

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompts, signals = context.asker.prompts, context.signals
        last = signals.earlier[-1] if claim.cites_earlier_turn else None
        asked = {
            "options": options,
            "question": question,
            "own": bool(last and signals.is_own(last)),
        }
        words = signals.transcript if last else _quote(claim)
        prompt = prompts.render("full/lexical", words=words, before=last and last.text, **asked)
        references = [
            prompts.render("full/lexical", words=one.words, before=last and one.before, **asked)
            for one in prompts.references
        ]
        return await context.asker.probabilities(self.role, prompt, options, references)

    def check(self, claim: Claim, witness: Witness) -> Iterator[Fault]:
        if not isinstance(cited := claim.citation, QuoteCitation):
            return
        words, place = witness.words, (cited.turn, cited.speaker)
        if cited.turn is not None:
            words = " … ".join(t.text for t in witness.earlier if (t.turn, t.speaker) == place)
        if not occurrences(cited.quote, words):
            expected = f"words from {quoted_start(words)}"
            yield Fault("not_verbatim", expected, quoted_start(cited.quote))
        elif claim.hash != (true := digest(cited.quote)) and (claim.hash or cited.quote in words):
            yield Fault("hash_mismatch", true, claim.hash or "no hash")
        elif when := _other_time(cited, witness):
            yield Fault("wrong_time", when, f"{cited.start:.2f} to {cited.end:.2f} s")


LEXICAL = LexicalAgent("lexical")


async def cite_words(quotes: Sequence[str], signals: Signals) -> list[QuoteCitation]:
    """Of the segment's own words. One that is not verbatim has no times."""
    return [
        _timed(QuoteCitation(quote=quote), place and await signals.when(*place))
        for quote, place in zip(quotes, places(quotes, signals.transcript), strict=True)
    ]


async def cite_turn(turn: Turn, signals: Signals) -> QuoteCitation:
    cited = QuoteCitation(quote=turn.text, turn=turn.turn, speaker=turn.speaker)
    return _timed(cited, await signals.when_earlier(turn))


def _timed(cited: QuoteCitation, span: tuple[float, float] | None) -> QuoteCitation:
    return cited.model_copy(update={"start": span[0], "end": span[1]}) if span else cited


def _other_time(cited: QuoteCitation, witness: Witness) -> str | None:
    """When it was said, if clearly not when it is cited."""
    if cited.start is None or cited.end is None or not (media := witness.media):
        return None
    low, high = media.segment.start, media.segment.end
    if cited.turn is not None and (recording := media.opened.recording):
        low, high = 0.0, recording.duration
    if not low - TIME_ROUNDING <= cited.start < cited.end <= high + TIME_ROUNDING:
        return f"a time within {low:.2f} to {high:.2f} s"
    own = occurrences(cited.quote, witness.transcript) if cited.turn is None else []
    # Given and heard words are timed a little differently, and either may bear the claim out.
    for heard in (False, True):
        times = media.word_times(witness.transcript, heard=heard)
        spans = [span for place in own if (span := times.of(*place))]
        off = [max(abs(start - cited.start), abs(end - cited.end)) for start, end in spans]
        if not spans or len(spans) < len(own) or min(off) <= _CLEARLY_OFF:
            return None
    return " or ".join(f"{start:.2f} to {end:.2f} s" for start, end in spans)


def _quote(claim: Claim) -> str:
    assert isinstance(claim.citation, QuoteCitation)
    return claim.citation.quote
