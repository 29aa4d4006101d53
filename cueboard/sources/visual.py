"""The visual agent: reads faces, and cites a frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both, together
from cueboard.core.records import Picture, digest
from cueboard.index.entry import FACES_A_SEGMENT
from cueboard.media.observations import Shot
from cueboard.pipeline.forms import Seen
from cueboard.scoring.probabilities import Probabilities
from cueboard.sources.agent import Agent, as_cue
from cueboard.sources.board import Citation, Claim, FrameCitation
from cueboard.sources.reference_faces import reference_faces

if TYPE_CHECKING:
    from cueboard.media.signals import Signals

_SURE_OF_SMILE = 0.6


class VisualAgent(Agent):
    name = "visual"

    def __init__(self, signals: "Signals", asker: Asker, face_frames: int) -> None:
        super().__init__(signals, asker)
        self._face_frames = face_frames

    async def read(self, options: Sequence[str]) -> list[Claim]:
        shots = self._signals.face_shots(self._face_frames)
        claims = await together(self._read_face(shot, options) for shot in shots)
        return [claim for claim in claims if claim]

    async def reconsider(
        self, claim: Claim, question: str, options: Sequence[str]
    ) -> Probabilities | None:
        assert isinstance(claim.citation, FrameCitation)
        return await self._weigh(
            self._signals.face(self._signals.shots[claim.citation.frame]), options, question
        )

    async def report(self, question: str | None = None) -> list[Claim]:
        if not self._signals.frames:
            return []
        pictures = tuple(frame.pixels for frame in self._signals.frames)
        prompt = self._asker.prompts.render(
            "paper/visual", pictures, frames=self._signals.shots, question=question
        )
        seen = await self._asker.form(self.name, prompt, Seen, 320)
        return [
            self._claim(
                one.cue, f"suggests {one.emotion}", self._cite(one.frame), question=question
            )
            for one in (seen.claims if seen else [])
        ]

    def measure(self, reading: str) -> list[Claim]:
        shots = self._signals.face_shots(FACES_A_SEGMENT)
        return [self._claim("a face is in view", reading, self._cite(one.frame)) for one in shots]

    async def _read_face(self, shot: Shot, options: Sequence[str]) -> Claim | None:
        face = self._signals.face(shot)
        smiling, odds = await both(self._is_smiling(face), self._weigh(face, options))
        prompt = self._asker.prompts.render("full/visual_cue", (face,), smiling=smiling)
        cue = await self._asker.prose(self.name, prompt, Prose(1, 60))
        return self._claim(as_cue(cue), odds, self._cite(shot.frame)) if cue and odds else None

    async def _is_smiling(self, face: Picture) -> bool:
        """Asked apart, because a small model that is left to describe a smile says "open"."""
        prompt, *references = (
            self._asker.prompts.render("full/smile", (picture,))
            for picture in (face, *reference_faces("neutral", "happy"))
        )
        odds = await self._asker.odds(self.name, prompt, ("yes", "no"), references)
        return odds is not None and odds["yes"] > _SURE_OF_SMILE

    async def _weigh(
        self, face: Picture, options: Sequence[str], question: str | None = None
    ) -> Probabilities | None:
        prompt, *references = (
            self._asker.prompts.render("full/visual", (picture,), question=question)
            for picture in (face, *reference_faces())
        )
        return await self._asker.odds(self.name, prompt, options, references)

    def _cite(self, frame: int) -> FrameCitation:
        if frame >= len(self._signals.shots):
            return FrameCitation(frame=frame, time=None, box=None)
        shot = self._signals.shots[frame]
        box = shot.chosen or next(iter(shot.faces), None)
        return FrameCitation(frame=frame, time=shot.time, box=box)

    def _hash(self, citation: Citation) -> str | None:
        assert isinstance(citation, FrameCitation)
        return (
            None if citation.time is None else digest(self._signals.frames[citation.frame].pixels)
        )
