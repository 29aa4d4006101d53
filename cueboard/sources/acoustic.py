"""The acoustic agent: reads prosody, and cites a stretch of sound."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.media.observations import Prosody
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent
from cueboard.sources.board import Claim, SpanCitation
from cueboard.sources.context import Context
from cueboard.sources.tolerance import TOLERANCE, is_within_tolerance
from cueboard.sources.witness import TIME_ROUNDING, Fault, Witness, check_hash

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_MOST_CLAIMS = 4
_LONG_PAUSE = 1.0
_NUMBERS = {
    "pitch_mean": ("wrong_pitch", "Hz"),
    "energy": ("wrong_energy", "RMS"),
    "rate": ("wrong_rate", "syllables a second"),
}


class AcousticAgent(Agent):
    reads = "sound"
    letter, cites = "A", SpanCitation
    job = "reads emotion from measurements of the voice"
    defects: ClassVar[Mapping[str, str]] = {
        "span_outside": "the cited span is outside the sound",
        "wrong_pitch": "the reported pitch is over 15% off",
        "wrong_energy": "the reported energy is over 15% off",
        "wrong_rate": "the reported rate is over 15% off",
    }

    async def observe(self, signals: "Signals") -> list[Claim]:
        longest = sorted(signals.speech, key=lambda one: one.start - one.end)[:_MOST_CLAIMS]
        return [
            self.claim(
                signals,
                # Before the first words there is only lead-in, or another speaker's turn.
                in_words(speech.prosody, after_speech=place > 0),
                SpanCitation(start=speech.start, end=speech.end),
                prosody=speech.prosody,
            )
            for place, speech in enumerate(signals.speech)
            if speech in longest
        ]

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompts = context.asker.prompts
        prompt, *references = (
            prompts.render("full/acoustic", voice=voice, options=options, question=question)
            for voice in (claim.cue, *(reference.voice for reference in prompts.references))
        )
        return await context.asker.probabilities(self.role, prompt, options, references)

    def check(self, claim: Claim, witness: Witness) -> Iterator[Fault]:
        if not (isinstance(cited := claim.citation, SpanCitation) and (media := witness.media)):
            return
        low, high = media.segment.start, media.segment.end
        inside = max(0.0, low - TIME_ROUNDING) <= cited.start < cited.end <= high + TIME_ROUNDING
        if not (inside and (samples := media.opened.excerpt(cited.start, cited.end)).size):
            expected = f"a span within {low:.2f} to {high:.2f} s"
            expected = expected if media.opened.sound.size else "no span, as it is silent"
            yield Fault("span_outside", expected, f"{cited.start:.2f} to {cited.end:.2f} s")
            return
        if claim.prosody:
            measured = media.prosody(cited.start, cited.end)
            for name, (defect, unit) in _NUMBERS.items():
                said, true = getattr(claim.prosody, name), getattr(measured, name)
                if not is_within_tolerance(said, true):
                    expected = f"{true:g} {unit}, within {TOLERANCE:.0%}" if true else "none"
                    yield Fault(defect, expected, f"{said:g} {unit}" if said else "none")
        yield from check_hash(claim, samples, media)


ACOUSTIC = AcousticAgent("acoustic")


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
