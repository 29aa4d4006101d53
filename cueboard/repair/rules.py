"""Having a model write a short rule, and refusing one that could not generalise."""

import json
from collections.abc import Iterable, Sequence

from cueboard.backbone.protocol import CUT_OFF, Backbone, Prompt, Prose
from cueboard.core.errors import ClipError
from cueboard.core.quotations import QUOTATION, bare, is_from
from cueboard.core.sentences import whole_sentences
from cueboard.repair.ledger import Candidate, Failures
from cueboard.repair.routing import Plan
from cueboard.repair.state import State
from cueboard.sources.registry import source_named
from cueboard.verify.findings import MEANINGS

MOST_CHARACTERS = 240
MOST_RULES_A_PROMPT = 6
_COPIED_WORDS, _FEWEST_WORDS, _SHORTEST_NAME = 5, 3, 4
_EXAMPLES, _REJECTIONS = 4, 4
# Decoding is greedy, so another opening is what makes another attempt differ.
_OPENINGS = ("Always", "Never", "Before you answer,", "Only")


class TrainingText:
    """The training clips' words and names, which a rule may not carry into a prompt."""

    def __init__(self) -> None:
        self._phrases: set[str] = set()
        self._names: set[str] = set()

    def add(self, name: str, texts: Iterable[str]) -> None:
        if len(words := bare(name)) >= _SHORTEST_NAME and not words.isdigit():
            self._names.add(words)
        for text in texts:
            said = bare(text).split()
            if len(said) >= _FEWEST_WORDS:
                self._phrases.update(_runs(said, min(len(said), _COPIED_WORDS)))

    def copied_by(self, rule: str) -> str | None:
        words = bare(rule).split()
        for size in range(len(words), 0, -1):
            for run in _runs(words, size):
                if run in self._phrases or run in self._names:
                    return run
        return None


async def write_rule(
    writer: Backbone, plan: Plan, state: State, earlier: Sequence[Candidate], known: TrainingText
) -> tuple[str | None, list[tuple[str, str]]]:
    """The rule, if one was fit to try, and each that was not with the reason.

    `state` includes the small patches that may yet be kept.
    """
    if full := [one for one in plan.prompts if len(state.rules(one)) >= MOST_RULES_A_PROMPT]:
        return None, [("", f"{full[0]} already has the limit of {MOST_RULES_A_PROMPT} rules")]
    related = [one for one in earlier if one.rule and set(one.prompts) & set(plan.prompts)]
    rejected = [
        (one.rule or "", "it did not help")
        for one in related
        if one.rule not in state.rules(one.prompts[0])
    ]
    seen = [one.rule or "" for one in related] + state.rules(plan.prompts[0])
    refused: list[tuple[str, str]] = []
    for attempt in range(len(related), len(related) + len(_OPENINGS)):
        text = _request(plan, state, [*rejected, *refused])
        prompt = Prompt(text, _OPENINGS[attempt % len(_OPENINGS)], name="rule")
        try:
            writing = await writer.write(prompt, Prose(1, 72))
        except ClipError as error:
            return None, [*refused, ("", str(error))]
        rule = " ".join(whole_sentences(writing.text, 1).split())
        if not rule or writing.fault not in (None, CUT_OFF):
            refused.append((writing.text[:MOST_CHARACTERS], "it is not a whole sentence"))
        elif fault := fault_in(rule, plan.clusters, seen, known):
            refused.append((rule, fault))
        else:
            return rule, refused
    return None, refused


def fault_in(
    rule: str, clusters: Sequence[Failures], seen: Sequence[str], known: TrainingText
) -> str | None:
    if len(rule) > MOST_CHARACTERS:
        return f"it is over {MOST_CHARACTERS} characters"
    if not rule.isprintable():
        return "it holds control characters"
    if len(bare(rule).split()) < _FEWEST_WORDS:
        return "it says nothing"
    if bare(rule) in map(bare, seen):
        return "it was tried before"
    said = (
        quotation
        for cluster in clusters
        for example in cluster.examples
        for quotation in QUOTATION.findall(example.detail)
    )
    shown = " ".join(said)
    quoted = (one for one in QUOTATION.findall(rule) if bare(one) and is_from(one, shown))
    if known.copied_by(rule) or any(quoted):
        return "it copies a training clip's words or name"
    return None


def _request(plan: Plan, state: State, failed: Sequence[tuple[str, str]]) -> str:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    if len(plan.clusters) == 1:
        source = source_named(plan.clusters[0].component)
        lines = [
            f"The {source.name} agent of an emotion-recognition system {source.job}.",
            f"Its prompt is this template: {quoted(state.texts[plan.prompts[0] + '.txt'])}",
            *(f"It already has this rule: {quoted(one)}" for one in state.rules(plan.prompts[0])),
        ]
    else:
        lines = ["Several agents read emotion from a face, a voice and words, and cite evidence."]
    for cluster in plan.clusters[:_EXAMPLES]:
        lines.append(f"\nThis went wrong in {cluster.clips} clips: {MEANINGS[cluster.defect]}.")
        shown = cluster.examples[: max(1, _EXAMPLES // len(plan.clusters))]
        lines += [f"Example: {quoted(example.detail)}" for example in shown]
    lines += [f"Rejected, as {why}: {quoted(rule)}" for rule, why in failed[-_REJECTIONS:]]
    lines.append(
        "\nWrite one short, general rule to add to the prompt, so that this stops happening. "
        "Do not mention the examples."
    )
    return "\n".join(lines)


def _runs(words: Sequence[str], size: int) -> Iterable[str]:
    return (" ".join(words[first : first + size]) for first in range(len(words) - size + 1))
