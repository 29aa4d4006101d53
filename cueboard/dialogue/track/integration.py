"""Integration: the appraisals, the integrator's reading and a run's answer become probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit, softmax

from cueboard.backbone.asker import Asker
from cueboard.core.concurrency import together
from cueboard.dialogue.track.appraisal import Judged, first_share
from cueboard.dialogue.track.emotions import ADJECTIVES, EMOTIONS, NOTHING, OUTCOMES, outcome_of
from cueboard.dialogue.track.records import Evidence
from cueboard.dialogue.track.scene import Scene
from cueboard.dialogue.track.theory import THEORY
from cueboard.scoring.probabilities import Probabilities

FEELINGS = (*ADJECTIVES.values(), "neutral")

_SUREST = 0.98
_DOUBT = 0.002
_APPRAISALS, _IMPORTANCE = 0.15, 0.5  # the weights of their log-odds
_READINGS = {"feeling": 0.35, "emotion": 0.45, "with notes": 0.2}
_STIRRED = 1.5  # a model's "neutral" is ahead for many a turn that is not
_TEMPER = 0.4


async def read(scene: Scene, asker: Asker, notes: Sequence[str]) -> dict[str, Probabilities]:
    """Twice from the last exchange alone, as a small model loses that in a longer scene, and finds
    a feeling in any notes. It finds an emotion best by its noun, and its absence in a list."""
    exchange = scene.last_exchange()
    feeling, *emotions = await together(
        [
            exchange.probabilities(asker, "feeling", FEELINGS, feelings=FEELINGS),
            exchange.probabilities(asker, "emotion", EMOTIONS, notes=()),
            scene.probabilities(asker, "emotion", EMOTIONS, notes=notes),
        ]
    )
    named = feeling and dict(zip(OUTCOMES, feeling.values(), strict=True))
    return {
        name: probabilities
        for name, probabilities in zip(_READINGS, (named, *emotions), strict=True)
        if probabilities
    }


def integrate(
    readings: Mapping[str, Probabilities], judged: Judged, evidence: Evidence | None
) -> Probabilities:
    """Whether anything is stirred is settled apart from what is. With no evidence, nothing is."""
    scores = {one: _APPRAISALS * support for one, support in by_theory(judged).items()}
    calm = [
        _log_odds(probabilities[NOTHING])
        for probabilities in readings.values()
        if NOTHING in probabilities
    ]
    if "importance" in judged:
        calm.append(_IMPORTANCE * _log_odds(first_share(judged["importance"])))
    unmoved = _TEMPER * (sum(calm) - _STIRRED)
    for name, probabilities in readings.items():
        stirred = 1 - probabilities.get(NOTHING, 0.0) or 1.0
        for emotion in EMOTIONS:
            scores[emotion] += _READINGS[name] * float(
                np.log(probabilities[emotion] / stirred + _DOUBT)
            )
    if evidence and (outcome := outcome_of(evidence.label)):
        # Its confidence, against the chance of naming one outcome blindly.
        lift = max(0.0, _log_odds(evidence.confidence) - _log_odds(1 / len(OUTCOMES)))
        unmoved += lift if outcome == NOTHING else -lift
        scores |= {} if outcome == NOTHING else {outcome: scores[outcome] + lift}
    nothing = float(expit(unmoved)) if any(scores.values()) else 1.0
    shares = (1 - nothing) * softmax(list(scores.values()))
    return dict(zip(OUTCOMES, np.round([*shares, nothing], 4).tolist(), strict=True))


def by_theory(judged: Judged) -> dict[str, float]:
    """How far the appraisals speak for each emotion."""
    return {
        emotion: sum(
            THEORY.checks[name].points_to.get(emotion, 0.0) * _log_odds(first_share(one))
            for name, one in judged.items()
        )
        for emotion in EMOTIONS
    }


def _log_odds(share: float) -> float:
    return float(logit(np.clip(share, 1 - _SUREST, _SUREST)))
