"""The visual agent: reads faces, and cites a frame."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both
from cueboard.core.records import Picture
from cueboard.index.entry import FACES_A_SEGMENT
from cueboard.media.observations import Box
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, as_cue, read_as
from cueboard.sources.board import Claim, FrameCitation
from cueboard.sources.context import Context
from cueboard.sources.reference_faces import reference_faces
from cueboard.sources.witness import TIME_ROUNDING, Fault, Witness, check_hash

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_SURE_OF_SMILE = 0.6
_SAME_FACE = 0.5  # intersection over union


class VisualAgent(Agent):
    reads = "picture"
    letter, cites = "V", FrameCitation
    job = "reads emotion from the face in a video's frames"
    defects: ClassVar[Mapping[str, str]] = {
        "no_such_frame": "the cited frame does not exist",
        "no_face": "no face is where it is cited",
    }

    async def observe(self, signals: "Signals", most: int = FACES_A_SEGMENT) -> list[Claim]:
        return [
            self.claim(signals, "a face is in view", cite_frame(shot.frame, signals))
            for shot in signals.face_shots(most)
        ]

    async def claims(self, context: Context) -> list[Claim]:
        observed = await self.observe(context.signals, context.settings.face_frames)
        return await self.read_all(observed, context)

    async def read(self, claim: Claim, context: Context) -> Claim | None:
        face, options = _face(claim, context), context.vocabulary.options
        smiling, found = await both(
            self._is_smiling(face, context), self.weigh(claim, context, options)
        )
        prompt = context.asker.prompts.render("full/visual_cue", (face,), smiling=smiling)
        cue = await context.asker.prose(self.role, prompt, Prose(1, 60))
        return read_as(claim, found, cue=as_cue(cue)) if cue and found else None

    async def weigh(
        self, claim: Claim, context: Context, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompt, *references = (
            context.asker.prompts.render("full/visual", (picture,), question=question)
            for picture in (_face(claim, context), *reference_faces())
        )
        return await context.asker.probabilities(self.role, prompt, options, references)

    def support(self, signals: "Signals") -> float:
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
        if not (faces := media.faces(cited.frame)):
            yield Fault("no_face", f"a face in frame {cited.frame}", "none")
        elif cited.box and max(_overlap(cited.box, face) for face in faces) < _SAME_FACE:
            yield Fault("no_face", f"a face at {cited.box}", f"the largest at {faces[0]}")
        yield from check_hash(claim, frame.pixels, media)

    async def _is_smiling(self, face: Picture, context: Context) -> bool:
        """Asked apart, because a small model that is left to describe a smile says "open"."""
        prompt, *references = (
            context.asker.prompts.render("full/smile", (picture,))
            for picture in (face, *reference_faces("neutral", "happy"))
        )
        found = await context.asker.probabilities(self.role, prompt, ("yes", "no"), references)
        return found is not None and found["yes"] > _SURE_OF_SMILE


VISUAL = VisualAgent("visual")


def cite_frame(frame: int, signals: "Signals") -> FrameCitation:
    if frame >= len(signals.shots):
        return FrameCitation(frame=frame, time=None, box=None)
    shot = signals.shots[frame]
    return FrameCitation(
        frame=frame, time=shot.time, box=shot.chosen or next(iter(shot.faces), None)
    )


def _face(claim: Claim, context: Context) -> Picture:
    assert isinstance(claim.citation, FrameCitation)
    return context.signals.face(context.signals.shots[claim.citation.frame])


def _overlap(one: Box, other: Box) -> float:
    width, height = (
        max(0, min(one[n] + one[n + 2], other[n] + other[n + 2]) - max(one[n], other[n]))
        for n in (0, 1)
    )
    return width * height / max(1, one[2] * one[3] + other[2] * other[3] - width * height)
