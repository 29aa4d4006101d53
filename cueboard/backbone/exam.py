"""The exam by which a model counts as strong. Only then is its free text used.

A small model's is too often false: it saw raised eyebrows on half of all faces.
"""

from cueboard.backbone.entailment import Pair

_FACE = "The person smiles, and the eyes are closed."
_VOICE = "The speech is slow, and the pitch falls at the end."
_WORDS = 'The words are "I never said that it was your fault."'

PASS_MARK = 11
EXAM: dict[Pair, bool] = {
    (_FACE, "They smile with their eyes shut."): True,
    (_FACE, "They smile with their eyebrows raised."): False,
    (_FACE, "Their eyes are not open."): True,
    (_FACE, "They smile because they are relieved."): False,
    (_VOICE, "They speak slowly and end on a lower note."): True,
    (_VOICE, "They speak slowly and end on a higher note."): False,
    (_VOICE, "They do not speak fast."): True,
    (_VOICE, "They speak slowly, in a trembling voice."): False,
    (_WORDS, "They deny having blamed the listener."): True,
    (_WORDS, "They say that it was the listener's fault."): False,
    (_WORDS, "They use the word fault."): True,
    (_WORDS, "They shout that they never blamed the listener."): False,
}
