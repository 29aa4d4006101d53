"""A recording's sound as 16 kHz mono, placed on the file's clock."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np

from cueboard.core.concurrency import stop_if_cancelled
from cueboard.core.errors import ClipError, SetupError, first_line
from cueboard.core.records import Floats
from cueboard.media.container import JOINED, Recording, decoded, opened
from cueboard.media.isolation import apart_in_pieces, seconds_to_read

RATE = 16_000
HELD_SAMPLES = 60 * RATE  # longer sound waits on disk, and is worked through in such blocks
_SILENCE = 1e-3  # peak amplitude, -60 dB
_LOUDEST = 2.0**31  # some programs write integer levels as floats; past those it is damage
_MIXED_SECONDS = 30
_GAP_SAMPLES = RATE // 10  # smaller jumps in the time stamps are rounding


class SoundFile:
    """Samples in a nameless temporary file, which slice like an array."""

    def __init__(self, size: int) -> None:
        self.size, self._turn = size, threading.Lock()
        with self._disk():
            self._file: BinaryIO = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> Floats:
        first, last, _ = part.indices(self.size)
        samples = np.zeros(max(0, last - first), np.float32)
        with self._disk():
            self._file.seek(first * samples.itemsize)
            self._file.readinto(samples.data)  # type: ignore[attr-defined]
        return samples

    def __setitem__(self, part: slice, samples: Floats) -> None:
        with self._disk():
            self._file.seek(part.start * samples.itemsize)
            unwritten = memoryview(samples.tobytes())
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except OSError as error:
            raise SetupError(
                f"a long recording's sound cannot be kept in {tempfile.tempdir or 'a folder'} "
                f"({first_line(error)}); make room, or set TMPDIR to another folder"
            ) from error


Sound = Floats | SoundFile


def read_sound(recording: Recording) -> Sound:
    """Sample i sounds at i / RATE seconds. Empty when the file has no sound or only silence."""
    tracks = (_read(recording, track) for track in recording.audio)
    return next((sound for sound in tracks if sound is not None), np.zeros(0, np.float32))


def _read(recording: Recording, track: int) -> Sound | None:
    size = round(recording.duration * RATE)
    sound = SoundFile(size) if size > HELD_SAMPLES else np.zeros(size, np.float32)
    audible, seconds = False, seconds_to_read(recording.path)
    for position, samples in apart_in_pieces(_mono, recording, track, seconds=seconds):
        stop_if_cancelled()
        if position > size + RATE:
            raise ClipError(f"it has more sound than its clock allows, {JOINED}")
        kept = samples[: max(0, size - position)]
        sound[position : position + len(kept)] = kept
        audible |= is_audible(kept)
    return sound if audible else None


def is_audible(sound: Floats) -> bool:
    return bool(sound.size and max(sound.max(), -sound.min()) > _SILENCE)


def excerpt(sound: Sound, start: float, end: float) -> Floats:
    return sound[round(start * RATE) : round(end * RATE)]


def _mono(recording: Recording, track: int) -> Iterator[tuple[int, Floats]]:
    """Unbroken runs of samples, each with the position of its first."""
    pieces = _pieces(recording, track)
    for _, block in groupby(pieces, lambda p: (p[0] // (_MIXED_SECONDS * RATE), len(p[1]))):
        positions, parts = zip(*block, strict=True)
        mono = _mix(np.concatenate(parts, axis=1))
        taken = np.cumsum([0, *(part.shape[1] for part in parts[:-1])])
        breaks = np.flatnonzero(np.diff(positions - taken)) + 1
        for first, run in zip([0, *breaks], np.split(mono, taken[breaks]), strict=True):
            yield positions[first], run


def _pieces(recording: Recording, stream: int) -> Iterator[tuple[int, Floats]]:
    """Resampled sound (channels x samples), each piece with the position of its first sample."""
    position = 0
    with opened(recording.path) as container:
        frames = (f for f in decoded(container, stream) if isinstance(f, av.AudioFrame))
        # A resampler takes one kind of input, and broadcasts change theirs midway.
        for _, alike in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
            resampler = av.AudioResampler(format="flt", rate=RATE)  # PyAV crashes on 8 planes
            for frame in chain(alike, [None]):
                if frame is not None and frame.time is not None:
                    stamped = round((frame.time - recording.origin) * RATE)
                    if position == 0 or stamped > position + _GAP_SAMPLES:
                        position = max(stamped, 0)
                for piece in resampler.resample(frame):
                    samples = np.array(piece.to_ndarray(), np.float32)
                    yield position, samples.reshape(-1, piece.layout.nb_channels).T
                    position += piece.samples


def _mix(channels: Floats) -> Floats:
    """Mono at the loudest channel's level, so one-sided or 5.1 sound does not read as quiet."""
    channels = np.ascontiguousarray(np.where(np.abs(channels) <= _LOUDEST, channels, 0))
    levels = np.linalg.norm(channels, axis=1)
    mixed = channels.sum(axis=0)
    level = np.linalg.norm(mixed)
    if level <= levels.max() / 2:  # channels in opposite phase cancel
        return np.asarray(channels[levels.argmax()], np.float32)
    return np.asarray(mixed * (levels.max() / level), np.float32)
