"""Choosing the subtitles that give a recording's words."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.errors import ClipError
from cueboard.core.textfile import printable
from cueboard.formats.subtitles import ZOOM_CAPTIONS, ZOOM_TRANSCRIPT, Cue, cues_in, read_cues
from cueboard.media.container import Recording
from cueboard.media.subtitle_tracks import SubtitleTrack, read_tracks

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"[-+]?\b\w*\d\w*")
_TITLE_SECONDS = 10
_SLOWEST_SPEECH = 1.5  # characters a second; Chinese has about 4


def captions_of(clip: Clip, recording: Recording) -> tuple[list[Cue], str | None]:
    """The cues, and the name of the file or track that they are from."""
    if clip.text:
        return [], None
    return _beside(clip.subtitles) or _inside(recording) or ([], None)


def _beside(files: Sequence[Path]) -> tuple[list[Cue], str] | None:
    if not (usable := {printable(path.name): cues for path in files if (cues := read_cues(path))}):
        return None
    best = [name for name, cues in usable.items() if _names_speakers(cues)] or list(usable)
    if any(name.lower().endswith(ZOOM_TRANSCRIPT) for name in best):
        best = [name for name in best if not name.lower().endswith(ZOOM_CAPTIONS)]
    if len(best) > 1:
        raise ClipError(
            f"it has several subtitle files ({', '.join(best)}); "
            "give the one to use the recording's own name"
        )
    if others := [name for name in usable if name not in best]:
        log.info("%s is used, and not %s.", best[0], " or ".join(others))
    return usable[best[0]], best[0]


def _inside(recording: Recording) -> tuple[list[Cue], str] | None:
    file, tracks = printable(recording.path.name), read_tracks(recording)
    cues = {track.number: cues_in(track.blocks) for track in tracks if not track.fault}
    for track in tracks:
        track.fault = track.fault or _unlike_speech(cues[track.number])
    chosen = _likeliest([track for track in tracks if not track.fault], cues)
    instead = f"gives way to {chosen.name}" if chosen else "may be a translation"
    if unread := [f"{one.name} {one.fault or instead}" for one in tracks if one is not chosen]:
        level = logging.INFO if chosen else logging.WARNING
        log.log(level, "%s: left unread: %s.", file, "; ".join(unread))
    if chosen is None:
        return None
    return [replace(cue, embedded=True) for cue in cues[chosen.number]], f"{file}, {chosen.name}"


def _likeliest(tracks: Sequence[SubtitleTrack], cues: dict[int, list[Cue]]) -> SubtitleTrack | None:
    """None where their languages differ, as nothing then says which one is spoken."""
    if not tracks or len({track.language for track in tracks} - {None}) > 1:
        return None
    lengths = {one.number: sum(len(cue.text) for cue in cues[one.number]) for one in tracks}
    # A much shorter one has only the signs or the foreign lines, though it is not marked forced.
    whole = [track for track in tracks if 2 * lengths[track.number] >= max(lengths.values())]
    return max(whole, key=lambda track: (bool(track.language), _names_speakers(cues[track.number])))


def _names_speakers(cues: Sequence[Cue]) -> bool:
    return 2 * sum(bool(cue.speaker) for cue in cues) > len(cues)


def _unlike_speech(cues: Sequence[Cue]) -> str | None:
    """Cameras and drones keep their readings in such a track: one form, filled in again."""
    if not cues:
        return "holds no words"
    forms = Counter(_NUMBER.sub("0", cue.text) for cue in cues if _NUMBER.search(cue.text))
    if 2 * sum(count for count in forms.values() if count > 1) > len(cues):
        return "holds readings or numbered titles, not speech"
    if 2 * sum(map(_is_title, cues)) > len(cues):
        return "holds titles, not speech"
    return None


def _is_title(cue: Cue) -> bool:
    return cue.end - cue.start > max(_TITLE_SECONDS, len(cue.text) / _SLOWEST_SPEECH)
