"""What repair may change: a prompt set and an index. Patches add up to a state."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import unified_diff

from cueboard.backbone.prompt_set import RULES, WEIGHTS, in_full
from cueboard.core.records import digest
from cueboard.repair.ledger import Candidate

START = "start"


@dataclass(frozen=True)
class State:
    texts: Mapping[str, str]
    index: str
    """The name of its folder among the repair's indexes."""

    @property
    def id(self) -> str:
        return digest(self.index, *(part for item in sorted(self.texts.items()) for part in item))[
            :8
        ]

    def patched(self, patches: Iterable[Candidate]) -> State:
        texts, index = dict(self.texts), self.index
        for patch in sorted(patches, key=lambda patch: patch.id):
            for name in (prompt + RULES for prompt in patch.prompts):
                texts[name] = "".join(
                    f"{rule}\n" for rule in (*texts.get(name, "").splitlines(), patch.rule)
                )
            texts[WEIGHTS] = patch.weights or texts[WEIGHTS]
            index = patch.index or index
        return State(texts, index)

    def rules(self, prompt: str) -> list[str]:
        return self.texts.get(prompt + RULES, "").splitlines()

    def diff(self, patch: Candidate) -> str:
        before, after = in_full(self.texts), in_full(self.patched([patch]).texts)
        return "".join(
            line
            for name, text in after.items()
            for line in unified_diff(
                before.get(name, "").splitlines(keepends=True),
                text.splitlines(keepends=True),
                f"a/{name}",
                f"b/{name}",
            )
        )
