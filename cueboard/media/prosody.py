"""The paper's five numbers for a stretch of speech, and the pitch track behind them."""

import librosa
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, sosfilt

from cueboard.core.records import Floats
from cueboard.media.delivery import PITCH_HOP, measure_delivery
from cueboard.media.observations import Prosody
from cueboard.media.sound import RATE, Sound, excerpt

_PITCH_RANGE = (60.0, 600.0)
_OCTAVE_SLIP = 0.85  # octaves from the median; farther is the tracker's error
_PITCH_BAND = butter(1, (70, 400), "bandpass", fs=RATE, output="sos")
_VOWEL_BAND = butter(2, (300, 2500), "bandpass", fs=RATE, output="sos")
_ENVELOPE_HOP = RATE // 100


def measure_prosody(sound: Sound, start: float, end: float, previous_end: float) -> Prosody:
    speech = excerpt(sound, start, end)
    track = pitch_track(speech)
    pitch = track[~np.isnan(track)]
    return Prosody(
        pitch_mean=round(float(pitch.mean()), 1) if pitch.size else None,
        pitch_variance=round(float(pitch.var()), 1) if pitch.size else None,
        energy=float(f"{np.sqrt(np.mean(speech**2)):.3g}"),
        rate=round(_count_syllables(speech) / (end - start), 2),
        pause_before=round(start - previous_end, 2),
        delivery=measure_delivery(speech, track, start),
    )


def pitch_track(speech: Floats) -> Floats:
    """In Hz, every PITCH_HOP samples; NaN where there is no voice."""
    low, high = _PITCH_RANGE
    # With its defaults pYIN finds no voice in half of all clips made in ordinary rooms, and
    # without the filter it takes a man's first formant for his pitch.
    pitch, voiced, _ = librosa.pyin(
        sosfilt(_PITCH_BAND, speech),
        fmin=low,
        fmax=high,
        sr=RATE,
        frame_length=640,
        hop_length=PITCH_HOP,
        resolution=0.5,
        beta_parameters=(2, 4),
        boltzmann_parameter=0.3,
    )
    # Hum tracks along the lower edge of the range, and noise fills the quiet frames.
    level = librosa.feature.rms(y=speech, frame_length=640, hop_length=PITCH_HOP)[0]
    kept = voiced & (pitch > low * 1.1) & (level > level.max() / 6)
    if kept.any():
        kept &= np.abs(np.log2(pitch / np.median(pitch[kept]))) < _OCTAVE_SLIP
    return np.asarray(np.where(kept, pitch, np.nan), np.float32)


def _count_syllables(speech: Floats) -> int:
    """A syllable is a peak of loudness in the band where vowels lie."""
    power = sosfilt(_VOWEL_BAND, speech) ** 2
    hops = power[: len(power) // _ENVELOPE_HOP * _ENVELOPE_HOP].reshape(-1, _ENVELOPE_HOP)
    if not hops.size:
        return 0
    level = 10 * np.log10(gaussian_filter1d(hops.mean(axis=1), 1.5, mode="constant") + 1e-12)
    return len(find_peaks(level, height=level.max() - 25, prominence=3, distance=10)[0])
