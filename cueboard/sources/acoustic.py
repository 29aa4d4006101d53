"""The acoustic agent: reads prosody, and cites a stretch of sound."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.media.observations import Prosody, Speech
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent
from cueboard.sources.board import Claim, SpanCitation
from cueboard.sources.context import Context
from cueboard.sources.manner import (
    as_sentence,
    in_numbers,
    marked,
    semitones_from,
    stressed,
    unmarked,
    written_pace,
)
from cueboard.sources.refuted_manner import refuted_manner
from cueboard.sources.tolerance import TOLERANCE, is_within_tolerance
from cueboard.sources.witness import TIME_ROUNDING, Fault, Refuted, Witness, check_hash

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_MOST_CLAIMS = 4
_SEMITONES = re.compile(r"(\d+(?:\.\d+)?) semitones (above|below)")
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

    async def observe(self, signals: Signals) -> list[Claim]:
        longest = sorted(signals.speech, key=lambda one: one.start - one.end)[:_MOST_CLAIMS]
        pace = written_pace(signals.transcript, signals.segment.speech)
        return [
            await self._claim_on(one, signals, pace) for one in signals.speech if one in longest
        ]

    async def _claim_on(self, speech: Speech, signals: Signals, pace: float | None) -> Claim:
        prosody = speech.prosody
        # Before the first words there is only lead-in, or another speaker's turn.
        pause = 0.0 if speech is signals.speech[0] else prosody.pause_before
        told = dict(marked(prosody.delivery, prosody.usual, pace, pause))
        if prosody.delivery.stress:
            told.update(
                stressed(prosody.delivery.stress, await signals.words(), signals.transcript)
            )
        cue = as_sentence([*told.values()] or [unmarked(prosody.delivery, prosody.usual)])
        cited = SpanCitation(start=speech.start, end=speech.end)
        return self.claim(signals, cue, cited, manner=tuple(told), prosody=prosody)

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        assert isinstance(claim.prosody, Prosody)
        prompts, own = context.asker.prompts, claim.cue + in_numbers(claim.prosody.delivery)
        prompt, *references = (
            prompts.render("full/acoustic", voice=voice, options=options, question=question)
            for voice in (own, *(reference.voice for reference in prompts.references))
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
            yield from _check_semitones(claim, measured)
        yield from check_hash(claim, samples, media)

    def refuted(self, claim: Claim, witness: Witness) -> Iterator[Refuted]:
        if not (isinstance(cited := claim.citation, SpanCitation) and (media := witness.media)):
            return
        heard = media.prosody(cited.start, cited.end)
        usual = claim.prosody.usual if isinstance(claim.prosody, Prosody) else None
        pace = written_pace(witness.transcript, media.segment.speech)
        yield from refuted_manner(heard, usual, pace, media.pause_before(cited.start))
        if not heard.delivery.stress and media.decodes_alike:
            yield Refuted("stressed_word", (), "no syllable stands out")


ACOUSTIC = AcousticAgent("acoustic")


def _check_semitones(claim: Claim, heard: Prosody) -> Iterator[Fault]:
    """An entailment model cannot compare numbers."""
    if not (isinstance(claim.prosody, Prosody) and (said := _SEMITONES.search(claim.cue))):
        return
    true = semitones_from(claim.prosody.usual, heard.delivery)
    if not claim.prosody.usual:
        yield Fault("false_cue", "no comparison, as the speaker's usual is not known", said[0])
    elif true is not None and abs(true - float(said[1]) * (1 if said[2] == "above" else -1)) > 2:
        yield Fault("false_cue", f"{true:+.1f} semitones from the speaker's usual", said[0])
