"""The path of one message, from what the person sent to the reply."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cueboard.backbone.asker import Asker
from cueboard.backbone.entailment import Scorer
from cueboard.backbone.scorers import open_scorer
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError
from cueboard.core.hardware import compute
from cueboard.core.hub import fetch
from cueboard.core.roles import COUNCIL
from cueboard.core.settings import ReplySettings
from cueboard.core.textfile import printable
from cueboard.core.turns import Turn, shortened
from cueboard.dialogue.history import History
from cueboard.dialogue.models import DialogueModels
from cueboard.dialogue.reply.debate import Chamber, Watcher, latest
from cueboard.dialogue.reply.grounded import Grounded
from cueboard.dialogue.reply.library import Library
from cueboard.dialogue.reply.passages import Passage
from cueboard.dialogue.reply.perception import Perception
from cueboard.dialogue.reply.personas import MEMBERS, Member
from cueboard.dialogue.reply.question import Question
from cueboard.dialogue.reply.records import Debate, Exchange, Message
from cueboard.dialogue.reply.synthesis import ASSISTANT, USER, opening_of, synthesise
from cueboard.index.paper_features import DescriptionEncoder
from cueboard.sources.paper_precedent import DescriptionChannel

MAX_MESSAGE = 5_000
MAX_PICTURES = 8
_ROOM = 2_400
_OWN_HISTORY = 2
_QUESTIONS_RECALLED = 3

DocumentSearch = tuple[Library, Scorer]


async def open_document_search(
    passages: Sequence[Passage], models: DialogueModels[ReplySettings]
) -> DocumentSearch:
    name = models.settings.encoders.get(DescriptionChannel.name, DescriptionChannel.model)
    encoder = await compute(lambda: DescriptionEncoder(fetch(name), models.hardware))
    scorer = await open_scorer(models.settings, models.hardware, models.cleanup)
    models.used["entailment"] = scorer.used
    return await compute(Library, passages, encoder), scorer


class Council:
    def __init__(
        self,
        models: DialogueModels[ReplySettings],
        search: DocumentSearch | None = None,
        members: Sequence[Member] = MEMBERS,
    ) -> None:
        """With no `members`, a single agent answers."""
        self._models, self._search, self._members = models, search, members
        self._perception, self._history = Perception(models), History(_ROOM)
        self._concluded: dict[str, list[str]] = defaultdict(list)

    async def answer(
        self, given: str | Path, pictures: Sequence[Path] = (), watcher: Watcher | None = None
    ) -> Exchange:
        """A message that fails leaves no trace in the conversation."""
        asker = self._models.asker(meter := Meter())
        message = await self._message(given, pictures, asker)
        await self._models.open(COUNCIL)
        said = asker.prompts.render("reply/message", message=message).text
        history = await self._history.then(Turn(turn=0, speaker=USER, text=said), asker, COUNCIL)
        opening = opening_of(history, asker)
        debate, grounded = Debate(), await self._grounded(message, asker)

        def show(so_far: Debate) -> None:
            if watcher:
                watcher(so_far.without_words() if grounded else so_far)

        # Where the documents are silent there is nothing to lead, so no time goes on a debate.
        if (grounded is None or await grounded.answers()) and self._members:
            chamber = Chamber(self._members, opening, self._concluded, asker)
            debate = await chamber.debate(self._models.settings.debate_rounds, show)
        if grounded:
            reply = await grounded.reply(debate)
        else:
            reply = await synthesise(history, shortened(message.text), debate, asker)
        answered = Turn(turn=0, speaker=ASSISTANT, text=reply.answer)
        self._history = await history.then(answered, asker, COUNCIL)
        for name, view in latest(debate.rounds).items():
            self._concluded[name] = [*self._concluded[name], view][-_OWN_HISTORY:]
        return Exchange(
            message=message,
            reply=reply.model_copy(update={"cost": meter.stages}),
            unchecked=debate if grounded else None,
            unsupported=tuple(grounded.unsupported if grounded else ()),
            malformed=tuple(asker.malformed),
            models=self._models.used,
        )

    async def _message(self, given: str | Path, pictures: Sequence[Path], asker: Asker) -> Message:
        if len(pictures) > MAX_PICTURES:
            raise ClipError(f"a message may have at most {MAX_PICTURES} pictures")
        message = _typed(given) if isinstance(given, str) else await self._perception.hear(given)
        if len(message.text) > MAX_MESSAGE:
            raise ClipError(f"the message is over the limit of {MAX_MESSAGE:,} characters")
        if not (message.text or pictures):
            raise ClipError("the message is empty")
        seen = [await self._perception.see(picture, asker) for picture in pictures]
        return message.model_copy(update={"pictures": tuple(seen)})

    async def _grounded(self, message: Message, asker: Asker) -> Grounded | None:
        if self._search is None:
            return None
        (library, scorer), before = self._search, self._history
        questions = [turn for turn in before.turns if turn.speaker == USER][-_QUESTIONS_RECALLED:]
        context = [before.summary, *(shortened(t.text) for t in (*questions, *before.turns[-1:]))]
        asked = " ".join([*message.pictures, message.text]).strip()
        count = self._models.settings.passages
        passages = await compute(library.find, asked, " ".join(context).strip(), count)
        # Shown its last reply, a small model gives it again, so only a follow-up sees that.
        last = History(_ROOM, turns=before.turns[-2:] if Question.of(asked).is_follow_up else ())
        return Grounded(asked, opening_of(last, asker), passages, scorer, asker)


def _typed(text: str) -> Message:
    return Message(text=printable(text).strip())
