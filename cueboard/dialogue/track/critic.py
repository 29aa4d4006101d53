"""The critic: is the work grounded, faithful to the theory, coherent, and a valid update?"""

from collections.abc import Mapping

from cueboard.backbone.asker import Asker
from cueboard.core.quotations import QUOTATION, is_from
from cueboard.core.roles import TRACKER
from cueboard.dialogue.track.appraisal import Judged, tensions
from cueboard.dialogue.track.emotions import (
    HIGHEST,
    LOWEST,
    after,
    largest_rise,
)
from cueboard.dialogue.track.integration import by_theory
from cueboard.dialogue.track.records import Objection, Trigger
from cueboard.dialogue.track.scene import REFERENCES, Scene, who
from cueboard.dialogue.track.theory import THEORY

_SURE_ENOUGH = 0.8  # a weak model's verdicts hover around a half
_CONTRADICTED = -1.5  # in log-odds


async def objection_to(
    trigger: Trigger, judged: Judged, change: Mapping[str, float], scene: Scene, asker: Asker
) -> Objection | None:
    if detail := _invented(trigger, scene) or await _untrue(trigger, scene, asker):
        return Objection(criterion="grounded", stage="trigger", detail=detail)
    if (emotion := largest_rise(change)) and by_theory(judged)[emotion] < _CONTRADICTED:
        checks = tuple(name for name in judged if emotion in THEORY.checks[name].points_to)
        detail = f"The findings do not fit how {who(scene.speaker)} reacts."
        return Objection(criterion="faithful", stage="appraisal", detail=detail, checks=checks)
    for pair in tensions(judged):
        one, other = (str(judged[name].finding).rstrip(".").lower() for name in pair)
        detail = f"It cannot be both that {one} and that {other}."
        return Objection(criterion="coherent", stage="appraisal", detail=detail, checks=pair)
    return None


def check_record(trigger: Trigger, change: Mapping[str, float], scene: Scene) -> str | None:
    """The quotation and the arithmetic. Code makes both, so a fault is not sent back to a model."""
    named = trigger.turn, trigger.speaker
    quoted = (turn.text for turn in scene.unheard if (turn.turn, turn.speaker) == named)
    if not (trigger.quote and any(trigger.quote in text for text in quoted)):
        return f"turn {trigger.turn} does not hold the quotation"
    for emotion, level in after(scene.state, change).items():
        if abs(change[emotion]) > 1 or not LOWEST <= level <= HIGHEST:
            return f"the change of {emotion} is out of range"
    return None


def _invented(trigger: Trigger, scene: Scene) -> str | None:
    said = " ".join(turn.text for turn in (*scene.history.turns, *scene.unheard))
    quotations = QUOTATION.findall(f"{trigger.event or ''} {trigger.meaning or ''}")
    return "Quote only what was said." if not all(is_from(q, said) for q in quotations) else None


async def _untrue(trigger: Trigger, scene: Scene, asker: Asker) -> str | None:
    if not trigger.event:
        return None
    # For bias: two scenes, each with its own account and with the other's.
    pair = REFERENCES[:3:2]
    references = [
        one.prompt(asker, "critic", event=f"Person B was told: {told.unheard[0].text}")
        for one in pair
        for told in pair
    ]
    prompt = scene.prompt(asker, "critic", event=trigger.event)
    probabilities = await asker.probabilities(TRACKER, prompt, ("yes", "no"), references)
    return (
        "Keep to what was said." if probabilities and probabilities["no"] > _SURE_ENOUGH else None
    )
