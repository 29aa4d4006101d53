"""The subtitle tracks inside a recording, as timed lines on its clock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import av
from av.stream import Disposition, Stream
from av.subtitles.subtitle import AssSubtitle

from cueboard.core.errors import ClipError
from cueboard.core.textfile import printable
from cueboard.formats.subtitles import MAX_MEGABYTES, Block, lines_of
from cueboard.media.container import Recording, opened
from cueboard.media.isolation import apart, seconds_to_read

_AS_IN_A_FILE = ("subrip", "webvtt")  # FFmpeg's decoders for these drop the speakers' tags
_TEXT_CODECS = (*_AS_IN_A_FILE, "ass", "ssa", "mov_text", "text")
_NOT_DIALOGUE = {
    Disposition.forced: "is forced, so it holds only some lines",
    Disposition.comment: "is a commentary",
    Disposition.descriptions: "describes the picture",
    Disposition.metadata: "holds data",
}
_NO_ONE_LANGUAGE = ("", "und", "unk", "mul", "mis", "zxx")
_ASS_DRAWING = re.compile(r"\{[^{}]*\\p[1-9][^{}]*\}.*?(?:\{[^{}]*\\p0[^{}]*\}|$)")
_ASS_OVERRIDE = re.compile(r"\{[^{}]*\}")
_ASS_SPEAKER, _ASS_TEXT = 3, 8  # their places in an event, as FFmpeg gives it


@dataclass
class SubtitleTrack:
    number: int
    """Among the subtitle tracks, from 1."""
    language: str | None
    fault: str | None = None
    """Why it does not give the words, as a phrase that follows its name."""
    blocks: list[Block] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"subtitle track {self.number}" + (f" ({self.language})" if self.language else "")


def read_tracks(recording: Recording) -> list[SubtitleTrack]:
    """The recording can be read without them, so they never make it fail."""
    if not recording.has_subtitles:
        return []
    try:
        return apart(_read, recording, seconds=seconds_to_read(recording.path))
    except ClipError as error:
        return [SubtitleTrack(1, None, f"cannot be read ({error})")]


def _read(recording: Recording) -> list[SubtitleTrack]:
    with opened(recording.path) as container:
        spoken = _language(container.streams[recording.audio[0]]) if recording.audio else None
        tracks = {
            stream.index: SubtitleTrack(number, _language(stream), _fault(stream, spoken))
            for number, stream in enumerate(container.streams.subtitles, 1)
        }
        sizes = {index: 0 for index, track in tracks.items() if not track.fault}
        for packet in container.demux(tuple(sizes)) if sizes else ():
            track, stream = tracks[packet.stream_index], container.streams[packet.stream_index]
            sizes[stream.index] += packet.size
            if sizes[stream.index] > MAX_MEGABYTES * 1e6:
                track.fault = f"is larger than the limit of {MAX_MEGABYTES} MB"
            if track.fault or packet.pts is None or not packet.size:
                continue
            start = float(packet.pts * stream.time_base) - recording.origin
            end = start + float((packet.duration or 0) * stream.time_base)
            try:
                lines = [line for text in _texts(stream, packet) for line in lines_of(text)]
            except av.FFmpegError, UnicodeError:
                track.fault = "is damaged, or not in UTF-8"
                continue
            # A cut made without encoding anew leaves cues from before the start.
            if lines and (end > 0 or start >= 0):
                track.blocks.append((round(max(0.0, start), 3), round(end, 3), lines))
    return list(tracks.values())


def _language(stream: Stream) -> str | None:
    language = (stream.language or "").partition("-")[0].lower()
    return None if language in _NO_ONE_LANGUAGE else printable(language)


def _codec(stream: Stream) -> str | None:
    return stream.codec_context.codec.canonical_name if stream.codec_context else None


def _fault(stream: Stream, spoken: str | None) -> str | None:
    if _codec(stream) not in _TEXT_CODECS:
        return "holds pictures, or text in a format that is not read"
    if spoken and _language(stream) not in (None, spoken):
        return f"is a translation, as the sound is tagged {spoken}"
    return next((why for flag, why in _NOT_DIALOGUE.items() if stream.disposition & flag), None)


def _texts(stream: Stream, packet: av.Packet[Stream]) -> Iterator[str]:
    """With the markup of WebVTT. Every container's specification has them in UTF-8."""
    if _codec(stream) in _AS_IN_A_FILE:
        yield bytes(packet).decode()
        return
    for event in (one for one in stream.decode(packet) if isinstance(one, AssSubtitle)):
        fields = event.ass.decode().split(",", _ASS_TEXT)
        text = _ASS_OVERRIDE.sub("", _ASS_DRAWING.sub("", fields[-1]))
        speaker = fields[_ASS_SPEAKER].strip() if len(fields) > _ASS_TEXT else ""
        if text := re.sub(r"\\[hn]", " ", text).strip():
            yield f"<v {speaker}>{text}" if speaker else text
