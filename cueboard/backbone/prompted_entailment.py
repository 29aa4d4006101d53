"""The paper's other entailment scorer: a backbone that is asked whether a claim follows."""

import json
from collections.abc import Sequence

from cueboard.backbone.bias import Biases, unbiased
from cueboard.backbone.entailment import Pair, Support
from cueboard.backbone.protocol import Backbone, Prompt
from cueboard.core.concurrency import together
from cueboard.core.cost import Meter
from cueboard.core.errors import OutageError
from cueboard.core.records import ModelUsed

YES_OR_NO = ("yes", "no")
# As many true as false, so that the mean answer to them is the model's bias.
_REFERENCES: tuple[Pair, ...] = (
    ("The voice is loud and fast.", "The voice is loud."),
    ("The voice is loud and fast.", "The voice is quiet."),
    ("The mouth is smiling, and the eyes are closed.", "Their eyes are closed."),
    ("The mouth is smiling, and the eyes are closed.", "They are waving a hand."),
    ("The words suggest sadness.", "The speaker seems sad."),
    ("The words suggest sadness.", "The speaker seems happy."),
)


class PromptedScorer:
    """Its prompt is not in the prompt set, so that no patch can sway its own judge."""

    def __init__(self, backbone: Backbone, used: ModelUsed) -> None:
        self.used, self._backbone, self._biases = used, backbone, Biases()

    async def score(self, pairs: Sequence[Pair]) -> list[Support]:
        return await together(map(self._score, pairs))

    async def _score(self, pair: Pair) -> Support:
        references = list(map(entailment_prompt, _REFERENCES))
        bias = await self._biases.of(self._backbone, references, YES_OR_NO, Meter())
        weighing = await self._backbone.weigh(entailment_prompt(pair), YES_OR_NO)
        if weighing.fault or bias is None:  # no answer is no verdict on the claim
            raise OutageError(f"{self.used.name} answers neither yes nor no")
        # Its "no" covers silence as well as contradiction, so it cannot be taken for the latter.
        return Support(entailed=unbiased(weighing.scores, bias)[0], contradicted=0.0)


def entailment_prompt(pair: Pair) -> Prompt:
    evidence, claim = (json.dumps(text, ensure_ascii=False) for text in pair)
    question = "Does the claim follow from the evidence? Answer yes or no."
    return Prompt(f"Evidence: {evidence}\nClaim: {claim}\n{question}", "The answer is")
