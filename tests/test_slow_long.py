"""Long recordings made from CREMA-D's dev clips. `make long-figures` also gives their times."""

import numpy as np
import pytest

from tests.harness.long_recordings import length, pairs

pytestmark = pytest.mark.slow


def test_an_hour_is_read_as_well_as_its_clips_in_the_memory_of_six_minutes(figures, tmp_path):
    # Transcribing would take four fifths of the time, and CREMA-D's words have no weight.
    (config := tmp_path / "c.toml").write_text('without = ["words"]')
    short, long = (length(figures, minutes, tmp_path, f"--config={config}") for minutes in (6, 60))
    print(short, long)
    assert long.found >= 0.95
    assert long.accuracy >= long.singly - 0.05
    assert long.cost.megabytes <= 1.3 * short.cost.megabytes


@pytest.mark.parametrize("speakers", [2, None])
def test_two_actors_taking_turns_are_told_apart(figures, tmp_path, speakers):
    print(shares := pairs(figures, speakers, tmp_path))
    assert np.mean(shares) >= 0.9
