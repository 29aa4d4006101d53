"""Four rounds and a vote. Each round's calls are made together, so they share a batch."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cueboard.backbone.asker import Asker
from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import together
from cueboard.core.roles import COUNCIL
from cueboard.dialogue.reply.personas import Member
from cueboard.dialogue.reply.records import Ballot, Debate, Round
from cueboard.scoring.probabilities import likeliest

ROUNDS = ("answer", "respond", "refine", "conclude")
_ANSWER, _REASON = Prose(1, 56), Prose(1, 48)

Watcher = Callable[[Debate], None]  # told the debate so far, after each round and after the vote


@dataclass(frozen=True)
class Chamber:
    members: Sequence[Member]
    opening: str
    """The conversation and the message. All prompts start with it, so it is read once."""
    histories: Mapping[str, Sequence[str]]
    """What each member concluded on earlier messages, which only that member is shown."""
    asker: Asker

    async def debate(self, rounds: int, watcher: Watcher) -> Debate:
        so_far = Debate()
        for name in ROUNDS[: rounds - 1] + (ROUNDS[-1:] if rounds > 1 else ROUNDS[:1]):
            so_far = Debate(rounds=(*so_far.rounds, await self._round(name, so_far.rounds)))
            watcher(so_far)
        final = latest(so_far.rounds)
        if not final:
            raise self.asker.no_answer()
        backbones = await together(self._vote(member, final) for member in self.members)
        votes = tuple(vote for vote in backbones if vote)
        counts = Counter(vote.choice for vote in votes)
        most = max(counts.values(), default=0)
        winners = tuple(name for name in final if counts[name] == most)
        whole = Debate(rounds=so_far.rounds, votes=votes, winners=winners)
        watcher(whole)
        return whole

    async def _round(self, name: str, earlier: Sequence[Round]) -> Round:
        asker = self.asker.billing(name)
        prompts = (
            asker.prompts.render(
                f"reply/{name}",
                opening=self._heard(earlier[-1] if earlier else {}),
                member=member,
                own=[*self.histories.get(member.name, ())],
                said=[one[member.name] for one in earlier[:-1] if member.name in one],
            )
            for member in self.members
        )
        answers = await together(asker.prose(COUNCIL, prompt, _ANSWER) for prompt in prompts)
        return {m.name: answer for m, answer in zip(self.members, answers, strict=True) if answer}

    async def _vote(self, member: Member, final: Round) -> Ballot | None:
        """Nobody votes for their own answer, or an able model's votes would all tie."""
        if not (others := [name for name in final if name != member.name]):
            return None
        asker = self.asker.billing("vote")
        prompt, blank = (
            asker.prompts.render("reply/vote", opening=heard, member=member, others=others)
            for heard in (self._heard(final), self._heard(dict.fromkeys(final, "…"), ""))
        )
        # Its liking for a name or a place in the list shows where no answer says anything.
        if not (probabilities := await asker.probabilities(COUNCIL, prompt, others, [blank])):
            return None
        asked = {
            "opening": self._heard(final),
            "member": member,
            "choice": likeliest(probabilities),
        }
        reason = await asker.prose(COUNCIL, asker.prompts.render("reply/reason", **asked), _REASON)
        return Ballot(voter=member.name, choice=likeliest(probabilities), reason=reason)

    def _heard(self, answers: Round, opening: str | None = None) -> str:
        opening = self.opening if opening is None else opening
        return self.asker.prompts.render("reply/heard", opening=opening, answers=answers).text


def latest(rounds: Sequence[Round]) -> Round:
    """Each member's last answer, as a malformed one leaves the one before it standing."""
    return {name: answer for one in rounds for name, answer in one.items()}
