"""What a model is shown of a conversation: its latest turns, and a summary of the rest."""

from dataclasses import dataclass, replace

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.quotations import is_from
from cueboard.core.roles import Role
from cueboard.core.sentences import split_sentences
from cueboard.core.turns import Turn, same_speaker

_SUMMARY = Prose(3, 80)


@dataclass(frozen=True)
class History:
    room: int
    """In bytes of UTF-8, which follow tokens across scripts better than characters do."""
    summary: str = ""
    turns: tuple[Turn, ...] = ()

    async def then(self, turn: Turn, asker: Asker, role: Role) -> History:
        """It is cut back to half its room at once, so that most prompts extend the last one."""
        turns = (*self.turns, turn)
        if _size(turns) <= self.room:
            return History(self.room, self.summary, turns)
        kept = 1
        while _size(turns[-kept - 1 :]) <= self.room // 2:
            kept += 1
        summary: str | None = self.summary
        if old := turns[:-kept]:
            prompt = asker.prompts.render("shared/summary", summary=self.summary, turns=old)
            summary = await asker.billing("summary").prose(role, prompt, _SUMMARY)
        return History(self.room, summary or self.summary, turns[-kept:])

    def repeats(self, speaker: str, text: str) -> bool:
        """Whether they have said most of it before. A small model copies what it is shown."""
        said = " ".join(turn.text for turn in self.turns if same_speaker(turn.speaker, speaker))
        return sum(len(one) for one in split_sentences(text) if is_from(one, said)) > len(text) / 2

    def without(self, speaker: str) -> History:
        others = (turn for turn in self.turns if not same_speaker(turn.speaker, speaker))
        return replace(self, turns=tuple(others))


def _size(turns: tuple[Turn, ...]) -> int:
    return sum(len(turn.text.encode()) + 16 for turn in turns)
