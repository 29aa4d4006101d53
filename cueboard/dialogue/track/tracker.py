"""The path of one turn, from its trigger to its speaker's new state."""

from dataclasses import dataclass, field

from cueboard.backbone.asker import Asker
from cueboard.core.errors import ClipError
from cueboard.core.settings import TrackSettings
from cueboard.core.turns import TurnId
from cueboard.dialogue.track import appraisal, critic, integration, trigger
from cueboard.dialogue.track.appraisal import Judged
from cueboard.dialogue.track.emotions import after, change_for
from cueboard.dialogue.track.records import Critique, Objection, Trigger, TurnState
from cueboard.dialogue.track.scene import Scene
from cueboard.scoring.probabilities import Probabilities


@dataclass
class Tracker:
    scene: Scene
    asker: Asker
    settings: TrackSettings
    _objections: list[Objection] = field(default_factory=list)

    async def update(self, dialogue: str, turn: TurnId) -> TurnState:
        scene, skip = self.scene, self.settings.skip
        cause = await self._trigger()
        judged = await self._appraise(cause)
        verdict = "unchecked"
        while True:
            probabilities = await self._integrate(cause, judged)
            change = change_for(probabilities, scene.state)
            if "critic" in skip:
                break
            asker = self.asker.billing("critic")
            objection = await critic.objection_to(cause, judged, change, scene, asker)
            if objection is None:
                verdict = "revised" if self._objections else "passed"
                break
            self._objections.append(objection)
            # Made twice, an objection would only get the same answers again.
            if (
                len(self._objections) > self.settings.revisions
                or self._objections.count(objection) > 1
            ):
                verdict = "unresolved"
                break
            cause, judged = await self._revise(objection, cause, judged)
        if fault := critic.check_record(cause, change, scene):  # never switched off
            raise ClipError(f"turn {turn}: {fault}")
        if verdict == "unresolved" and self._objections[-1].stage == "trigger":
            cause = cause.model_copy(update={"event": None, "meaning": None})
        return TurnState(
            dialogue=dialogue,
            turn=turn,
            speaker=scene.speaker,
            state=after(scene.state, change),
            change=change,
            trigger=cause,
            appraisals=appraisal.grouped(judged),
            odds=probabilities,
            critique=Critique.model_validate({"verdict": verdict, "objections": self._objections}),
            evidence=scene.evidence,
        )

    async def _trigger(self) -> Trigger:
        if "trigger" in self.settings.skip:
            return trigger.candidates(self.scene)[0]
        asker = self.asker.billing("trigger")
        return await trigger.analyse(await trigger.choose(self.scene, asker), self.scene, asker)

    async def _appraise(self, cause: Trigger) -> Judged:
        judged = await appraisal.appraise(cause, self.scene, self.asker, self.settings.skip)
        if "review" in self.settings.skip:
            return judged
        return await appraisal.peer_review(judged, cause, self.scene, self.asker.billing("review"))

    async def _integrate(self, cause: Trigger, judged: Judged) -> Probabilities:
        readings = {}
        if "integration" not in self.settings.skip:
            notes = appraisal.notes_on(cause, self.scene, judged)
            readings = await integration.read(self.scene, self.asker.billing("integration"), notes)
        evidence = self.scene.evidence
        own = evidence if evidence and evidence.speaker == self.scene.speaker else None
        if self.asker.malformed and not (readings or judged):
            raise self.asker.no_answer()
        return integration.integrate(readings, judged, own)

    async def _revise(
        self, objection: Objection, cause: Trigger, judged: Judged
    ) -> tuple[Trigger, Judged]:
        """Only the stage at fault is done again, and what follows from it."""
        scene, asker = self.scene, self.asker.billing("revision")
        if objection.stage == "trigger":
            cause = await trigger.analyse(cause, scene, asker, objection.detail)
            return cause, await self._appraise(cause)
        checks, detail = objection.checks, objection.detail
        return cause, await appraisal.reappraise(judged, checks, cause, scene, asker, detail)
