"""Voice cues on held-out actors: at other gains, by sex, with a known stress, and when false."""

import csv
import random
import wave
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import librosa
import numpy as np
from scipy.signal import butter, sosfilt

import cueboard
from cueboard import Claim, Prediction, Run
from cueboard.core.cost import Meter
from cueboard.core.hardware import find_hardware
from cueboard.core.records import Floats
from cueboard.formats.manifest import Row, read_manifest
from cueboard.media.container import probe
from cueboard.media.models import MediaModels
from cueboard.media.signals import SignalReader
from cueboard.media.sound import RATE, read_sound
from cueboard.sources.board import by_agent
from tests.harness.faults import VOICE_CUES
from tests.harness.verifier import Rate, planted_in

_GAP = np.zeros(RATE // 2, np.float32)
_ALONE, _TALKS, _TURNS = 60, 4, 18
_WOMAN = 160  # Hz; CREMA-D's table of actors is not here


@dataclass
class Voices:
    """Clips alone with their words, and recordings joined from one actor's clips, without."""

    data: Path
    work: Path

    @cached_property
    def _sounds(self) -> list[tuple[Floats, str, str]]:
        """Each with its text and speaker."""
        rng, sounds = random.Random(0), []
        for corpus in ("crema-d", "ravdess"):
            rows = read_manifest(self.data / corpus / "dev.csv")
            sounds += [(_sound(r), r.clip.text or "", "") for r in rng.sample(rows, _ALONE)]
            for actor in rng.sample(sorted({str(r.clip.speaker) for r in rows}), _TALKS):
                own = rng.sample([r for r in rows if r.clip.speaker == actor], _TURNS)
                sounds.append((_joined(own), "", actor))
        return sounds

    @cached_property
    def as_recorded(self) -> list[Run]:
        return self._runs("as recorded", self._sounds)

    def same_at(self, decibels: int) -> Rate:
        """Segments with the very same cues in a 16-bit file, of those that would not clip."""
        gain = 10 ** (decibels / 20)
        sounds = [(sound * gain, text, who) for sound, text, who in self._sounds]
        before, after = _cues(self.as_recorded), _cues(self._runs(f"at {decibels}", sounds))
        return Rate.of(
            cues == own.get(place)
            for name, own in after.items()
            for place, cues in before[name].items()
        )

    def effort_agrees(self, *, by_telephone: bool) -> Rate:
        """With the level against the actor's median, as each actor keeps one microphone."""
        talks = [one for one in self._sounds if one[2]]
        runs = self.as_recorded
        if by_telephone:
            runs = self._runs("telephone", [(_by_telephone(s), t, who) for s, t, who in talks])
        agrees = []
        for talk in runs[-1].predictions:
            claims = [claim for one in talk.answers for claim in _claims(one)]
            levels = np.array([one.prosody.energy for one in claims if one.prosody])
            agrees += [
                ("forceful" in claim.manner) == louder
                for claim, louder in zip(claims, levels > np.median(levels), strict=True)
                if {"forceful", "soft"} & set(claim.manner)
            ]
        return Rate.of(agrees)

    def high_at_rest(self) -> dict[str, Rate]:
        """In recordings of each actor's neutral or calm clips."""
        talks = defaultdict(list)
        for manifest in ("crema-d/dev.csv", "ravdess/dev.csv", "librispeech/whole.csv"):
            for row in read_manifest(self.data / manifest):
                if row.labels[0] in ("neutral", "calm"):
                    talks[str(row.clip.speaker)].append(row)
        sounds = [(_joined(rows[:_TURNS]), "", speaker) for speaker, rows in talks.items()]
        (run,), called = self._runs("at rest", sounds), defaultdict[str, list[bool]](list)
        for talk in run.predictions:
            claims = [claim for one in talk.answers for claim in _claims(one)]
            pitch = np.median([one.prosody.pitch_mean or _WOMAN for one in claims if one.prosody])
            called["women" if pitch > _WOMAN else "men"] += [
                "high_pitch" in claim.manner for claim in claims
            ]
        return {sex: Rate.of(own) for sex, own in called.items()}

    def stressed(self) -> dict[str, Rate]:
        """One word of each neutral clip is made 4 semitones higher and 8 dB stronger."""
        reader = SignalReader(MediaModels(find_hardware(), "", "openai/whisper-base"), ())
        rng, rows = random.Random(0), read_manifest(self.data / "crema-d/dev-240.csv")
        sounds, words = [], []
        for row in (one for one in rows if one.labels[0] == "neutral"):
            opened, text = reader.open(row.clip, Meter()), row.clip.text or ""
            timed = reader.word_times(opened, opened.segments[0], text, Meter()).words
            if long := [one for one in timed if one.end - one.start >= 0.2]:
                words.append(word := rng.choice(long))
                sounds.append((_with_stress(opened.sound[:], word.start, word.end), text, ""))
        (run,) = self._runs("stressed", sounds)
        named = [
            (claim.cue, words[int(answer.name)].text)
            for answer in run.predictions
            for claim in _claims(answer)
            if "stressed_word" in claim.manner
        ]
        right = Rate.of(f'"{word}"' in cue for cue, word in named)
        return {"named": Rate(len(named), len(words)), "named rightly": right}

    def planted(self) -> dict[str, Rate]:
        alone, joined = (planted_in(run, VOICE_CUES) for run in self.as_recorded)
        return {
            name: Rate(rate.hits + joined[name].hits, rate.tries + joined[name].tries)
            for name, rate in alone.items()
        }

    def faulted(self) -> Rate:
        """Of the claims as they were made."""
        faulted = claims = 0
        for run in self.as_recorded:
            cueboard.verify(run)
            findings = (one for audit in run.audits() for one in audit.findings)
            faulted += sum(one.component == "acoustic" for one in findings)
            claims += sum(len(_claims(one)) for whole in run.predictions for one in whole.answers)
        return Rate(faulted, claims)

    def figures(self) -> dict[str, Rate]:
        return {
            "the same cues 15 dB lower": self.same_at(-15),
            "the same cues 15 dB higher": self.same_at(15),
            **{f"high pitch at rest, {sex}": rate for sex, rate in self.high_at_rest().items()},
            "effort agrees with the level": self.effort_agrees(by_telephone=False),
            "effort agrees with the level, by telephone": self.effort_agrees(by_telephone=True),
            **{f"a stressed word is {name}": rate for name, rate in self.stressed().items()},
            **{f"planted: {name}": rate for name, rate in self.planted().items()},
            "unaltered claims faulted": self.faulted(),
        }

    def _runs(self, name: str, sounds: Sequence[tuple[Floats, str, str]]) -> list[Run]:
        tables, folder = defaultdict(list), self.work / name
        folder.mkdir(parents=True, exist_ok=True)
        for number, (sound, text, speaker) in enumerate(sounds):
            if np.abs(sound).max() <= 1:
                path = _write(folder / f"{number}.wav", sound)
                tables["alone" if text else "joined"].append([number, path.name, text, speaker])
        runs = []
        for kind, rows in tables.items():
            with (manifest := folder / f"{kind}.csv").open("w", newline="") as stream:
                csv.writer(stream).writerows([["name", "path", "text", "speaker"], *rows])
            without = ["words"] * (kind == "joined")
            runs.append(
                cueboard.run(manifest, folder / kind, method="quick", index="none", without=without)
            )
        return runs


def _sound(row: Row) -> Floats:
    assert row.clip.path
    return read_sound(probe(row.clip.path))[:].clip(-1, 1)


def _joined(rows: Sequence[Row]) -> Floats:
    return np.concatenate([part for row in rows for part in (_sound(row), _GAP)])


def _by_telephone(sound: Floats) -> Floats:
    """Its band and its 8-bit coding, with noise 25 dB down."""
    narrow = sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), sound)
    narrow += np.random.default_rng(0).normal(0, narrow.std() / 18, len(narrow))
    coded = librosa.mu_compress(narrow * 0.9 / np.abs(narrow).max())
    return np.asarray(librosa.mu_expand(coded), np.float32)


def _with_stress(sound: Floats, start: float, end: float) -> Floats:
    share = np.interp(
        np.arange(len(sound)) / RATE, [start, start + 0.02, end - 0.02, end], [0, 1, 1, 0]
    )
    raised = librosa.effects.pitch_shift(sound, sr=RATE, n_steps=4, n_fft=512)
    mixed = (1 - share) * sound + share * raised * 2.5 * sound.std() / raised.std()
    return np.asarray(0.5 * mixed / np.abs(mixed).max(), np.float32)


def _write(path: Path, sound: Floats) -> Path:
    if not path.exists():
        with wave.open(str(path), "wb") as stream:
            stream.setparams((1, 2, RATE, 0, "NONE", ""))
            stream.writeframes(np.rint(sound * 32767).astype("<i2").tobytes())
    return path


def _claims(answer: Prediction) -> list[Claim]:
    return by_agent(answer.board, "acoustic")


def _cues(runs: Sequence[Run]) -> dict[str, dict[int, list[str]]]:
    return {
        whole.name: {n: [c.cue for c in _claims(one)] for n, one in enumerate(whole.answers)}
        for run in runs
        for whole in run.predictions
    }
