"""What a stored claim is checked against, and what a check finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from cueboard.core.records import Floats, Picture, digest
from cueboard.core.turns import Turn
from cueboard.sources.board import Claim

if TYPE_CHECKING:
    from cueboard.media.fresh import FreshSignals

TIME_ROUNDING = 0.011  # seconds; a model may give a time to two places


@dataclass(frozen=True)
class Witness:
    words: str
    earlier: Sequence[Turn]
    media: FreshSignals | None
    """None for a row of text, or a recording that is lost."""
    transcript: str = ""
    """The segment's share of the words, which may be a whole recording's."""


class Fault(NamedTuple):
    defect: str
    expected: str
    found: str


class Refuted(NamedTuple):
    """Something that the signal clearly shows to be false, whether or not a claim says it."""

    name: str
    """As in a claim's `actions` or `manner`; empty if only free text can say it."""
    statements: tuple[str, ...]
    """Short sentences that each say it. A cue that entails one of them is false."""
    measured: str
    """What is there instead."""
    wording: str = ""
    """A pattern that a clause must also match, as a small NLI model confuses related things."""


def check_hash(claim: Claim, content: Floats | Picture, media: FreshSignals) -> Iterator[Fault]:
    if claim.hash != (true := digest(content)) and media.decodes_alike:
        yield Fault("hash_mismatch", true, claim.hash or "no hash")
