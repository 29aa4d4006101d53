"""What the transcriber hears in some speech, and whether that can be trusted."""

import zlib
from typing import NamedTuple

from cueboard.core.records import Floats
from cueboard.media.whisper import Transcriber

# Whisper's own two tests for a failed transcript.
_MOST_SURPRISAL = 1.0  # nats a token
_MOST_COMPRESSION = 2.4


class Heard(NamedTuple):
    text: str = ""
    is_sure: bool = True


def hear(transcriber: Transcriber, speech: Floats) -> Heard:
    """It writes a language that it does not know in any script, and loops on noise."""
    if not (text := transcriber.transcribe(speech)):
        return Heard()
    if len(written := text.encode()) > _MOST_COMPRESSION * len(zlib.compress(written)):
        return Heard(text, is_sure=False)
    surprisal = transcriber.force(speech, text, transcribed=True).surprisal
    return Heard(text, bool(surprisal.mean() <= _MOST_SURPRISAL))
