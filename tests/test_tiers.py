"""What keeps the unit tier pure, and the slow tier's vectors true."""

import socket
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from tests.harness.kept_vectors import StaleVectorsError, kept_vectors
from tests.harness.unit_guard import UnitGuard


def connect(host):
    with socket.socket() as unused:
        sys.audit("socket.connect", unused, (host, 80))  # the event alone; nothing is sent


def find_speech():
    from cueboard.media.activity import SpeechFinder

    SpeechFinder()


def fetch_model():
    from cueboard.core.hub import fetch

    fetch("openai/whisper-base")


@pytest.mark.integration
@pytest.mark.parametrize(
    "reach",
    [
        lambda folder: (folder / "elsewhere/../shared/rows.csv").read_text(),
        lambda folder: list((folder / "shared").iterdir()),
        lambda _: connect("192.0.2.1"),
        lambda _: subprocess.run([sys.executable, "-c", ""], check=True),
        lambda _: find_speech(),
        lambda _: fetch_model(),
    ],
    ids=["corpus", "listing", "network", "program", "detector", "model"],
)
def test_a_unit_test_fails_for_reaching_out_even_if_it_catches_the_failure(reach, tmp_path):
    with (
        pytest.raises(pytest.fail.Exception, match="Mark it `integration`"),
        UnitGuard(tmp_path / "shared").watching(),
        suppress(BaseException),
    ):
        reach(tmp_path)


def test_a_test_without_a_mark_is_guarded(request):
    assert request.node.get_closest_marker("unit")
    assert not hasattr(sys.modules["silero_vad"], "__file__")


class Encoder:
    def __init__(self, weight=1, changed=()):
        self.weight, self.changed, self.seen = weight, changed, []

    def encode(self, text):
        self.seen.append(text)
        return np.float32([self.weight * len(text), text in self.changed])


@pytest.fixture
def encoded(tmp_path):
    def call(encoder, *texts, checked=0):
        with kept_vectors(tmp_path / "kept.sqlite", {Encoder: ["probe"]}, checked):
            return [encoder.encode(text).tolist() for text in texts]

    assert call(Encoder(), "a", "bb") == [[1, 0], [2, 0]]
    return call


def test_vectors_are_recalled_for_the_same_signal_and_encoder_alone(encoded):
    assert encoded(same := Encoder(), "bb", "ccc") == [[2, 0], [3, 0]]
    assert same.seen == ["probe", "ccc"]
    assert encoded(Encoder(weight=2), "bb") == [[4, 0]]


def test_a_change_that_the_probes_miss_fails_and_drops_the_vectors(encoded):
    with pytest.raises(StaleVectorsError, match="Encoder no longer gives"):
        encoded(Encoder(changed=["a", "bb"]), "a", checked=1)
    assert encoded(Encoder(changed=["a", "bb"]), "bb") == [[2, 1]]
