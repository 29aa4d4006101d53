"""Placing a word of any language among the lexicon's, with a multilingual sentence encoder."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers

from cueboard.core.hub import SAFE_LOADING, fetch, loading
from cueboard.core.records import Floats, ModelUsed
from cueboard.scoring.lexicon import EMOTION_WORDS, FAMILIES, as_adjective, family_of
from cueboard.scoring.meanings import POLARITIES, Meaning, named

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # the starter's, too

_FRAME = "Emotion: {}"
_LEAST_COSINE, _LEAST_LEAD = 0.6, 0.1  # the lead is over the nearest word of another family
_WORDS_A_BATCH, _MOST_TOKENS = 128, 32


class WordSpace:
    def __init__(self) -> None:
        with loading(files := fetch(MODEL), "a sentence encoder"):
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(files.folder)
            self._model: Any = transformers.AutoModel.from_pretrained(files.folder, **SAFE_LOADING)
        self.used = ModelUsed(name=files.name, revision=files.revision)
        plain = {word: named(as_adjective(word)) for word in (*sorted(EMOTION_WORDS), *POLARITIES)}
        denied = {f"not {head}": Meaning((head,), negated=True) for head in FAMILIES}
        self._meanings = [*plain.values(), *denied.values()]
        self._families = np.array([*map(family_of, plain), *denied])
        vectors = self._encoded([*plain, *denied])
        # What all emotion words share would make any word seem near one.
        self._centre = vectors[: len(plain)].mean(axis=0)
        self._anchors = _unit(vectors - self._centre)

    def meanings(self, words: Sequence[str]) -> list[Meaning | None]:
        """None for a word that is not clearly nearest to one family."""
        return list(map(self._nearest, self._points(words) @ self._anchors.T))

    def closest(self, word: str, among: Sequence[str]) -> str:
        point, *others = self._points([word, *among])
        return among[int(np.argmax(np.array(others) @ point))]

    def _nearest(self, cosines: Floats) -> Meaning | None:
        best = int(cosines.argmax())
        lead = cosines[best] - cosines[self._families != self._families[best]].max()
        clear = cosines[best] >= _LEAST_COSINE and lead >= _LEAST_LEAD
        return self._meanings[best] if clear else None

    def _points(self, words: Sequence[str]) -> Floats:
        return _unit(self._encoded(words) - self._centre)

    @torch.inference_mode()
    def _encoded(self, words: Sequence[str]) -> Floats:
        sums = []
        for first in range(0, len(words), _WORDS_A_BATCH):
            texts = [_FRAME.format(word.lower()) for word in words[first : first + _WORDS_A_BATCH]]
            tokens = self._tokenizer(
                texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            )
            states = self._model(**tokens).last_hidden_state
            sums.append((states * tokens.attention_mask[..., None]).sum(dim=1))
        return _unit(torch.cat(sums).numpy())


@cache
def word_space() -> WordSpace:
    return WordSpace()


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
