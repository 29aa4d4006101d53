"""The dialogues of a manifest or a run, each in order."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.errors import SetupError
from cueboard.core.messages import few
from cueboard.core.records import digest
from cueboard.core.textfile import printable
from cueboard.core.turns import Turn, speaker_key
from cueboard.dialogue.track.records import Evidence
from cueboard.formats.dialogues import ordered, place_of
from cueboard.formats.inputs import refuse_bad_limit
from cueboard.formats.manifest import read_manifest
from cueboard.formats.table import TABLE_SUFFIXES
from cueboard.media.signals import MAX_CHARACTERS
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.runs.store import reading_run

log = logging.getLogger(__name__)

MAX_TURNS = 1_000_000

Row = tuple[Clip, Evidence | None]
Said = tuple[Turn, Evidence | None]


@dataclass(frozen=True)
class Dialogue:
    name: str
    turns: Sequence[Said]

    def key(self) -> str:
        records = (one.model_dump_json() for said in self.turns for one in said if one)
        return digest(self.name, *records)


def read_dialogues(source: Path, limit: int | None, *, speakers_needed: bool) -> list[Dialogue]:
    refuse_bad_limit(limit)
    if source.is_dir():
        rows = list(_of_run(source))[:limit]
    elif source.suffix.lower() in TABLE_SUFFIXES:
        rows = _of_manifest(source, limit)
    elif source.exists():
        raise SetupError(f"{source}: not a manifest or a run; read it with `cueboard run` first")
    else:
        raise SetupError(f"{source}: no such file or folder")
    if len(rows) > MAX_TURNS:
        raise SetupError(f"{source}: over the limit of {MAX_TURNS:,} turns; split it")
    rows = _usable(source, rows, speakers_needed)
    # Beside named dialogues, a row without one stands alone. Otherwise all are one dialogue.
    alone = any(clip.dialogue for clip, _ in rows)
    if strays := [clip.name for clip, _ in rows if alone and not clip.dialogue]:
        log.warning("%s: these have no `dialogue`, so each stands alone: %s", source, few(strays))
    clips = [
        replace(clip, dialogue=clip.dialogue or (clip.name if alone else printable(source.stem)))
        for clip, _ in rows
    ]
    return [
        Dialogue(str(name), list(_turns([rows[n] for same in places for n in same])))
        for name, places in ordered(source, clips).items()
    ]


def _turns(rows: Sequence[Row]) -> Iterator[Said]:
    """A numbered row that is there twice running is read once. A speaker has one spelling."""
    names: dict[str, str | None] = {}
    last = None
    for number, (clip, evidence) in enumerate(rows, 1):
        speaker = names.setdefault(speaker_key(clip.speaker), clip.speaker)
        turn = Turn(
            turn=number if clip.turn is None else clip.turn, speaker=speaker, text=clip.text or ""
        )
        if turn != last:
            yield turn, evidence and evidence.model_copy(update={"speaker": speaker})
        last = turn


def _usable(source: Path, rows: Sequence[Row], speakers_needed: bool) -> list[Row]:
    if not (spoken := [row for row in rows if row[0].text]):
        hint = "" if source.is_dir() else "; read recordings with `cueboard run`, and track that"
        raise SetupError(f"{source}: no turn has words{hint}")
    if wordless := [_called(clip) for clip, _ in rows if not clip.text]:
        log.warning("%s: left out for want of words: %s", source, few(wordless))
    if long := [_called(clip) for clip, _ in spoken if len(clip.text or "") > MAX_CHARACTERS]:
        raise SetupError(f"{source}: {long[0]} is over the limit of {MAX_CHARACTERS:,} characters")
    nameless = [_called(clip) for clip, _ in spoken if not clip.speaker]
    if speakers_needed and len(nameless) == len(spoken):
        raise SetupError(
            f"{source}: the speaker is missing in every turn; give a manifest with a `speaker`"
        )
    if speakers_needed and nameless:
        log.warning(
            "%s: the speaker is missing, so nobody is tracked, in %s", source, few(nameless)
        )
    return spoken


def _called(clip: Clip) -> str:
    return clip.name if clip.turn is None else place_of(clip)


def _of_manifest(path: Path, limit: int | None) -> list[Row]:
    """Each recording's stretches are a dialogue, unless the manifest names its own."""
    rows = read_manifest(path, timed=False)[:limit]
    by_recording = all(row.recording and not row.clip.dialogue for row in rows)
    return [
        (replace(row.clip, dialogue=row.recording) if by_recording else row.clip, None)
        for row in rows
    ]


def _of_run(folder: Path) -> Iterator[Row]:
    """A long recording is a dialogue of its own."""
    unread = 0
    with reading_run(folder) as store:
        for stored in store.stored():
            result = stored.result
            if isinstance(result, Failure) and result.retry and not result.speaker:
                unread += 1  # nothing is known of its place
                continue
            for number, one in enumerate(result.timeline or [result], 1):
                dialogue, turn = (one.name, number) if result.timeline else (one.dialogue, one.turn)
                clip = Clip(one.name, speaker=one.speaker, dialogue=dialogue, turn=turn)
                if isinstance(one, Prediction):
                    yield replace(clip, text=one.transcript), Evidence.of(one)
                else:
                    yield replace(clip, text=None if result.timeline else stored.clip.text), None
    if unread:
        log.warning("%s is unfinished, so %d of its clips are left out.", folder, unread)
