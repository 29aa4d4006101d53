"""Rebuilds the starter index from the training parts of four public corpora.

cueboard/index/starter/CREDITS.md says what may be kept of each.

Acted speech alone hears anger in calm voices, so audiobook readings are added. Cleaned copies of
the acted clips and roughened copies of the readings keep quality from telling the label.
"""

import argparse
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans

from cueboard.core.records import Floats, digest
from cueboard.core.settings import IndexSettings
from cueboard.formats import database
from cueboard.formats.manifest import Row, read_manifest
from cueboard.index.contents import Catalogue, Contents, FittedSpace
from cueboard.index.entry import Entry
from cueboard.index.store import FORMAT, STARTER, IndexWriter
from cueboard.media.identity import Identity
from cueboard.report.fits import index_text
from cueboard.runs import indexing as build
from cueboard.scoring.lexicon import family_of
from cueboard.scoring.probabilities import scaled_to_one
from cueboard.scoring.vocabulary import EVERYDAY_PRIOR
from cueboard.sources.registry import CHANNELS
from scripts.tools.alterations import cleaned, copies, roughened
from tests.harness.shared_models import use_shared_models

# Nobody labelled the audiobooks neutral. At full certainty, any clean recording would sound so.
READING_CERTAINTY = 0.3
TEXTS_KEPT = 2_500
FACES_A_CLUSTER = 12
FEWEST_FACES_A_CLUSTER = 5
UNCOMMON_FAMILY = 0.01
# Set, since no clip has two channels, and cross-validation cannot see what other recordings lose.
WEIGHTS: Mapping[str, float] = {"voice": 1.0, "speaker_voice": 0.8, "face": 0.5, "words": 0.7}
BLANK_DISCOUNT: Mapping[str, float] = {"face": 0.8, "words": 1.0}
_ADJECTIVES = (
    "admiration:admiring amusement:amused anger:angry annoyance:annoyed approval:approving "
    "confusion:confused curiosity:curious desire:longing disappointment:disappointed "
    "disapproval:disapproving disgust:disgusted embarrassment:embarrassed excitement:excited "
    "fear:fearful gratitude:grateful grief:grieving joy:happy love:loving nervousness:nervous "
    "optimism:optimistic pride:proud realization:aware relief:relieved remorse:remorseful "
    "sadness:sad surprise:surprised"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("out/starter"), help="resumable")
    parser.add_argument("--out", type=Path, default=STARTER)
    arguments = parser.parse_args()
    use_shared_models(arguments.data.parent)
    logging.basicConfig(format="%(message)s")
    whole = fit_whole(arguments.data, arguments.work)
    with TemporaryDirectory(dir=arguments.out) as folder:
        with database.writing(Path(folder), FORMAT) as connection:
            IndexWriter(connection).publish(slimmed(whole))
        FORMAT.file(Path(folder)).replace(FORMAT.file(arguments.out))


def fit_whole(data: Path, work: Path) -> Contents:
    """Leaves the whole index in `work`. Unlike the slim one, it can hold its own clips out."""
    readings = read_manifest(data / "librispeech/train.csv")
    readings += copies(readings, roughened, 3, work / "altered")
    acted = read_manifest(data / "crema-d/train.csv")
    acted += copies(acted, cleaned, 1, work / "altered")
    corpora: dict[str, list[Row]] = {
        "voice": acted + readings,
        "face": read_manifest(data / "fer2013/train.csv"),
        "words": list(map(with_adjectives, read_manifest(data / "goemotions/train.csv"))),
    }
    # Multilingual, though its texts are English.
    settings = IndexSettings(encoders={name: one.model for name, one in CHANNELS.items()})
    assumed = {row.clip.name for row in readings}
    with database.writing(work, FORMAT) as connection:
        writer = IndexWriter(connection)
        for channel, rows in corpora.items():
            left_out = build.encode(build.keyed(rows), [channel], writer, settings, show=True)
            if failed := left_out.failed:
                raise SystemExit(f"{len(failed)} rows of the {channel} corpora cannot be read")
        keys = [key for rows in corpora.values() for key in build.keyed(rows)]
        fitted = build.fit(keys, writer, lambda e: READING_CERTAINTY if e.name in assumed else 1.0)
        print(index_text(fitted.summary))
        whole = for_everyday_use(fitted)
        writer.publish(whole)
    return whole


def with_adjectives(row: Row) -> Row:
    adjectives = dict(pair.split(":") for pair in _ADJECTIVES.split())
    return replace(row, label_cell=[adjectives.get(label, label) for label in row.labels])


def for_everyday_use(fitted: Contents) -> Contents:
    """The corpora's label counts say nothing of users' recordings, so the prior is the set one."""
    summary = fitted.summary
    families: dict[str, float] = {}
    for label, share in summary.prior.items():
        families[family_of(label)] = families.get(family_of(label), 0.0) + share
    prior = {
        label: share / families[family] * EVERYDAY_PRIOR.get(family, UNCOMMON_FAMILY)
        for label, share in summary.prior.items()
        for family in [family_of(label)]
    }
    channels = {
        name: own.model_copy(
            update={
                "weight": WEIGHTS[name],
                "blank_discount": BLANK_DISCOUNT.get(name, 0.0),
            }
        )
        for name, own in summary.channels.items()
    }
    changes = {"prior": scaled_to_one(prior), "channels": channels, "accuracy": None}
    changes |= {"label_breadth": 1.0, "family_breadth": 1.0, "rarity_boost": 0.0}
    return replace(fitted, summary=summary.model_copy(update=changes))


def slimmed(whole: Contents) -> Contents:
    """Without the held-out maps, the sound's contours, most texts and every single face."""
    spaces = {name: one for name, one in whole.spaces.items() if isinstance(one, FittedSpace)}
    kept: dict[str, list[tuple[Entry, Floats]]] = {}
    for name, space in spaces.items():
        pairs = [
            (bare(whole.catalogue.entry(number), name), point.astype(np.float32))
            for number, point in zip(space.numbers.tolist(), space.points, strict=True)
        ]
        kept[name] = list(clusters(pairs)) if name == "face" else pairs
    kept["words"] = kept["words"][:TEXTS_KEPT]
    distinct = dict.fromkeys(entry for pairs in kept.values() for entry, _ in pairs)
    entries = sorted(distinct, key=lambda entry: entry.identity.content)
    place = {entry: number for number, entry in enumerate(entries)}
    slim = {
        name: replace(
            space,
            numbers=np.array([place[entry] for entry, _ in kept[name]]),
            points=np.array([point for _, point in kept[name]], np.float16),
            metric=replace(space.metric, maps=space.metric.maps[:1]),
        )
        for name, space in spaces.items()
    }
    catalogue = Catalogue.of(entries, list(whole.summary.prior), np.zeros(len(entries), np.int64))
    channels = {
        name: own.model_copy(update={"entries": len(kept[name])})
        for name, own in whole.summary.channels.items()
    }
    identity = digest(catalogue.pages, repr(channels), *(one.points for one in slim.values()))
    changes = {"hash": identity, "entries": len(entries), "channels": channels}
    return Contents(whole.summary.model_copy(update=changes), catalogue, slim)


def bare(entry: Entry, space: str) -> Entry:
    identity = Identity(content=entry.identity.content)
    title = "a Reddit comment from GoEmotions" if space == "words" else voice_title(entry.name)
    return Entry(name=entry.name, title=title, labels=entry.labels, identity=identity)


def voice_title(name: str) -> str:
    speaker = re.split("[-_]", name)[0]
    whose = f"CREMA-D's actor {speaker}" if "_" in name else f"LibriSpeech's reader {speaker}"
    return f"{'an altered' if 'altered' in name else 'a'} recording of {whose}"


def clusters(faces: list[tuple[Entry, Floats]]) -> Iterator[tuple[Entry, Floats]]:
    for labels in sorted({entry.labels for entry, _ in faces}):
        points = np.array([point for entry, point in faces if entry.labels == labels])
        means = KMeans(len(points) // FACES_A_CLUSTER, random_state=0).fit(points)
        for number, size in enumerate(np.bincount(means.labels_)):
            if size >= FEWEST_FACES_A_CLUSTER:
                name = f"FER2013 {labels[0]} cluster {number + 1} ({size} faces)"
                title = f"the mean of {size} similar photographs from FER2013"
                identity = Identity(content=digest(name))
                entry = Entry(name=name, title=title, labels=labels, identity=identity)
                yield entry, means.cluster_centers_[number]


if __name__ == "__main__":
    main()
