"""Choosing the subtitles that give a recording's words."""

from cueboard.errors import ClipError
from cueboard.media.clip import Clip
from cueboard.media.container import Recording
from cueboard.media.subtitles import Cue, read_cues
from cueboard.textfile import printable


def captions_of(clip: Clip, recording: Recording) -> tuple[list[Cue], str | None]:
    usable = {path.name: cues for path in clip.subtitles if (cues := read_cues(path))}
    if len(usable) > 1:
        raise ClipError(
            f"it has several subtitle files ({', '.join(usable)}); "
            "give the one to use the recording's own name"
        )
    for name, cues in usable.items():
        return cues, printable(name)
    return [], None
