"""The acoustic agent: reads prosody, and cites a stretch of sound."""

from collections.abc import Sequence

from cueboard.core.concurrency import together
from cueboard.core.records import digest
from cueboard.media.observations import Prosody, Speech
from cueboard.media.sound import excerpt
from cueboard.pipeline.forms import Heard
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent
from cueboard.sources.board import Citation, Claim, ReportedProsody, SpanCitation

_MOST_CLAIMS = 4
_LONG_PAUSE = 1.0


class AcousticAgent(Agent):
    name = "acoustic"

    async def read(self, options: Sequence[str]) -> list[Claim]:
        claims = await together(self._read_span(one, options) for one in self._longest())
        return [claim for claim in claims if claim]

    async def reconsider(
        self, claim: Claim, question: str, options: Sequence[str]
    ) -> Probabilities | None:
        return await self._weigh(claim.cue, options, question)

    async def report(self, question: str | None = None) -> list[Claim]:
        if not self._signals.speech:
            return []
        prompt = self._asker.prompts.render(
            "paper/acoustic", speech=self._signals.speech, question=question
        )
        heard = await self._asker.form(self.name, prompt, Heard, 480)
        return [
            self._claim(
                one.cue,
                f"suggests {one.emotion}",
                SpanCitation(start=one.start, end=one.end),
                prosody=ReportedProsody(
                    pitch_mean=one.pitch_mean, energy=one.energy, rate=one.rate
                ),
                question=question,
            )
            for one in (heard.claims if heard else [])
        ]

    def measure(self, reading: str) -> list[Claim]:
        return [self._claim_about(speech, reading) for speech in self._longest()]

    def _longest(self) -> list[Speech]:
        speech = self._signals.speech
        longest = sorted(speech, key=lambda one: one.start - one.end)[:_MOST_CLAIMS]
        return [one for one in speech if one in longest]

    async def _read_span(self, speech: Speech, options: Sequence[str]) -> Claim | None:
        odds = await self._weigh(self._cue(speech), options)
        return self._claim_about(speech, odds) if odds else None

    def _claim_about(self, speech: Speech, reading: str | Probabilities) -> Claim:
        span = SpanCitation(start=speech.start, end=speech.end)
        return self._claim(self._cue(speech), reading, span, prosody=speech.prosody)

    def _cue(self, speech: Speech) -> str:
        # Before the first words there is only lead-in, or another speaker's turn.
        return in_words(speech.prosody, after_speech=speech is not self._signals.speech[0])

    async def _weigh(
        self, cue: str, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompts = self._asker.prompts
        prompt, *references = (
            prompts.render("full/acoustic", voice=voice, options=options, question=question)
            for voice in (cue, *(reference.voice for reference in prompts.references))
        )
        return await self._asker.odds(self.name, prompt, options, references)

    def _hash(self, citation: Citation) -> str | None:
        assert isinstance(citation, SpanCitation)
        samples = excerpt(self._signals.source.sound, citation.start, citation.end)
        return digest(samples) if samples.size else None


def in_words(prosody: Prosody, *, after_speech: bool) -> str:
    """Small models and entailment models cannot read the numbers, so code says what they mean.

    Each bound marks off roughly the outer sixth of CREMA-D's training clips.
    """
    level = _grade(prosody.energy, 0.014, 0.09, "quiet", "moderate in volume", "loud")
    pace = _grade(prosody.rate, 2.7, 4.2, "slow", "even in pace", "fast")
    if prosody.pitch_mean is None or prosody.pitch_variance is None:
        words = f"the voice is {level} and {pace}, with no clear pitch"
    else:
        pitch = _grade(prosody.pitch_mean, 120, 280, "low-pitched", "mid-pitched", "high-pitched")
        swing = prosody.pitch_variance**0.5 / prosody.pitch_mean
        melody = _grade(swing, 0.075, 0.18, ", with a flat tone", "", ", with wide swings of pitch")
        words = f"the voice is {level}, {pitch} and {pace}{melody}"
    paused = after_speech and prosody.pause_before >= _LONG_PAUSE
    return f"{words}, after a long pause" if paused else words


def _grade(value: float, low: float, high: float, under: str, within: str, over: str) -> str:
    return under if value < low else over if value > high else within
