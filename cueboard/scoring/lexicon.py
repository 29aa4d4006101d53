"""English emotion words, grouped under seven head words."""

import re
from dataclasses import dataclass

from cueboard.core.labels import NEUTRAL, normalise


@dataclass(frozen=True)
class Family:
    noun: str
    valence: int
    adjectives: str
    other_forms: str


FAMILIES = {
    NEUTRAL: Family(
        "no marked emotion",
        0,
        "calm composed indifferent relaxed unemotional",
        "calmly calmness indifference neutrality",
    ),
    "happy": Family(
        "happiness",
        1,
        "admiring affectionate amused cheerful delighted eager ecstatic elated enthusiastic "
        "excited glad grateful hopeful joyful loving optimistic playful pleased proud "
        "relieved satisfied thankful thrilled",
        "admiration affection amusement contentment delight enjoyment enthusiasm excitement "
        "gratitude happily happiness joy love optimism pleasure pride relief satisfaction",
    ),
    "sad": Family(
        "sadness",
        -1,
        "ashamed dejected depressed disappointed discouraged embarrassed gloomy grieving guilty "
        "heartbroken helpless hopeless hurt lonely melancholic miserable nostalgic regretful "
        "remorseful somber sorrowful unhappy",
        "depression despair disappointment embarrassment grief guilt loneliness melancholy regret "
        "remorse sadly sadness shame sorrow",
    ),
    "angry": Family(
        "anger",
        -1,
        "aggressive annoyed bitter dissatisfied enraged exasperated frustrated furious hostile "
        "impatient indignant irritated jealous mad offended outraged resentful",
        "aggression anger angrily annoyance dissatisfaction frustration fury hostility impatience "
        "irritation outrage rage resentment",
    ),
    "fearful": Family(
        "fear",
        -1,
        "afraid alarmed anxious apprehensive concerned frightened insecure nervous panicked scared "
        "stressed tense terrified uneasy worried",
        "anxiety apprehension concern dread fear nervousness panic terror unease worry",
    ),
    "surprised": Family(
        "surprise",
        0,
        "amazed astonished bewildered confused puzzled shocked startled stunned",
        "amazement astonishment confusion disbelief shock surprise",
    ),
    "disgusted": Family(
        "disgust",
        -1,
        "appalled contemptuous disapproving disdainful repelled repulsed revolted scornful",
        "contempt disapproval disdain disgust distaste loathing revulsion",
    ),
}

ADJECTIVES = frozenset(
    word for head, family in FAMILIES.items() for word in (head, *family.adjectives.split())
)
_HEAD_OF = {
    word: head
    for head, family in FAMILIES.items()
    for word in (head, *family.adjectives.split(), *family.other_forms.split())
}
EMOTION_WORDS = frozenset(_HEAD_OF)
_HEAD_OF_NOUN = {family.noun: head for head, family in FAMILIES.items()}
_DENIAL = re.compile(r"not|no|never|neither|nor|without|lacks?|lacking|than|\w+n['’]t")
_CLAUSE_END = re.compile(r"[.;:!?]|\bbut\b|\bbecause\b|\bwhich\b")


def family_of(label: str) -> str:
    """The label's head word. A word the lexicon lacks is a family of its own."""
    word = normalise(label)
    return _HEAD_OF.get(word, word)


def valence(label: str) -> int:
    family = FAMILIES.get(family_of(label))
    return family.valence if family else 0


def as_noun(label: str) -> str:
    family = FAMILIES.get(normalise(label))
    return family.noun if family else label


def emotion_meant(noun: str) -> str:
    """The reverse of `as_noun`."""
    return _HEAD_OF_NOUN.get(normalise(noun), noun)


def as_adjective(label: str) -> str:
    """For "seems ...": `anger` becomes `angry`. A word the lexicon lacks stays as it is."""
    word = normalise(label)
    return label if word in ADJECTIVES or word not in _HEAD_OF else _HEAD_OF[word]


def denies(text: str) -> bool:
    words = re.findall(r"[\w'’]+", text.casefold())
    return any(_DENIAL.fullmatch(word) for word in words if word != "than")


def emotions_asserted(text: str) -> list[str]:
    """The emotion words in a text, less those it denies ("not angry or sad")."""
    found = []
    for clause in _CLAUSE_END.split(text.casefold()):
        for word in re.findall(r"[\w'’]+", clause):
            if _DENIAL.fullmatch(word):
                break
            if word in _HEAD_OF:
                found.append(word)
    return list(dict.fromkeys(found))
