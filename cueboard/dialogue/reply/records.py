"""A reply, and the debate that led to it."""

from pydantic import Field

from cueboard.backbone.protocol import Malformed
from cueboard.core.cost import Cost
from cueboard.core.records import ModelUsed, Record

Round = dict[str, str]  # each member's answer


class Ballot(Record):
    voter: str
    choice: str
    reason: str | None


class Debate(Record):
    rounds: tuple[Round, ...] = ()
    votes: tuple[Ballot, ...] = ()
    winners: tuple[str, ...] = ()
    """Several on a tie."""

    def without_words(self) -> Debate:
        """For where no document has vouched for what the members say."""
        votes = tuple(vote.model_copy(update={"reason": None}) for vote in self.votes)
        return Debate(rounds=({},) * len(self.rounds), votes=votes, winners=self.winners)


class CitedPassage(Record):
    file: str
    quote: str
    page: int | None = Field(None, exclude_if=lambda page: page is None)


class Reply(Record):
    """Under `docs` it holds no model's sentence that a source does not support."""

    answer: str
    declined: bool = False
    votes: tuple[Ballot, ...] = ()
    sources: tuple[CitedPassage, ...] = ()
    winners: tuple[str, ...] = ()
    reasoning: str | None = None
    thoughts: str | None = None
    rounds: tuple[Round, ...] = ()
    cost: dict[str, Cost] = Field(default_factory=dict)


class Message(Record):
    text: str
    manner: str | None = None
    """How a recording sounded and looked."""
    pictures: tuple[str, ...] = ()
    """As a model describes them."""


class Exchange(Record):
    """A line of the log."""

    format: int = 1
    message: Message
    reply: Reply
    unchecked: Debate | None = None
    """Under `docs`, the debate, which no document was checked against."""
    unsupported: tuple[str, ...] = ()
    """Under `docs`, the sentences that were left out."""
    malformed: tuple[Malformed, ...] = ()
    models: dict[str, ModelUsed]
