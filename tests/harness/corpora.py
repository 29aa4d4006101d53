"""Indexes of the corpora's train splits, and scored runs of their dev splits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

import cueboard
from cueboard import Evaluation, Options, Run
from cueboard.formats.manifest import read_manifest

CREMA = "angry,disgusted,fearful,happy,neutral,sad"
TRAIN = {
    "crema-d": "crema-d/train.csv",
    "ravdess": "ravdess/train.csv",
    "fer2013": "fer2013/train.csv",
    "meld": "meld/train_sent_emo.csv",
    "goemotions": "goemotions/train.csv",
}


@dataclass(frozen=True)
class Check:
    title: str
    manifests: Sequence[str]
    index: str | None
    """The corpus that is indexed; None for the starter index."""
    options: Options = field(default_factory=Options)
    score: str = "accuracy"
    on_wheels: bool = False


def _quick(labels: str | None = None) -> Options:
    return Options(method="quick", labels=labels)


_DEV, _DEV_240, _VIDEOS = ["crema-d/dev.csv"], ["crema-d/dev-240.csv"], ["video/clips.csv"]
_RAVDESS, _EIGHT = ["ravdess/dev.csv", "ravdess/test.csv"], f"{CREMA},surprised,calm"
_MELD = "anger,disgust,fear,joy,neutral,sadness,surprise"
CHECKS = {
    "crema": Check("CREMA-D", _DEV, "crema-d", _quick(CREMA)),
    "crema-baseline": Check(
        "CREMA-D, `--speaker-baseline`",
        _DEV,
        "crema-d",
        _quick(CREMA) | Options(speaker_baseline=True),
    ),
    "ravdess": Check("RAVDESS", _RAVDESS, "ravdess", _quick(_EIGHT)),
    "fer": Check("FER2013", ["fer2013/dev.csv"], "fer2013", _quick(f"{CREMA},surprised")),
    "meld": Check(
        "MELD text, weighted F1", ["meld/dev_sent_emo.csv"], "meld", _quick(_MELD), "weighted_f1"
    ),
    "meld-alone": Check(
        "MELD text, `--no-context`",
        ["meld/dev_sent_emo.csv"],
        "meld",
        _quick(_MELD) | Options(context=False),
        "weighted_f1",
    ),
    "goemotions": Check(
        "GoEmotions, open, wheel level-1 F",
        ["goemotions/dev.csv"],
        "goemotions",
        _quick(),
        "level1_f",
        on_wheels=True,
    ),
    "starter-librispeech": Check("LibriSpeech as neutral, `full`", ["librispeech/dev.csv"], None),
    "starter-ravdess": Check("RAVDESS", _RAVDESS, None, _quick(_EIGHT)),
    "240-quick": Check("`quick`", _DEV_240, "crema-d", _quick(CREMA)),
    "240-full": Check("`full`", _DEV_240, "crema-d", Options(labels=CREMA)),
    "240-direct": Check("`direct`", _DEV_240, None, Options(method="direct", labels=CREMA)),
    "videos-full": Check("videos, `full`", _VIDEOS, None),
    "videos-quick": Check("videos, `quick`", _VIDEOS, None, _quick()),
    "videos-paper": Check("videos, `paper`", _VIDEOS, "videos", Options(method="paper")),
    "videos-no-sound": Check(
        "`quick`, no sound", _VIDEOS, None, _quick() | Options(without=["sound"])
    ),
    "videos-no-picture": Check(
        "`quick`, no picture", _VIDEOS, None, _quick() | Options(without=["picture"])
    ),
    "videos-no-words": Check(
        "`quick`, no words", _VIDEOS, None, _quick() | Options(without=["words"])
    ),
}


@dataclass(frozen=True)
class Figures:
    """Whatever `work` already holds is reused, also by another process."""

    shared: Path
    work: Path

    def lock(self, name: str) -> FileLock:
        """Held while the folder of that name is written."""
        return FileLock(self.work / f"{name}.lock")

    def index(self, corpus: str) -> Path:
        out = self.work / f"index-{corpus}"
        with self.lock(out.name):
            if not (done := out / "report.json").exists():
                known = corpus in TRAIN
                rows = self.shared / "data" / TRAIN[corpus] if known else self._described_videos()
                report = cueboard.build_index(rows, out)
                done.write_text(report.model_dump_json(indent=2), encoding="utf-8")
        return out

    def run(self, name: str) -> Run:
        check = CHECKS[name]
        index = self.index(check.index) if check.index else None
        options = check.options | Options(index=index, wheels=self._wheels(check))
        with self.lock(name):
            return cueboard.run(self.manifests(check), self.work / name, **options)

    def scores(self, name: str, against: str | None = None) -> Evaluation:
        check, other = CHECKS[name], self.run(against) if against else None
        gold, wheels = self.manifests(check), self._wheels(check)
        return cueboard.evaluate(self.run(name), gold, against=other, wheels=wheels)

    def _described_videos(self) -> Path:
        """The paper retrieves by descriptions, which no corpus here has, so `full` writes them."""
        described = {one.name: one.description for one in self.run("videos-full").predictions}
        lines = [
            json.dumps(
                {
                    "name": row.clip.name,
                    "path": str(row.clip.path.resolve()),
                    "text": row.clip.text,
                    "labels": row.labels,
                    "description": described[row.clip.name],
                }
            )
            for row in read_manifest(self.shared / "data" / _VIDEOS[0])
            if row.clip.path
        ]
        (manifest := self.work / "described.jsonl").write_text("\n".join(lines), encoding="utf-8")
        return manifest

    def manifests(self, check: Check) -> list[Path]:
        return [self.shared / "data" / manifest for manifest in check.manifests]

    def _wheels(self, check: Check) -> Path | None:
        return self.shared / "wheels/mer2026" if check.on_wheels else None
