"""One speaker at one turn, and the questions that every stage asks about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prompt
from cueboard.core.roles import TRACKER
from cueboard.core.turns import Turn, called, same_speaker
from cueboard.dialogue.history import History
from cueboard.dialogue.track.records import Evidence
from cueboard.dialogue.track.theory import THEORY
from cueboard.scoring.probabilities import Probabilities


@dataclass(frozen=True)
class Scene:
    speaker: str
    history: History
    unheard: Sequence[Turn]
    """The turns that may have set them off, the latest last."""
    state: Mapping[str, float]
    persona: str = ""
    evidence: Evidence | None = None

    def last_exchange(self) -> Scene:
        """Without a persona's nature and its own last reply, which would drown what it heard."""
        turns = self.history.turns
        latest = turns[-2:] if same_speaker(turns[-1].speaker, self.speaker) else turns[-1:]
        return replace(self, history=History(0, turns=latest), persona="")

    @property
    def shown(self) -> dict[str, object]:
        return {
            "who": who(self.speaker),
            "persona": self.persona,
            "summary": self.history.summary,
            "turns": [(who(turn.speaker), turn.text) for turn in self.history.turns],
        }

    def prompt(self, asker: Asker, name: str, **values: object) -> Prompt:
        """All of a turn's prompts open alike, so that a model reads the opening once."""
        opening = asker.prompts.render(
            "track/scene",
            evidence=self.evidence.claims.values() if self.evidence else (),
            observed=who(self.evidence.speaker if self.evidence else None),
            **self.shown,
        )
        shown = {"scene": opening.text, "who": who(self.speaker)}
        return asker.prompts.render(f"track/{name}", **shown, **values)

    async def probabilities(
        self, asker: Asker, name: str, options: Sequence[str], **values: object
    ) -> Probabilities | None:
        """`values` may hold `notes`, which the references lack: their bias is the question's."""
        bare = values | {"notes": (), "quote": None}
        references = [scene.prompt(asker, name, **bare) for scene in REFERENCES]
        return await asker.probabilities(
            TRACKER, self.prompt(asker, name, **values), options, references
        )


def who(speaker: str | None) -> str:
    """A model takes a bare "A" for the article."""
    name = called(speaker)
    return f"Person {name}" if (len(name) == 1 and name.isascii()) or name.isdecimal() else name


def _reference(said: str, answer: str) -> Scene:
    turns = Turn(turn=1, speaker="A", text=said), Turn(turn=2, speaker="B", text=answer)
    return Scene("B", History(0, turns=turns), turns[:1], {})


REFERENCES = [_reference(*pair) for pair in THEORY.references.values()]
