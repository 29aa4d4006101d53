"""Floors under docs/results.md: the verifier on real runs of the default models."""

import pytest

from cueboard.verify.findings import CHECK_DEFECTS
from tests.harness.faults import DETERMINISTIC, UNSUPPORTED
from tests.harness.verifier import (
    SCORERS,
    errors,
    labelled_claims,
    named_by_replay,
    planted,
    rejected,
)

CITATION_DEFECTS = CHECK_DEFECTS.keys() - {"opposite_precedents", "unsupported_claim"}
# Nearly every frame of these videos has a face, and most of their words are neutral.
FEW = {"a frame with no face": 2, "opposite precedents": 12}
pytestmark = pytest.mark.slow


def test_planted_faults_are_found_and_charged_rightly(figures):
    rates = planted(figures, DETERMINISTIC | UNSUPPORTED)
    print(*(f"{name}: {rate}" for name, rate in rates.items()), sep="\n")
    for name, rate in rates.items():
        assert rate.tries >= FEW.get(name, 20), name
        assert rate.hits >= (1 if name in DETERMINISTIC else 0.9) * rate.tries, name


@pytest.mark.parametrize("check", ["videos-full", "240-full"])
def test_unaltered_citations_pass_and_a_misleading_source_is_named(figures, check):
    blame = errors(figures, check)
    assert (blame.audited, blame.lost) == (blame.verification.inputs, 0)
    defects = {cluster.defect for cluster in blame.clusters}
    assert not defects & {*CITATION_DEFECTS, "not_from_votes"}
    for source, rate in named_by_replay(figures, check).items():
        assert rate.hits >= 0.9 * rate.tries, source


def test_the_real_backbone_scores_entailment():
    rates = rejected(labelled_claims(), SCORERS["prompted"])
    assert 0 < sum(rate.hits for rate in rates.values()) < sum(r.tries for r in rates.values())
