"""How a stretch of speech is delivered, in measures that the recording's level does not move."""

import librosa
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import find_peaks
from scipy.stats import trim_mean

from cueboard.core.records import Doubles, Floats, Integers
from cueboard.media.observations import Delivery
from cueboard.media.segments import Stretch
from cueboard.media.sound import RATE

PITCH_HOP = 320
_STEP = PITCH_HOP / RATE
_WINDOW = 1024
_HERTZ = np.fft.rfftfreq(_WINDOW, 1 / RATE)
_LOW, _HIGH = (_HERTZ > 70) & (_HERTZ < 450), (_HERTZ >= 450) & (_HERTZ < 3400)
_CLEAR_HARMONICS = 6.0  # dB over the valleys between them

# In frames of pitch.
_FOR_A_PITCH, _FOR_A_RANGE = 12, 25
_FOR_AN_ENDING, _ENDING, _UNVOICED_TAIL = 6, 20, 15
_HALF_A_WORD, _FOR_A_RIVAL = 17, 3

_LEAP = 2.5  # semitones between frames; a voice does not glide so fast
_PROMINENT = 7.0  # semitones plus dB over any other syllable
_DECLINATION = 3.0  # more for the first word, as any phrase starts high and strong
_FOR_A_PACE = 1.2  # seconds
_BANDS = librosa.filters.mel(sr=RATE, n_fft=400, n_mels=8, fmin=300, fmax=3400)


def measure_delivery(speech: Floats, track: Floats, start: float) -> Delivery:
    """`track` is the speech's pitch in Hz, every PITCH_HOP samples."""
    if len(speech) < _WINDOW or not speech.any():
        return Delivery()
    speech = speech / np.abs(speech).max()
    power = np.abs(librosa.stft(speech, n_fft=_WINDOW, hop_length=PITCH_HOP)) ** 2 + 1e-12
    frames, pace = _confirmed(track, power), _pace(speech)
    if len(frames) < max(_FOR_A_PITCH, np.isfinite(track).sum() / 2):
        return Delivery(pace=pace)
    tones, power = 12 * np.log2(track[frames], dtype=float), power[:, frames]
    balance = 10 * np.log10(power[_HIGH].sum(axis=0) / power[_LOW].sum(axis=0))
    low, high = np.percentile(tones, [10, 90])
    stress = _stress(frames, tones, 10 * np.log10(power[_LOW | _HIGH].sum(axis=0)))
    return Delivery(
        pitch=round(2 ** (trim_mean(tones, 0.25) / 12), 1),
        effort=round(float(balance.mean()), 1),
        pitch_range=round(high - low, 1) if len(frames) >= _FOR_A_RANGE else None,
        ending=_ending(frames, tones) if len(track) - frames[-1] <= _UNVOICED_TAIL else None,
        pace=pace,
        stress=stress and (round(start + stress[0], 2), round(start + stress[1], 2)),
    )


def _confirmed(track: Floats, power: Floats) -> Integers:
    """The frames whose odd harmonics stand out, as they do not if the pitch is an octave off."""
    frames = np.flatnonzero(np.isfinite(track))

    def level(shift: float) -> Doubles:
        bins = np.outer(np.array([1, 3, 5]) + shift, track[frames]) / _HERTZ[1]
        return np.asarray(10 * np.log10(power[np.rint(bins).astype(int), frames]).mean(axis=0))

    return frames[level(0) - (level(-0.5) + level(0.5)) / 2 > _CLEAR_HARMONICS]


def _ending(frames: Integers, tones: Doubles) -> float | None:
    """Over the last unbroken glide."""
    breaks = np.flatnonzero((np.diff(frames) > 3) | (np.abs(np.diff(tones)) > _LEAP)) + 1
    if len(glide := np.split(tones, breaks)[-1][-_ENDING:]) < _FOR_AN_ENDING:
        return None
    return round(float(glide[-3:].mean() - glide[:3].mean()), 1)


def _stress(frames: Integers, tones: Doubles, levels: Doubles) -> Stretch | None:
    """Where the voice is both higher and stronger than anywhere a word's length away."""
    tones, levels = (median_filter(one, 5, mode="mirror") for one in (tones, levels))
    peak = (prominence := tones + levels).argmax()
    if (far := np.abs(frames - frames[peak]) > _HALF_A_WORD).sum() < _FOR_A_RIVAL:
        return None
    higher, stronger, margin = (one[peak] - one[far].max() for one in (tones, levels, prominence))
    opening = frames[peak] - frames[0] <= _HALF_A_WORD
    if min(higher, stronger) < 1 or margin < _PROMINENT + _DECLINATION * opening:
        return None
    top = frames[prominence > prominence[peak] - margin / 2]
    return (top[0] - 0.5) * _STEP, (top[-1] + 0.5) * _STEP


def _pace(speech: Floats) -> float | None:
    """Levels are averaged over bands, so that a dip in any formant parts two syllables."""
    if len(speech) < _FOR_A_PACE * RATE:
        return None
    bands = _BANDS @ np.abs(librosa.stft(speech, n_fft=400, hop_length=RATE // 100)) ** 2
    floor = 1e-4 * bands.max(axis=1, keepdims=True) + 1e-12
    level = gaussian_filter1d(10 * np.log10(bands + floor).mean(axis=0), 1.5)
    peaks, _ = find_peaks(level, height=level.max() - 25, prominence=1, distance=7)
    return round(len(peaks) / len(speech) * RATE, 2)
