"""The visual agent: reads faces, and cites a frame."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.core.concurrency import both
from cueboard.media.observations import Shot, is_same_place
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, read_as
from cueboard.sources.board import Claim, FrameCitation
from cueboard.sources.context import Context
from cueboard.sources.face_cues import clauses_of, in_words, refuted_by
from cueboard.sources.reference_faces import reference_faces
from cueboard.sources.witness import TIME_ROUNDING, Fault, Refuted, Witness, check_hash

if TYPE_CHECKING:
    from cueboard.media.face_track import Peak
    from cueboard.media.signals import Signals


class VisualAgent(Agent):
    reads = "picture"
    letter, cites = "V", FrameCitation
    job = "reads emotion from the face in a video's frames"
    defects: ClassVar[Mapping[str, str]] = {
        "no_such_frame": "the cited frame does not exist",
        "no_face": "no face is where it is cited",
    }

    async def observe(self, signals: Signals) -> list[Claim]:
        return [
            self.claim(
                signals,
                in_words(peak.actions, peak.readings),
                _citation(peak.shot),
                actions=tuple(peak.actions),
            )
            for peak in signals.peaks
        ]

    async def read(self, claim: Claim, context: Context) -> Claim | None:
        peak = _peak(claim, context)
        prompt = context.asker.prompts.render("full/visual_impression", (peak.picture,))
        found, impression = await both(
            self.weigh(claim, context, context.vocabulary.options),
            self.impression(
                prompt, context, [one for one in refuted_by(peak.readings) if one.statements]
            ),
        )
        return read_as(claim, found, impression=impression) if found else None

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        peak = _peak(claim, context)
        prompt, *references = (
            context.asker.prompts.render(
                "full/visual", (picture,), actions=clauses_of(actions), question=question
            )
            for picture, actions in ((peak.picture, peak.actions), *reference_faces())
        )
        return await context.asker.probabilities(self.role, prompt, options, references)

    def support(self, signals: Signals) -> float:
        return signals.face_support

    def check(self, claim: Claim, witness: Witness) -> Iterator[Fault]:
        if not (isinstance(cited := claim.citation, FrameCitation) and (media := witness.media)):
            return
        if not 0 <= cited.frame < (count := len(media.frames)):
            expected = f"a frame from 0 to {count - 1}" if count else "no frame, as it has none"
            yield Fault("no_such_frame", expected, f"frame {cited.frame}")
            return
        frame = media.frames[cited.frame]
        if cited.time is None or abs(cited.time - frame.time) > TIME_ROUNDING:
            found = "no time" if cited.time is None else f"{cited.time:.2f} s"
            yield Fault("no_such_frame", f"frame {cited.frame} at {frame.time:.2f} s", found)
            return
        faces, box = media.faces(cited.frame), cited.box
        if box and any(is_same_place(box, face) for face in faces):
            if not media.is_face(cited.frame, box):
                yield Fault("no_face", f"a face at {box}", "something that only resembles one")
        elif not (media.is_found_otherwise(cited.frame, box) if box else faces):
            found = f"the largest at {faces[0]}" if faces else "none"
            yield Fault(
                "no_face", f"a face at {box}" if box else f"a face in frame {cited.frame}", found
            )
        yield from check_hash(claim, frame.pixels, media)

    def refuted(self, claim: Claim, witness: Witness) -> Iterator[Refuted]:
        cited = claim.citation
        if isinstance(cited, FrameCitation) and cited.box and witness.media:
            yield from refuted_by(witness.media.readings(cited.frame, cited.box))


VISUAL = VisualAgent("visual")


def cite_frame(frame: int, signals: Signals) -> FrameCitation:
    if frame >= len(signals.shots):
        return FrameCitation(frame=frame, time=None, box=None)
    return _citation(signals.shots[frame])


def _citation(shot: Shot) -> FrameCitation:
    box = shot.chosen or next(iter(shot.faces), None)
    return FrameCitation(frame=shot.frame, time=shot.time, box=box)


def _peak(claim: Claim, context: Context) -> Peak:
    assert isinstance(claim.citation, FrameCitation)
    return context.signals.peak(claim.citation.frame)
