"""Precedent by how the words read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from cueboard.index.channel import Channel, Encoder, Recipe
from cueboard.index.language import all_english
from cueboard.sources.precedent import PrecedentSource

if TYPE_CHECKING:
    from cueboard.core.hardware import Hardware
    from cueboard.core.hub import ModelFiles
    from cueboard.media.signals import Signals

_FOR_ENGLISH = "intfloat/e5-small-v2"


class WordsChannel(Channel):
    name = "words"
    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    recipe: ClassVar[Recipe] = {"tokens": 256}
    is_presumed_useful = False  # the words of acted corpora tell nothing
    doubts_outliers_early = False  # "Oh no!" lies far out only for being short
    reads_earlier_turns = True

    def signal(self, signals: Signals, description: str, recipe: Recipe) -> str:
        return signals.transcript

    def load(self, files: ModelFiles, hardware: Hardware, recipe: Recipe) -> Encoder:
        from cueboard.index.features import WordsEncoder

        return WordsEncoder(files, hardware, recipe["tokens"])

    def model_for(self, texts: Sequence[str | None]) -> str:
        return _FOR_ENGLISH if all_english(texts) else self.model


class WordsPrecedent(PrecedentSource):
    reads = "words"
    channels = (WordsChannel(),)


WORDS = WordsPrecedent(WordsChannel.name)
