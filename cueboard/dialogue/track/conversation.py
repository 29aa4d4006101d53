"""One dialogue as it goes on: who has heard what, and how each speaker feels."""

from cueboard.backbone.protocol import Prose
from cueboard.cost import Meter
from cueboard.dialogue.history import History
from cueboard.dialogue.models import Talkers
from cueboard.dialogue.track.emotions import AT_REST, Levels, in_words
from cueboard.dialogue.track.persona import Persona
from cueboard.dialogue.track.records import Evidence, TurnState
from cueboard.dialogue.track.scene import ROLE, Scene
from cueboard.dialogue.track.tracker import Tracker
from cueboard.pipeline.asker import Asker
from cueboard.turns import Turn, shortened

_ROOM = 1_000
_LONGEST_TURN = 2_000
_REPLY = Prose(1, 96)  # a quotation counts as one sentence


class Conversation:
    def __init__(self, talkers: Talkers, name: str, persona: Persona | None) -> None:
        self.states: dict[str, Levels] = {persona.name: persona.state} if persona else {}
        self._talkers, self._name, self._persona = talkers, name, persona
        self._history, self._latest = History(_ROOM), list[Turn]()
        self._open_account()

    async def hear(self, turn: Turn) -> None:
        turn = turn.model_copy(update={"text": shortened(turn.text, _LONGEST_TURN)})
        self._history = await self._history.then(turn, self._asker, ROLE)
        self._latest = [*self._latest[-7:], turn]

    async def follow(self, turn: Turn, evidence: Evidence | None) -> TurnState:
        """Its speaker's change: over what others said since they last spoke, or else their own."""
        assert turn.speaker
        await self.hear(turn)
        unheard: list[Turn] = []
        for earlier in self._latest[:-1]:
            unheard = [] if earlier.speaker == turn.speaker else [*unheard, earlier]
        state = self.states.get(turn.speaker, AT_REST)
        scene = Scene(
            turn.speaker, self._history, unheard or self._latest[-1:], state, "", evidence
        )
        return self._closed(await self._tracked(scene, turn))

    async def respond(self, turn: Turn, evidence: Evidence | None, *, aloud: bool) -> TurnState:
        """The persona's change and reply. Unless it is said `aloud`, nobody hears the reply."""
        persona = self._persona
        assert persona
        await self.hear(turn)
        state = self.states[persona.name]
        scene = Scene(
            persona.name, self._history, self._latest[-1:], state, persona.description, evidence
        )
        found = await self._tracked(scene, turn)
        prompt = scene.prompt(self._asker, "reply", feeling=in_words(found.state))
        reply = await self._asker.billing("reply").speech(ROLE, prompt, _REPLY) or ""
        if aloud and reply:
            await self.hear(Turn(turn=turn.turn, speaker=persona.name, text=reply))
        return self._closed(found.model_copy(update={"reply": reply}))

    async def _tracked(self, scene: Scene, turn: Turn) -> TurnState:
        tracker = Tracker(scene, self._asker, self._talkers.settings)
        return await tracker.update(self._name, turn.turn)

    def _closed(self, found: TurnState) -> TurnState:
        """With all that was spent since the last state, summaries included."""
        account = {"cost": self._meter.stages, "malformed": tuple(self._asker.malformed)}
        self.states[found.speaker] = found.state
        self._open_account()
        return found.model_copy(update=account)

    def _open_account(self) -> None:
        self._meter = Meter()
        self._asker: Asker = self._talkers.asker(self._meter)
