"""From a labelled row to its entry and vectors, in this process or in a Ray worker."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from cueboard.backbone.defaults import defaults_for
from cueboard.core.clip import Clip
from cueboard.core.cost import Meter
from cueboard.core.errors import SetupError
from cueboard.core.hardware import compute, find_hardware
from cueboard.core.quotations import shortened
from cueboard.core.settings import IndexSettings
from cueboard.core.textfile import printable
from cueboard.formats.manifest import Row
from cueboard.index.encoders import Encoders
from cueboard.index.entry import EncoderUsed, Entry, Vectors
from cueboard.media.models import MediaModels
from cueboard.media.signals import SignalReader
from cueboard.sources.registry import CHANNELS, SPACES


@dataclass(frozen=True)
class Encoded:
    entry: Entry
    parts: list[Vectors]
    encoders: Mapping[str, EncoderUsed]
    too_long: bool = False
    """Its label would be taken for that of each of its segments and speakers."""


class RowEncoder:
    def __init__(
        self,
        settings: IndexSettings,
        pinned: Mapping[str, EncoderUsed],
        channels: Collection[str],
    ) -> None:
        hardware = find_hardware(settings.device, settings.precision)
        transcriber = settings.transcriber or defaults_for(hardware.free_gb).transcriber
        media_models = MediaModels(
            hardware, settings.face_detector, transcriber, settings.language, models=settings.models
        )
        self._encoders = Encoders(CHANNELS, pinned, settings.encoders, hardware)
        self._channels = channels
        transcribing = any(SPACES[name].reads == "words" for name in SPACES.keys() & channels)
        self._reader = SignalReader(media_models, () if transcribing else ("words",), prosody=False)

    def encode(self, row: Row) -> Encoded | str:
        """Or a message that names the row and why it cannot be read."""
        try:
            opened = self._reader.open_unplanned(row.clip, Meter())
            each = (self._reader.read(opened, segment, Meter()) for segment in opened.segments)
            parts = [self._encoders.encode(one, self._channels, row.description) for one in each]
        except SetupError:
            raise
        except Exception as error:  # whatever one file does, the others are still indexed
            return row.clip.blame(error)
        where = row.clip.whereabouts()
        entry = Entry(
            name=row.clip.name,
            labels=row.labels,
            description=row.description,
            speaker=row.clip.speaker,
            identity=opened.identity,
            dialogue=row.clip.dialogue,
            rank=row.clip.rank,
            text=None if where else shortened(row.clip.text or ""),
            path=printable(str(where)) if where else None,
            start=opened.start if opened.recording else None,
            end=opened.end if opened.recording else None,
        )
        parts = [vectors for vectors in parts if vectors]
        return Encoded(entry, parts, self._encoders.used, too_long=opened.is_long)

    async def encode_sent(self, row: Row, sent: tuple[Clip, str]) -> Encoded | str:
        return await compute(
            self.encode, Row(Clip.received(*sent), row.label_cell, row.description)
        )
