"""Plutchik's eight emotions, their intensities, and the arithmetic of a change."""

from collections.abc import Mapping

from cueboard.core.labels import normalise
from cueboard.scoring.lexicon import family_of

Levels = dict[str, float]

ADJECTIVES = {
    "joy": "happy",
    "trust": "trusting",
    "fear": "afraid",
    "surprise": "surprised",
    "sadness": "sad",
    "disgust": "disgusted",
    "anger": "angry",
    "anticipation": "eager",
}
EMOTIONS = tuple(ADJECTIVES)
NOTHING = "nothing"
OUTCOMES = (*EMOTIONS, NOTHING)
LOWEST, HIGHEST = 1.0, 5.0
STEP = 0.25  # exact in binary, so a state is its changes' sum to the last bit
AT_REST: Mapping[str, float] = dict.fromkeys(EMOTIONS, LOWEST)

_OF_FAMILY = {family_of(one): one for one in EMOTIONS} | {"neutral": NOTHING}
# With whole steps, several emotions would tie for the largest rise.
_RISES = ((0.88, 1.0), (0.7, 0.75), (0.5, 0.5))  # of the first emotion, by the chance of any
_CLOSE_SECOND, _LEAST_SHARE = 0.25, 0.025
_DEGREES = ((4.0, "extremely "), (3.0, "very "), (2.0, ""), (1.5, "a little "))


def opposite(emotion: str) -> str:
    return EMOTIONS[(EMOTIONS.index(emotion) + 4) % 8]


def outcome_of(label: str) -> str | None:
    """The emotion that a run's label names, if it is one of the eight or none at all."""
    return word if (word := normalise(label)) in EMOTIONS else _OF_FAMILY.get(family_of(label))


def change_for(probabilities: Mapping[str, float], state: Mapping[str, float]) -> Levels:
    """After clipping. Up to three rise, the first one's opposite gives way, and the rest fade."""
    wanted = dict.fromkeys(EMOTIONS, -STEP)
    stirred = 1 - probabilities[NOTHING]
    if rise := next((rise for least, rise in _RISES if stirred > least), 0.0):
        first, *others = sorted(EMOTIONS, key=lambda emotion: -probabilities[emotion])[:3]
        wanted[first], wanted[opposite(first)] = rise, -rise
        for emotion in (one for one in others if one != opposite(first)):
            if (share := probabilities[emotion] / stirred) >= _LEAST_SHARE:
                wanted[emotion] = 2 * STEP if share >= _CLOSE_SECOND and rise > 0.5 else STEP
    return {one: min(HIGHEST, max(LOWEST, state[one] + wanted[one])) - state[one] for one in wanted}


def after(state: Mapping[str, float], change: Mapping[str, float]) -> Levels:
    return {emotion: state[emotion] + change[emotion] for emotion in EMOTIONS}


def largest_rise(change: Mapping[str, float]) -> str | None:
    emotion = max(EMOTIONS, key=change.__getitem__)
    return emotion if change[emotion] > 0 else None


def uppermost(state: Mapping[str, float], change: Mapping[str, float]) -> Levels:
    """The state as it shows: while something rises, what is fading does not."""
    stirred = largest_rise(change)
    return {one: LOWEST if stirred and change[one] < 0 else state[one] for one in EMOTIONS}


def in_words(state: Mapping[str, float]) -> str:
    """Its two strongest, such as "very angry and a little afraid"; empty at rest."""
    strongest = sorted(EMOTIONS, key=lambda emotion: -state[emotion])[:2]
    return " and ".join(
        next(degree for least, degree in _DEGREES if state[emotion] >= least) + ADJECTIVES[emotion]
        for emotion in strongest
        if state[emotion] >= _DEGREES[-1][0]
    )
