"""Copies of speech as other rooms and microphones would have recorded it."""

import wave
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from cueboard.core.records import Floats
from cueboard.formats.manifest import Row
from cueboard.media.container import probe
from cueboard.media.sound import RATE, read_sound

Alteration = Callable[[Floats, Generator], Floats]


def copies(rows: Sequence[Row], alter: Alteration, count: int, folder: Path) -> list[Row]:
    folder.mkdir(parents=True, exist_ok=True)
    made = []
    for number, row in enumerate(rows):
        assert row.clip.path
        for copy in range(count):
            name = f"{row.clip.name} altered {copy + 1}"
            if not (path := folder / f"{name}.wav").exists():
                if not (sound := read_sound(probe(row.clip.path))[:]).size:
                    continue
                sound = alter(sound, np.random.default_rng([number, copy]))
                with wave.open(str(path), "wb") as stream:
                    stream.setparams((1, 2, RATE, 0, "NONE", ""))
                    stream.writeframes((sound * 32767).astype("<i2").tobytes())
            made.append(replace(row, clip=replace(row.clip, name=name, path=path)))
    return made


def cleaned(sound: Floats, rng: Generator) -> Floats:
    """With less noise and echo and more treble, as in a studio or after a phone's filters."""
    sound = signal.resample(sound, int(len(sound) / rng.uniform(0.88, 1.08)))
    hertz, _, spectra = signal.stft(sound, RATE, nperseg=512, noverlap=384)
    power = np.abs(spectra) ** 2
    noise = np.percentile(power, 10, axis=1, keepdims=True) * rng.uniform(3, 10)
    echo = np.roll(signal.lfilter([0.3], [1, -0.7], power), 6, axis=1) * rng.uniform(0.05, 0.3)
    smoothed = signal.convolve2d(power, np.ones((3, 3)) / 9, "same") + 1e-15
    gate = np.maximum(1 - (noise + echo) / smoothed, 0.03)
    tilt = [rng.uniform(-3, 6), 0, rng.uniform(0, 6), rng.uniform(0, 15)]
    decibels = np.interp(np.log2(hertz + 50), [6, 9, 11, 13], tilt) + rng.uniform(-10, 3)
    spectra *= gate * 10 ** (decibels[:, None] / 20)
    _, sound = signal.istft(spectra, RATE, nperseg=512, noverlap=384)
    return np.asarray(sound.clip(-1, 1), np.float32)


def roughened(sound: Floats, rng: Generator) -> Floats:
    """A few seconds of it, with echo and noise, at another level and through another microphone."""
    length = int(rng.uniform(1.5, 4) * RATE)
    start = rng.integers(max(1, len(sound) - length))
    sound = signal.resample(sound[start : start + length], int(length * rng.uniform(0.9, 1.1)))
    if rng.random() < 0.4:
        decay = np.exp(-6.9 * np.arange(RATE // 2) / RATE / rng.uniform(0.1, 0.7))
        echoes = rng.normal(size=len(decay)) * decay
        echoes *= rng.uniform(0.2, 1) / np.linalg.norm(echoes)
        sound = sound + signal.fftconvolve(sound, echoes)[: len(sound)]
    hertz = np.fft.rfftfreq(len(sound), 1 / RATE) + 50
    decibels = np.interp(np.log2(hertz), np.linspace(np.log2(50), 13, 7), rng.normal(0, 5, 7))
    sound = np.fft.irfft(np.fft.rfft(sound) * 10 ** (decibels / 20), len(sound)).astype(np.float32)
    if rng.random() < 0.5:
        spectrum = np.fft.rfft(rng.normal(size=len(sound))) / hertz ** rng.uniform(0, 1)
        noise = np.fft.irfft(spectrum, len(sound))
        sound += noise / noise.std() * sound.std() * 10 ** (-rng.uniform(10, 35) / 20)
    return np.asarray(sound / np.abs(sound).max() * 10 ** (-rng.uniform(1, 32) / 20), np.float32)
