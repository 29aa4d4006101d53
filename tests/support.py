import csv
import json
import subprocess
import sys
import threading
import wave
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from mock_server import prompt_of

import cueboard
from cueboard import FrameCitation, SpanCitation
from cueboard.media.container import probe
from cueboard.media.frames import sample_frames
from cueboard.media.sound import RATE, read_sound
from cueboard.scoring.lexicon import family_of

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "synthetic.mp4"
PROGRAM = [sys.executable, "-m", "cueboard"]


def cli(*arguments, **options):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def exported(run):
    lines = (run / "predictions.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@contextmanager
def stalled_at(server, word, command):
    """The program, running, with its request about `word` left unanswered."""
    reached, release = threading.Event(), threading.Event()

    def script(body):
        if word in prompt_of(body):
            reached.set()
            release.wait(60)

    server.script = script
    with subprocess.Popen([*PROGRAM, *map(str, command)], stderr=subprocess.DEVNULL) as process:
        try:
            assert reached.wait(120)
            yield process
        finally:
            process.kill()
            release.set()


def stored_so_far(out):
    try:
        return cueboard.open_run(out).predictions
    except cueboard.SetupError:
        return []


def timeless(run):
    """Its exported results, without what they cost."""

    def without_cost(line):
        parts = [without_cost(entry) for entry in line.get("timeline", ())]
        return line | {"cost": None, "timeline": parts}

    return [without_cost(line) for line in exported(run)]


def write_manifest(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(manifest):
    with manifest.open(encoding="utf-8") as stream:
        return [row | {"path": manifest.parent / row["path"]} for row in csv.DictReader(stream)]


def text_rows(folder, *texts):
    return write_manifest(folder / "rows.csv", [{"text": text} for text in texts])


def example_sound():
    return read_sound(probe(EXAMPLE))


def write_wave(path, *channels, rate=RATE):
    with wave.open(str(path), "wb") as stream:
        stream.setparams((len(channels), 2, rate, 0, "NONE", ""))
        stream.writeframes((np.column_stack(channels) * 32767).astype("<i2").tobytes())
    return path


def voices(path, starts, seconds):
    """The example's first sentence at each of the times, each swelling in its own way."""
    sound, said = np.zeros(seconds * RATE, np.float32), example_sound()[: round(1.8 * RATE)]
    for number, start in enumerate(starts):
        swell = 0.6 + 0.4 * np.cos(np.linspace(0, 2 * np.pi * (number + 1), len(said)))
        sound[start * RATE :][: len(said)] = said * swell
    return write_wave(path, sound)


def write_video(path, picture_of, sound_of):
    """One recording's frames with another's sound, both stored without loss."""
    frames = sample_frames(probe(picture_of), 0, 30)
    sound = read_sound(probe(sound_of))[: 2 * RATE]
    with av.open(str(path), "w") as container:
        video = container.add_stream("ffv1", rate=4)
        video.codec_context.height, video.codec_context.width = frames[0].pixels.shape[:2]
        audio = container.add_stream("pcm_s16le", rate=RATE, layout="mono")
        for frame in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(frame.pixels)))
        samples = av.AudioFrame.from_ndarray((sound[None] * 32767).astype("<i2"), layout="mono")
        samples.sample_rate = RATE
        for packet in (*audio.encode(samples), *audio.encode(), *video.encode()):
            container.mux(packet)
    return path


def votes_changed_by_each_swap(shared, folder, **options):
    """Which sources vote otherwise once a video has another's sound, picture or words."""
    codes = ("ANG", "HAP", "SAD")
    angry, happy, sad = (shared / f"data/video/clips/1001_DFA_{code}_XX.flv" for code in codes)
    said, other = "Don't forget a jacket.", "I miss her so much."
    parts = {
        "itself": (angry, angry, said),
        "sound": (angry, sad, said),
        "picture": (happy, angry, said),
        "words": (angry, angry, other),
    }
    rows = [
        {"path": write_video(folder / f"{name}.mkv", picture, sound), "text": text}
        for name, (picture, sound, text) in parts.items()
    ]
    run = cueboard.run(write_manifest(folder / "m.csv", rows), folder / "run", **options)
    own, *swapped = ({v.source: [*v.odds.values(), v.weight] for v in one.votes} for one in run)
    return {
        name: {source for source in own if not np.allclose(own[source], votes[source], atol=5e-4)}
        for name, votes in zip(list(parts)[1:], swapped, strict=True)
    }


def assert_the_reason_is_real(prediction):
    counted = {key for vote in prediction.votes if vote.weight for key in vote.claims}
    for key in prediction.sentences[0].cites:
        one = prediction.evidence[key]
        assert key in counted
        assert family_of(prediction.labels[0]) in map(
            family_of, [one.label] if key[0] != "P" else one.labels
        )


def assert_cited(prediction):
    """Every agent that had input made a claim, and every citation resolves."""
    had_input = {
        "visual": any(shot.chosen for shot in prediction.frames),
        "acoustic": prediction.speech,
        "lexical": prediction.transcript,
    }
    assert {c.agent for c in prediction.board} == {a for a, had in had_input.items() if had}
    ids = [one.id for one in (*prediction.board, *prediction.precedents)]
    assert len(set(ids)) == len(ids)
    assert prediction.citations
    assert set(prediction.citations) <= set(ids)
    assert prediction.description == " ".join(one.text for one in prediction.sentences)
    if prediction.votes:
        assert_the_reason_is_real(prediction)
    for claim in prediction.board:
        cited = claim.citation
        assert claim.hash
        if isinstance(cited, FrameCitation):
            shot = prediction.frames[cited.frame]
            assert cited.time == shot.time
            assert cited.box == shot.chosen
            assert prediction.start <= cited.time <= prediction.end
        elif isinstance(cited, SpanCitation):
            assert prediction.start <= cited.start < cited.end <= prediction.end
        elif claim.cites_earlier_turn:
            assert (cited.turn, cited.quote) in [(one.turn, one.text) for one in prediction.earlier]
        else:
            assert cited.quote in prediction.transcript
