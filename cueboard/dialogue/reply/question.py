"""Whether a true sentence is an answer: "the road is closed" is none to when it reopens.

These tests go by English words. A question in another language passes those on its kind.
"""

import re
from dataclasses import dataclass

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cueboard.core.quotations import bare
from cueboard.core.sentences import split_sentences
from cueboard.dialogue.reply.library import stems

_IDLE = ENGLISH_STOP_WORDS | {"long", "far", "does", "need", "time"}
_YES_OR_NO = re.compile(r"(is|are|was|were|do|does|did|can|could|may|must|should|will|has|have)\b")
_REFERS_BACK = re.compile(r"^(and|(what|how) about)\b|\b(its?|that|there|they|them|their|those)\b")
_COUNT = (
    r"(?<![\w:])\d[\d.,]*(?![\d:])|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|half|dozen|hundred|thousand)\b"
)
_MOMENT = (
    r"\d[:./-]\d|\d ?[ap]\.?m|\d(st|nd|rd|th)\b|\b(in|within|at|by|on|from) \d|\w+day|night|noon"
    r"|\b(morning|evening|tomorrow|dawn|dusk|dark|weekends?|hour(ly)?|daily|o.clock|now|immediately"
    r"|until|before|after|once|if|when(ever)?|as soon as|jan|feb|march|april|june|july|august"
    r"|septem|octob|novem|decem)"
)
_KINDS = (
    (re.compile(r"\bhow (many|big|high|deep|strong)\b"), re.compile(_COUNT)),
    (re.compile(r"^(when|what time)\b"), re.compile(_MOMENT)),
    (re.compile(r"\b(phone number|(what|which) number)\b"), re.compile(r"\d[\d ()-]{2,}\d")),
)


@dataclass(frozen=True)
class Question:
    text: str

    @classmethod
    def of(cls, message: str) -> Question:
        """Its last question, or else its last sentence."""
        sentences = split_sentences(message)
        asking = (one for one in reversed(sentences) if one[-1] in "?？")
        return cls(next(asking, sentences[-1]).casefold())

    @property
    def is_yes_or_no(self) -> bool:
        return bool(_YES_OR_NO.match(self.text))

    @property
    def is_follow_up(self) -> bool:
        return bool(_REFERS_BACK.search(self.text.replace("is there", "").replace("are there", "")))

    def could_be_answered_by(self, text: str) -> bool:
        """One that asks for a number or a time needs one."""
        return all(
            gives.search(text.casefold()) for asks, gives in _KINDS if asks.search(self.text)
        )

    def share_in(self, text: str) -> float:
        """Of its content words."""
        own = content_words(self.text)
        return len(own & {*stems(text)}) / len(own) if own else 0.0


def content_words(text: str) -> set[str]:
    """Its stems, less those of idle words. The A of "Zone A" is not idle."""
    named = re.findall(r"(?<=\w )[A-HJ-Z]\b", text)
    return {*stems(" ".join([*named, *(one for one in bare(text).split() if one not in _IDLE)]))}
