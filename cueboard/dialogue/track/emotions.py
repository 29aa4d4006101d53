"""Plutchik's eight emotions, their intensities, and the arithmetic of a change."""

from collections.abc import Mapping

from cueboard.scoring.labels import normalise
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
_RISES = (0.5, 0.25)  # of the second and third emotion; the first's is 1, or 0.75 if mild
_SURE, _MILD = 0.75, 0.5
_LEAST_SHARE = 0.025
_DEGREES = ((4.0, "extremely "), (3.0, "very "), (2.0, ""), (1.5, "a little "))


def opposite(emotion: str) -> str:
    return EMOTIONS[(EMOTIONS.index(emotion) + 4) % 8]


def outcome_of(label: str) -> str | None:
    """The emotion that a run's label names, if it is one of the eight or none at all."""
    return word if (word := normalise(label)) in EMOTIONS else _OF_FAMILY.get(family_of(label))


def change_for(odds: Mapping[str, float], state: Mapping[str, float]) -> Levels:
    """After clipping. Up to three rise, the first one's opposite gives way, and the rest fade."""
    wanted = dict.fromkeys(EMOTIONS, -STEP)
    if (stirred := 1 - odds[NOTHING]) > _MILD:
        first, *others = sorted(EMOTIONS, key=lambda emotion: -odds[emotion])[:3]
        wanted[opposite(first)] = -1.0
        wanted[first] = 1.0 if stirred > _SURE else 1 - STEP
        for emotion, rise in zip(others, _RISES, strict=True):
            if odds[emotion] >= _LEAST_SHARE * stirred and emotion != opposite(first):
                wanted[emotion] = rise
    return {one: min(HIGHEST, max(LOWEST, state[one] + wanted[one])) - state[one] for one in wanted}


def after(state: Mapping[str, float], change: Mapping[str, float]) -> Levels:
    return {emotion: state[emotion] + change[emotion] for emotion in EMOTIONS}


def largest_rise(change: Mapping[str, float]) -> str | None:
    emotion = max(EMOTIONS, key=change.__getitem__)
    return emotion if change[emotion] > 0 else None


def in_words(state: Mapping[str, float]) -> str:
    """Its two strongest, such as "very angry and a little afraid"; empty at rest."""
    strongest = sorted(EMOTIONS, key=lambda emotion: -state[emotion])[:2]
    return " and ".join(
        next(degree for least, degree in _DEGREES if state[emotion] >= least) + ADJECTIVES[emotion]
        for emotion in strongest
        if state[emotion] >= _DEGREES[-1][0]
    )
