"""The one key of a prompt."""

from dataclasses import replace

import numpy as np

from cueboard.backbone.protocol import Prompt, Prose

PROMPT = Prompt("Well?", "It is", (np.zeros((2, 3, 3), np.uint8),), "full/visual")


def test_it_is_the_one_that_stored_answers_and_sampled_ones_rest_on():
    assert (PROMPT.key(Prose(1, 9), "model"), PROMPT.seed) == (
        "e9c3f419c12c0080959a3147",
        129447542,
    )


def test_it_changes_with_all_that_a_model_sees_and_nothing_else():
    others = [
        replace(PROMPT, text="Well?It", start=" is"),
        replace(PROMPT, pictures=(np.zeros((3, 2, 3), np.uint8),)),
        replace(PROMPT, pictures=(np.ones((2, 3, 3), np.uint8),)),
    ]
    keys = {one.key(["a"]) for one in (PROMPT, *others)}
    assert len(keys | {PROMPT.key(["b"]), PROMPT.key(["a"], "model")}) == 6
    assert replace(PROMPT, name="other").key(["a"]) == PROMPT.key(["a"])
