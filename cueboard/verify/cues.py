"""Holding a claim's cue against what its frame or sound shows when it is measured again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cueboard.backbone.entailment import Pair, Support
from cueboard.sources.board import Claim
from cueboard.sources.witness import Refuted
from cueboard.verify.atomic import atomic_claims
from cueboard.verify.findings import Finding

_SURELY_SAYS = 0.9
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# No measurement is fine enough to refute what is only said to be slight.
_SLIGHT = re.compile(r"\b(?:slight(?:ly)?|a (?:little|bit)|somewhat)\b", re.IGNORECASE)


@dataclass(frozen=True)
class CueTrial:
    claim: Claim
    refuted: Sequence[Refuted]

    @cached_property
    def clauses(self) -> dict[str, str]:
        """Each with its premise, in which all numbers are alike so that it is scored only once."""
        texts = filter(None, (self.claim.cue, self.claim.impression))
        clauses = (clause for text in texts for clause in atomic_claims(text))
        return {one: f"{_NUMBER.sub('2', one)}." for one in clauses if not _SLIGHT.search(one)}

    @property
    def pairs(self) -> list[Pair]:
        return [pair for one in self.refuted for _, pair in self._tested(one)]

    def _tested(self, refuted: Refuted) -> Iterator[tuple[str, Pair]]:
        for clause, premise in self.clauses.items():
            if re.search(refuted.wording, clause, re.IGNORECASE):
                yield from ((clause, (premise, said)) for said in refuted.statements)

    def findings(self, known: Mapping[Pair, Support]) -> Iterator[Finding]:
        found: dict[str, str] = {}
        for one in self.refuted:
            tested = self._tested(one)
            saying = [clause for clause, pair in tested if known[pair].entailed >= _SURELY_SAYS]
            if saying or one.name in self.claim.measured:
                found.setdefault(f"“{saying[0]}”" if saying else one.name, one.measured)
        for said, measured in found.items():
            yield Finding(
                component=self.claim.agent,
                defect="false_cue",
                claim=self.claim.id,
                expected=f"what is measured: {measured}",
                found=said,
            )
