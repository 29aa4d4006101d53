"""Armando's synthesis: an answer from the documents, or none.

A draft only points at its source, whose own words are shown. An entailment model lets "North Road"
pass for "North Street", and "you must leave" for "those below the bridge must leave".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from cueboard.backbone.asker import Asker
from cueboard.backbone.entailment import Scorer
from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import both
from cueboard.core.roles import COUNCIL
from cueboard.core.sentences import split_sentences
from cueboard.dialogue.reply.passages import Passage
from cueboard.dialogue.reply.question import Question, content_words
from cueboard.dialogue.reply.records import CitedPassage, Debate, Reply
from cueboard.dialogue.reply.support import claim_in, source_of
from cueboard.dialogue.reply.synthesis import leading

DECLINED = "The documents do not say. Please ask the authority that issued them."
_SENTENCE = Prose(1, 64)
_NOT_SAID = re.compile(
    r"\b(?:(?:notices?|documents?|they|it) (?:do|does) not (?:say|specify|mention|state|provide)"
    r"|no (?:information|mention)|not (?:mentioned|specified))",
    re.I,
)
_SURELY = 0.9


@dataclass
class Grounded:
    message: str
    context: str
    passages: Sequence[Passage]
    """Best first."""
    scorer: Scorer
    asker: Asker
    found: list[Passage] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)

    async def answers(self) -> bool:
        """Whether the passages answer the message, from two drafts that fail in different ways.

        One keeps close to the passages and may say that they are silent, which it does too often.
        The other answers in the question's words, and so states what would have to be true.
        """
        close, plain = await both(self._draft("close"), self._draft("plain"))
        if not (close or plain):
            raise self.asker.no_answer()
        question = Question.of(self.message)
        drafts = [one for one in (close, plain) if one and not _NOT_SAID.search(one)]
        found = [one for draft in drafts for one in await self._sources(draft, self.passages)]
        if _NOT_SAID.search(close):
            restated = question.share_in(plain) == 1
            found = [one for one in found if restated or question.share_in(one.text) > 0.5]
        elif (question.is_yes_or_no and await self._contradicted(drafts, question)) or (
            drafts and not found and all(map(self._draws_on_the_best, drafts))
        ):
            found = [self.passages[0]]
        found = [one for one in found if question.could_be_answered_by(one.text)]
        self.found = [rival for one in found for rival in self._with_rivals(one)]
        return bool(self.found)

    async def reply(self, debate: Debate) -> Reply:
        """The winner chooses what else of that document the person should be told."""
        told, files = {one.whole for one in self.found}, {one.file for one in self.found}
        rest = [one for one in self.passages if one.file in files and one.whole not in told]
        if rest and (views := leading(debate)):
            further = await self._draft("further", views=views, told=self.found[:1], rest=rest)
            self.found += [] if _NOT_SAID.search(further) else await self._sources(further, rest)
        shown = list({(one.file, one.headings, one.whole): one for one in self.found}.values())
        sections = (
            f"{heading}: " * bool(heading) + " ".join(_stopped(one.whole) for one in own)
            for heading, own in groupby(shown, lambda one: one.heading)
        )
        return Reply(
            answer="\n".join(sections) or DECLINED,
            declined=not shown,
            sources=tuple(
                CitedPassage(file=one.file, quote=one.quote, page=one.page) for one in shown
            ),
            votes=debate.without_words().votes,
            winners=debate.winners,
        )

    async def _draft(self, name: str, **more: object) -> str:
        """A section's heading is given where the question names it; others distract."""
        notices = [
            f"{one.headings[-1]}: {one.text}" if one.table is None and self._fit(one) else one.text
            for one in self.passages
        ]
        shown = {"notices": notices, "message": self.message, "context": self.context}
        prompt = self.asker.prompts.render(f"reply/{name}", **shown, **more)
        return await self.asker.billing("synthesis").speech(COUNCIL, prompt, _SENTENCE) or ""

    async def _sources(self, draft: str, among: Sequence[Passage]) -> list[Passage]:
        sources = {
            s: await source_of(claim_in(s), among, self.scorer) for s in split_sentences(draft)
        }
        self.unsupported += [sentence for sentence, source in sources.items() if source is None]
        return [source for source in sources.values() if source]

    def _with_rivals(self, found: Passage) -> list[Passage]:
        """A small model compares badly. So a row brings those of its table that fit the question
        as well, and a section that the question names brings any that it names better."""
        same_file = [one for one in self.passages if one.file == found.file]
        if found.table is None:
            fit = self._fit(found)
            return [*(one for one in same_file if 0 < fit < self._fit(one)), found]
        fits = {
            one: len(content_words(one.text) & content_words(self.message)) for one in same_file
        }
        return [one for one in fits if one.table == found.table and fits[one] >= fits[found]]

    def _fit(self, passage: Passage) -> int:
        """How many of the question's words its section's heading has."""
        return len(content_words(" ".join(passage.headings[1:][-1:])) & content_words(self.message))

    async def _contradicted(self, drafts: Sequence[str], question: Question) -> bool:
        """A small model's yes or no is little better than a toss. If the best passage is about
        the question and contradicts a draft, it is the answer."""
        best = self.passages[0]
        if question.share_in(" ".join([*best.headings[-1:], best.text])) <= 0.5:
            return False
        scores = await self.scorer.score([(best.text, claim_in(draft)) for draft in drafts])
        return any(score.contradicted >= _SURELY for score in scores)

    def _draws_on_the_best(self, draft: str) -> bool:
        """Most that it adds to the question is from the best passage, which may then speak for
        itself. The scorer does not know that horses are livestock."""
        added = content_words(claim_in(draft)) - content_words(self.message)
        best = " ".join(one.text for one in self._with_rivals(self.passages[0]))
        return len(added & content_words(best)) > len(added) / 2


def _stopped(text: str) -> str:
    return text + "." * text[-1].isalnum()
