"""Armando's synthesis: an answer from the documents, or none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cueboard.backbone.protocol import Prose
from cueboard.concurrency import both
from cueboard.dialogue.reply.debate import ROLE
from cueboard.dialogue.reply.library import stems
from cueboard.dialogue.reply.passages import Passage
from cueboard.dialogue.reply.question import Question, telling
from cueboard.dialogue.reply.records import Debate, Reply, Source
from cueboard.dialogue.reply.support import Supported, claim_in, supported
from cueboard.dialogue.reply.synthesis import leading
from cueboard.pipeline.asker import Asker
from cueboard.sentences import split_sentences
from cueboard.verify.entailment import Scorer

DECLINED = "The documents do not say. Please ask the authority that issued them."
_SENTENCE = Prose(1, 64)
_NOT_SAID = re.compile(r"\b(?:not|no) (?:say|specify|mention|state|provide|information)", re.I)
_SURELY = 0.9


@dataclass
class Grounded:
    message: str
    context: str
    passages: Sequence[Passage]
    scorer: Scorer
    asker: Asker
    found: list[Supported] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)

    async def answers(self) -> bool:
        """Whether the passages answer the message, from two drafts that fail in different ways.

        One keeps close to the passages and may say that they are silent, which it does too often.
        The other answers in the question's words, and so states what would have to be true.
        """
        close, plain = await both(self._draft("close"), self._draft("plain"))
        if not (close or plain):
            raise self.asker.no_answer()
        question, best = Question.of(self.message), self.passages[0]
        silent = bool(_NOT_SAID.search(close))
        drafts = [one for one in (close, plain) if one and not _NOT_SAID.search(one)]
        for draft in drafts:
            await self._keep(draft)
        if silent:
            restated = question.share_in(plain) == 1
            self.found = [
                one for one in self.found if restated or question.share_in(one.passage.text) > 0.5
            ]
        elif (question.is_yes_or_no and await self._gainsaid(drafts, question)) or (
            drafts and not self.found and all(map(self._draws_on_the_best, drafts))
        ):
            self.found = [Supported(best.text, best)]
        self.found = [one for one in self.found if question.could_be_answered_by(one.passage.text)]
        for row in [rival for one in self.found for rival in self._rivals(one.passage)]:
            self._add(Supported(row.text, row))
        return bool(self.found)

    async def reply(self, debate: Debate) -> Reply:
        """The winner chooses what else the person should be told."""
        told = [one.passage for one in self.found]
        if (views := leading(debate)) and (rest := [p for p in self.passages if p not in told]):
            await self._keep(await self._draft("further", views=views, told=told, rest=rest), True)
        sources = (one.passage for one in self.found)
        return Reply(
            answer=" ".join(one.shown for one in self.found) or DECLINED,
            declined=not self.found,
            sources=tuple(Source(file=one.file, quote=one.quote, page=one.page) for one in sources),
            votes=debate.without_words().votes,
            winners=debate.winners,
        )

    async def _draft(self, name: str, **more: object) -> str:
        shown = {"passages": self.passages, "message": self.message, "context": self.context}
        prompt = self.asker.prompts.render(f"reply/{name}", **shown, **more)
        return await self.asker.billing("synthesis").speech(ROLE, prompt, _SENTENCE) or ""

    async def _keep(self, draft: str, same_file: bool = False) -> None:
        passages = [
            p for p in self.passages if not same_file or p.file == self.found[0].passage.file
        ]
        for sentence in split_sentences(draft):
            if (one := await supported(claim_in(sentence), passages, self.scorer)) is None:
                self.unsupported.append(sentence)
            else:
                self._add(one)

    def _add(self, one: Supported) -> None:
        if all(one.passage != other.passage for other in self.found):
            self.found.append(one)

    def _rivals(self, row: Passage) -> list[Passage]:
        """Other rows of its table that fit the question as well. A small model compares badly."""
        fits = {one: len(telling(one.text) & telling(self.message)) for one in self.passages}
        table = [one for one in fits if (one.file, one.table) == (row.file, row.table)]
        return [one for one in table if row.table is not None and fits[one] >= fits[row]]

    async def _gainsaid(self, drafts: Sequence[str], question: Question) -> bool:
        """A small model's yes or no is little better than a toss. If the best passage is about
        the question and contradicts a draft, it is the answer."""
        best = self.passages[0]
        if question.share_in(f"{best.heading} {best.text}") <= 0.5:
            return False
        scores = await self.scorer.score([(best.text, claim_in(draft)) for draft in drafts])
        return any(score.contradicted >= _SURELY for score in scores)

    def _draws_on_the_best(self, draft: str) -> bool:
        """Most that it adds to the question is from the best passage, which may then speak for
        itself. The scorer does not know that horses are livestock."""
        added = telling(claim_in(draft)) - telling(self.message)
        best = self._rivals(self.passages[0]) or self.passages[:1]
        return len(added & {*stems(" ".join(one.text for one in best))}) > len(added) / 2
