"""The one list of the built-in sources. Add a new one's object to `SOURCES`."""

from collections.abc import Sequence
from typing import Any

from cueboard.backbone.weights import PrecedentStatus
from cueboard.core.errors import SetupError
from cueboard.core.records import Modality
from cueboard.index.entry import Precedent
from cueboard.index.summary import IndexSummary
from cueboard.sources.acoustic import ACOUSTIC
from cueboard.sources.agent import Agent
from cueboard.sources.classifier import Classifier
from cueboard.sources.face_precedent import FACE
from cueboard.sources.integrator import INTEGRATOR
from cueboard.sources.lexical import LEXICAL
from cueboard.sources.paper_precedent import FUSED
from cueboard.sources.precedent import RETRIEVAL, PrecedentSource
from cueboard.sources.source import Source
from cueboard.sources.turns_precedent import EARLIER_TURNS
from cueboard.sources.visual import VISUAL
from cueboard.sources.voice_precedent import SPEAKER_VOICE, VOICE
from cueboard.sources.words_precedent import WORDS

# Claims are posted and votes are stored in this order.
SOURCES: tuple[Source, ...] = (
    VISUAL,
    ACOUSTIC,
    LEXICAL,
    INTEGRATOR,
    VOICE,
    SPEAKER_VOICE,
    FACE,
    WORDS,
    EARLIER_TURNS,
    FUSED,
)
AGENTS = {source.name: source for source in SOURCES if isinstance(source, Agent)}
SPACES = {source.space: source for source in SOURCES if isinstance(source, PrecedentSource)}
CHANNELS = {channel.name: channel for source in SOURCES for channel in source.channels}
PRIOR = "prior"
# All that a finding can blame, besides a user's own source.
COMPONENTS = (
    *(source.component for source in SOURCES if source.component != RETRIEVAL),
    *("critic", "baseline", RETRIEVAL, "decision", "transcriber", "media", "none"),
)

_BY_NAME = {source.name: source for source in SOURCES}
_LONGEST_NAME = 60
_CLIPS_THAT_SHOW_IDLENESS = 200


def source_named(name: str) -> Source:
    """For a stored vote or claim. A user's source is known by its name, and is never imported."""
    return _BY_NAME.get(name) or Source(name)


def matched_by(precedent: Precedent) -> Modality | None:
    return SPACES.get(precedent.channel, FUSED).reads


def own_sources(given: Sequence[Any]) -> list[Source]:
    taken = {*_BY_NAME, *COMPONENTS, PRIOR}
    for one in given:
        name = getattr(one, "name", None)
        if isinstance(one, type):
            raise SetupError(f"sources: give an object, as in {one.__name__}(), and not its class")
        if not (isinstance(name, str) and callable(getattr(one, "vote", None))):
            raise SetupError(f"sources: a {type(one).__name__} needs a `name` and `vote(segment)`")
        if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise SetupError(f"sources: a name has 1 to {_LONGEST_NAME} printable characters")
        if name in taken:
            raise SetupError(f"sources: the name {name!r} is taken; choose another")
        taken.add(name)
    return list(map(Classifier, given))


def precedent_statuses(index: IndexSummary | None) -> dict[str, PrecedentStatus]:
    """For each source that asks a model, whether precedent already reads what it does."""
    channels = [
        (SPACES.get(name, FUSED).reads, own)
        for name, own in (index.channels.items() if index else ())
        if name in CHANNELS
    ]

    def status(source: Source) -> PrecedentStatus:
        if any(own.weight for reads, own in channels if source.reads in (None, reads)):
            return "with_precedent"
        alike = (own for reads, own in channels if reads and reads == source.reads)
        idle = any(own.entries >= _CLIPS_THAT_SHOW_IDLENESS for own in alike)
        return "with_idle_precedent" if idle else "alone"

    return {source.name: status(source) for source in SOURCES if source.role}
