"""Quotations in recordings joined from CREMA-D's dev clips."""

import pytest

from tests.harness.quotations import CORPORA, clips_of, join, timed

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("given", [True, False])
def test_quotations_start_near_their_first_words(shared, tmp_path, given):
    recordings = join(clips_of(shared / "data" / CORPORA["CREMA-D"], tmp_path), tmp_path)
    found = timed(recordings, tmp_path, given=given)
    assert len(found.errors) >= 60
    assert found.near >= 0.9
