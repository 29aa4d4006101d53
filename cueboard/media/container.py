"""Opening a recording safely, and learning what it holds without decoding it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from cueboard.core.clip import MAX_HOURS
from cueboard.core.errors import ClipError, first_line
from cueboard.media.isolation import apart, seconds_to_read

MAX_MEGAPIXELS = 40  # 8K has 35
JOINED = "as when files are joined end to end; rewrite it with `ffmpeg -i FILE fixed.mkv`"
_MOST_DAMAGE = 0.1  # the share of a stream's packets that may be undecodable

# Self-contained formats only: a playlist would make FFmpeg open other files or URLs.
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "aac,ac3,aiff,amr,asf,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "ogg,w64,wav",
}
_DECODING = {"max_pixels": str(MAX_MEGAPIXELS * 10**6)}  # frames may outgrow their header

_keeping = ExitStack()
_kept: dict[tuple[Path, int], InputContainer] = {}


@dataclass(frozen=True)
class Recording:
    """A file's layout. Times are seconds from where a player starts it."""

    path: Path
    origin: float
    duration: float
    video: int | None
    audio: tuple[int, ...]
    """The sound tracks, the main one first."""
    frame_times: NDArray[np.float64]
    pixels: int
    """In a frame."""
    has_subtitles: bool = False


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    with _explained():
        if not path.is_file():
            raise ClipError("it is not a file" if path.exists() else "the file does not exist")
        if path.stat().st_size == 0:
            raise ClipError("the file is empty")
        # Opened by number, so that FFmpeg goes by content and never by the name.
        with (
            path.open("rb") as named,
            open(named.fileno(), "rb", closefd=False) as stream,
            av.open(stream, "r", container_options=_OPTIONS, options=_DECODING) as container,
        ):
            yield container


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise ClipError(
            f"the file is damaged, cut short or not a recording ({first_line(error)})"
        ) from error
    except OSError as error:
        raise ClipError(f"the file cannot be read ({first_line(error)})") from error


@contextmanager
def kept_open(path: Path) -> Iterator[InputContainer]:
    """Until another is. In a file without an index, a first seek reads it from its start."""
    with _explained():
        if (state := (path, path.stat().st_mtime_ns)) not in _kept:
            _kept.clear()
            _keeping.close()
            _kept[state] = _keeping.enter_context(opened(path))
        yield _kept[state]


def probe(path: Path) -> Recording:
    """Goes by the packets, since headers often lack or misstate the length and frame rate."""
    return apart(_probe, path.absolute(), seconds=seconds_to_read(path))


def glance(path: Path) -> tuple[float, bool]:
    """The length that its header states, and whether it has a picture."""
    return apart(_glance, path.absolute())


def _glance(path: Path) -> tuple[float, bool]:
    with opened(path) as container:
        stated, moving = (container.duration or 0) / av.time_base, _picture(container)
    return stated or _probe(path).duration, moving is not None


def _picture(container: InputContainer) -> av.VideoStream | None:
    streams = container.streams.video
    return next((one for one in streams if not one.disposition & Disposition.attached_pic), None)


def _sound(container: InputContainer) -> tuple[int, ...]:
    """Phones add a spatial track that FFmpeg cannot decode."""
    tracks = [one for one in (container.streams.best("audio"), *container.streams.audio) if one]
    known = [one.index for one in tracks if one.codec_context]
    if tracks and not known:
        raise ClipError("its sound is in a format that FFmpeg cannot decode")
    return tuple(dict.fromkeys(known))


def _pixels(picture: av.VideoStream) -> int:
    if not (codec := picture.codec_context):
        raise ClipError("its picture is in a format that FFmpeg cannot decode")
    if (pixels := codec.width * codec.height) > MAX_MEGAPIXELS * 1e6:
        raise ClipError(f"its frames are larger than the limit of {MAX_MEGAPIXELS} megapixels")
    return pixels


def _probe(path: Path) -> Recording:
    with opened(path) as container:
        picture, audio = _picture(container), _sound(container)
        video, pixels = (picture.index, _pixels(picture)) if picture else (None, 0)
        streams = tuple(index for index in (video, *audio[:1]) if index is not None)
        if not streams:
            raise ClipError("the file holds neither sound nor video")
        origin = (container.start_time or 0) / av.time_base
        end, frame_times = 0.0, []
        latest: dict[int, float] = {}
        for packet in container.demux(streams):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or packet.time_base is None or packet.is_discard:
                continue
            time = float(stamp * packet.time_base) - origin
            end = max(end, time + float((packet.duration or 0) * packet.time_base))
            if end > MAX_HOURS * 3600:
                raise ClipError(f"it is longer than the limit of {MAX_HOURS} hours; split it")
            if packet.dts is not None:  # unlike the times shown, decoding times only ever rise
                order = float(packet.dts * packet.time_base)
                if order < latest.get(packet.stream_index, order) - 1:
                    raise ClipError(f"its clock restarts after {end:.1f} s, {JOINED}")
                latest[packet.stream_index] = order
            if packet.stream_index == video:
                frame_times.append(time)
        _refuse_if_cut_short(container, origin + end)
        has_subtitles = bool(container.streams.subtitles)
    if end <= 0:
        raise ClipError("the file has a header but no sound or frames")
    video = video if frame_times else None
    return Recording(path, origin, end, video, audio, np.sort(frame_times), pixels, has_subtitles)


def decoded(container: InputContainer, index: int) -> Iterator[object]:
    """A stream's frames. Like a player, it steps over a few damaged packets."""
    damaged, stream = 0, container.streams[index]
    if stream.codec_context:
        stream.codec_context.options = {**_DECODING}
    for count, packet in enumerate(container.demux(stream)):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            damaged += 1
            if damaged > 3 + _MOST_DAMAGE * count:
                raise


def _refuse_if_cut_short(container: InputContainer, end: float) -> None:
    # Other formats only estimate their length, and subtitles may outlast sound and picture.
    states_length = container.format.name.startswith(("mov", "matroska", "flv", "flac"))
    if not states_length or container.streams.subtitles or len(container.streams.audio) > 1:
        return
    stated = (container.duration or 0) / av.time_base
    if stated - end > max(0.5, 0.02 * stated):
        raise ClipError(f"the file is cut short: it holds {end:.1f} s of {stated:.1f} s")
