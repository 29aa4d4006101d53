"""Putting one segment's questions to the models, and keeping account of the answers."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from cueboard.backbone.bias import Biases, unbiased
from cueboard.backbone.entailment import THRESHOLD, Pair
from cueboard.backbone.exam import EXAM, PASS_MARK
from cueboard.backbone.prompt_set import PromptSet
from cueboard.backbone.prompted_entailment import YES_OR_NO, entailment_prompt
from cueboard.backbone.protocol import CUT_OFF, Json, Malformed, Prompt, Prose, unfenced
from cueboard.core.concurrency import both
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, first_line
from cueboard.core.labels import normalise
from cueboard.core.quotations import QUOTATION
from cueboard.core.roles import Role
from cueboard.core.sentences import whole_sentences
from cueboard.scoring.probabilities import Probabilities

if TYPE_CHECKING:
    from cueboard.backbone.roles import Backbones


_EXAM_PROMPTS = list(map(entailment_prompt, EXAM))


class Asker:
    """Each method gives None for a malformed answer, after adding it to `malformed`."""

    def __init__(
        self, backbones: Backbones, prompts: PromptSet, biases: Biases, meter: Meter
    ) -> None:
        self.prompts = prompts
        self.malformed: list[Malformed] = []
        self._backbones = backbones
        self._biases = biases
        self._meter = meter
        self._stage: str | None = None

    def billing(self, stage: str) -> Asker:
        """The same asker, with its costs counted for a stage instead of the role."""
        billed = copy(self)
        billed._stage = stage
        return billed

    async def prose(
        self, role: Role, prompt: Prompt, shape: Prose, *, fragments: bool = False
    ) -> str | None:
        """With `fragments`, an answer that the model ended without a stop is taken too."""
        writing = await self._backbones[role.name].write(prompt, shape)
        self._meter.add(self._stage or role.name, writing.cost)
        whole = whole_sentences(writing.text, shape.sentences)
        text = " ".join((whole or writing.text * (fragments and not writing.fault)).split())
        # Running on past the last sentence that fits spoils nothing before it.
        fault = None if writing.fault == CUT_OFF and text else writing.fault
        if not fault and text.rstrip(".!?") in ("", prompt.start):
            fault = "the answer holds no sentence"
        if fault:
            self._record(role, prompt, fault, writing.text)
        return None if fault else text

    async def speech(self, role: Role, prompt: Prompt, shape: Prose) -> str | None:
        """Prose whose start only says who speaks; without that, and without quotation marks."""
        text = await self.prose(role, prompt, shape, fragments=True) or ""
        text = text.removeprefix(prompt.start).strip()
        quoted = QUOTATION.match(text)
        return (quoted[0][1:-1].strip() if quoted and quoted[0][-2] in ".!?" else text) or None

    async def form[Form: BaseModel](
        self, role: Role, prompt: Prompt, form: type[Form], tokens: int
    ) -> Form | None:
        writing = await self._backbones[role.name].write(
            prompt, Json(form.model_json_schema(), tokens)
        )
        self._meter.add(self._stage or role.name, writing.cost)
        fault = writing.fault
        if not fault:
            try:
                return form.model_validate_json(unfenced(writing.text))
            except ValidationError as error:
                fault = f"the answer does not fit its schema ({first_line(error)})"
        self._record(role, prompt, fault, writing.text)
        return None

    async def probabilities(
        self, role: Role, prompt: Prompt, options: Sequence[str], references: Sequence[Prompt]
    ) -> Probabilities | None:
        """Probabilities over the options, less the bias that the references reveal."""
        backbone = self._backbones[role.name]
        words = [normalise(option) for option in options]
        weighing, bias = await both(
            backbone.weigh(prompt, words), self._biases.of(backbone, references, words, self._meter)
        )
        self._meter.add(self._stage or role.name, weighing.cost)
        if weighing.fault or bias is None:
            fault = weighing.fault or "its answers to the bias references were malformed"
            self._record(role, prompt, fault, weighing.text)
            return None
        shares = unbiased(weighing.scores, bias)
        return {option: round(share, 4) for option, share in zip(options, shares, strict=True)}

    async def is_strong(self, role: Role) -> bool:
        """Whether the role's model passes the exam. It sits it once a run."""
        backbone, prompts = self._backbones[role.name], _EXAM_PROMPTS
        shares = await self._biases.answers(backbone, prompts, YES_OR_NO, self._meter)
        right = shares[range(len(EXAM)), [0 if follows else 1 for follows in EXAM.values()]]
        return bool((right > THRESHOLD).sum() >= PASS_MARK)

    async def entails(self, role: Role, pair: Pair) -> bool | None:
        """For a strong model."""
        prompt = entailment_prompt(pair)
        found = await self.probabilities(role, prompt, YES_OR_NO, _EXAM_PROMPTS)
        return None if found is None else found["yes"] > THRESHOLD

    def no_answer(self) -> ClipError:
        last = self.malformed[-1]
        return ClipError(f"the {last.role}'s answer was malformed: {last.fault}")

    def _record(self, role: Role, prompt: Prompt, fault: str, answer: str) -> None:
        self.malformed.append(
            Malformed(role=role.name, prompt=prompt.name, fault=fault, answer=answer[:2000])
        )
