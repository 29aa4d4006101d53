"""One dialogue as it goes on: who has heard what, and how each speaker feels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.cost import Meter
from cueboard.core.roles import TRACKER
from cueboard.core.sentences import split_sentences
from cueboard.core.settings import TrackSettings
from cueboard.core.turns import Turn
from cueboard.dialogue.history import History
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.track.emotions import AT_REST, Levels, in_words, uppermost
from cueboard.dialogue.track.persona import Persona
from cueboard.dialogue.track.records import Evidence, TurnState
from cueboard.dialogue.track.scene import Scene
from cueboard.dialogue.track.tracker import Tracker
from cueboard.dialogue.track.trigger import TURNS_CONSIDERED

_ROOM = 1_000
_BYTES_A_PIECE = 800
_REPLY = Prose(1, 96)  # a quotation counts as one sentence


class Conversation:
    def __init__(
        self, models: DialogueModels[TrackSettings], name: str, persona: Persona | None
    ) -> None:
        self.states: dict[str, Levels] = {persona.name: persona.state} if persona else {}
        self._models, self._name, self._persona = models, name, persona
        self._history, self._latest = History(_ROOM), list[Turn]()
        self._open_account()

    async def hear(self, turn: Turn) -> list[Turn]:
        """A long turn is heard in pieces, so that its start goes into the summary."""
        pieces = [turn.model_copy(update={"text": text}) for text in _pieces(turn.text)]
        for piece in pieces:
            self._history = await self._history.then(piece, self._asker, TRACKER)
        self._latest = [*self._latest, *pieces][-2 * TURNS_CONSIDERED :]
        return pieces[-TURNS_CONSIDERED:]

    async def follow(self, turn: Turn, evidence: Evidence | None) -> TurnState:
        """Its speaker's change: over what others said since they last spoke, or else their own."""
        assert turn.speaker
        others = takewhile(lambda one: one.speaker != turn.speaker, reversed(self._latest))
        unheard = [*others][:TURNS_CONSIDERED][::-1]
        own = await self.hear(turn)
        state, history = self.states.get(turn.speaker, AT_REST), self._showing([*unheard, *own])
        scene = Scene(turn.speaker, history, unheard or own, state, "", evidence)
        return self._closed(await self._tracked(scene, turn))

    async def respond(self, turn: Turn, evidence: Evidence | None, *, aloud: bool) -> TurnState:
        """The persona's change and reply. Unless it is said `aloud`, nobody hears the reply.

        A turn that fails leaves no trace.
        """
        before = self._history, self._latest
        try:
            return await self._respond(turn, evidence, aloud)
        except BaseException:
            self._history, self._latest = before
            self._open_account()
            raise

    async def _respond(self, turn: Turn, evidence: Evidence | None, aloud: bool) -> TurnState:
        persona, heard = self._persona, await self.hear(turn)
        assert persona
        state, history = self.states[persona.name], self._showing(heard)
        scene = Scene(persona.name, history, heard, state, persona.description, evidence)
        found = await self._tracked(scene, turn)
        reply = await self._reply(scene, found)
        if history.repeats(persona.name, reply):
            without_own = replace(scene, history=history.without(persona.name))
            reply = await self._reply(without_own, found) or reply
        if aloud and reply:
            await self.hear(Turn(turn=turn.turn, speaker=persona.name, text=reply))
        return self._closed(found.model_copy(update={"reply": reply}))

    async def _reply(self, scene: Scene, found: TurnState) -> str:
        feeling = in_words(uppermost(found.state, found.change))
        prompt = self._asker.prompts.render("track/reply", feeling=feeling, **scene.shown)
        return await self._asker.billing("reply").speech(TRACKER, prompt, _REPLY) or ""

    def _showing(self, turns: Sequence[Turn]) -> History:
        """What is to be appraised is shown in full, though it may just have been summed up."""
        return replace(self._history, turns=max(self._history.turns, tuple(turns), key=len))

    async def _tracked(self, scene: Scene, turn: Turn) -> TurnState:
        tracker = Tracker(scene, self._asker, self._models.settings)
        return await tracker.update(self._name, turn.turn)

    def _closed(self, found: TurnState) -> TurnState:
        """With all that was spent since the last state, summaries included."""
        account = {"cost": self._meter.stages, "malformed": tuple(self._asker.malformed)}
        self.states[found.speaker] = found.state
        self._open_account()
        return found.model_copy(update=account)

    def _open_account(self) -> None:
        self._meter = Meter()
        self._asker: Asker = self._models.asker(self._meter)


def _pieces(text: str) -> Iterator[str]:
    """Verbatim, and of whole sentences where they fit."""
    size = len(text.encode())
    most = _BYTES_A_PIECE * len(text) // size
    for part in (
        split_sentences(text, 1 + 2 * size // _BYTES_A_PIECE) if size > _BYTES_A_PIECE else [text]
    ):
        yield from (part[start : start + most] for start in range(0, len(part), most))
