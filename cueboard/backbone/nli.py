"""The default entailment scorer: a cross-encoder trained for natural language inference."""

from collections.abc import Sequence

import torch
import transformers

from cueboard.backbone.entailment import Pair, Support
from cueboard.core.errors import SetupError
from cueboard.core.hardware import Hardware, compute
from cueboard.core.hub import SAFE_LOADING, ModelFiles, loading
from cueboard.core.records import ModelUsed

_MOST_TOKENS = 512
_TOKENS_A_BATCH = 2048


class NliScorer:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self.used = ModelUsed(name=files.name, revision=files.revision)
        with loading(files, "an entailment model"):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                files.folder, split_special_tokens=True
            )
            self._model = transformers.AutoModelForSequenceClassification.from_pretrained(
                files.folder, dtype=hardware.dtype, **SAFE_LOADING
            ).to(hardware.device)
        # Each model has its own order of classes.
        classes = {name.lower(): number for number, name in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= classes.keys():
            raise SetupError(
                f"{files.name} has no `entailment` and `contradiction` classes; name an NLI model"
            )
        self._columns = [classes["entailment"], classes["contradiction"]]

    async def score(self, pairs: Sequence[Pair]) -> list[Support]:
        return await compute(self._score, pairs) if pairs else []

    @torch.inference_mode()
    def _score(self, pairs: Sequence[Pair]) -> list[Support]:
        premises, claims = map(list, zip(*pairs, strict=True))
        tokens = self._tokenizer(premises, claims, truncation=True, max_length=_MOST_TOKENS)
        lengths = list(map(len, tokens["input_ids"]))
        waiting = sorted(range(len(pairs)), key=lambda number: -lengths[number])
        scores = torch.zeros(len(pairs), 2)
        first = 0
        while batch := waiting[first : first + self._room(lengths, waiting, first)]:
            rows = {key: [column[number] for number in batch] for key, column in tokens.items()}
            inputs = self._tokenizer.pad(rows, return_tensors="pt").to(self._model.device)
            scores[batch] = self._model(**inputs).logits.float().softmax(1)[:, self._columns].cpu()
            first += len(batch)
        return [Support(*row) for row in scores.tolist()]

    @staticmethod
    def _room(lengths: Sequence[int], waiting: Sequence[int], first: int) -> int:
        return _TOKENS_A_BATCH // lengths[waiting[first]] if first < len(waiting) else 0
