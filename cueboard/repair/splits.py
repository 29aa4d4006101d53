"""The training, development and test clips: labelled, apart from each other, and in a set order."""

import logging
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from pathlib import Path
from typing import Literal

import numpy as np

from cueboard.core.clip import by_file
from cueboard.core.cost import Meter
from cueboard.core.errors import ClipError, SetupError
from cueboard.core.messages import few
from cueboard.core.progress import Progress
from cueboard.core.quotations import bare
from cueboard.core.records import digest
from cueboard.core.turns import speaker_key
from cueboard.formats.inputs import gather_rows, refuse_repeated
from cueboard.formats.manifest import Row
from cueboard.media.decoded import Decodings
from cueboard.media.identity import Identity
from cueboard.media.opened import open_clip

log = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]
Splits = Mapping[Split, Sequence[Row]]

FEWEST_DEV_CLIPS = 10
_SHORT_WORDS = 8
_SUSPECTED_COPIES = 12
_MOSTLY = 0.5  # of the shorter stretch; margins and interruptions overlap by less


@dataclass(frozen=True)
class _Known:
    row: Row
    identity: Identity
    file: str | None = None
    """A hash of its recording's bytes."""
    start: float = 0.0
    end: float = 0.0


def read_splits(manifests: Mapping[Split, Sequence[Path]], limit: int | None) -> Splits:
    """`limit` is for the training rows."""
    splits = {}
    for split, paths in manifests.items():
        rows = gather_rows(paths, limit if split == "train" else None, "gold")
        where = ", ".join(map(str, paths))
        refuse_repeated((row.clip.name for row in rows), f"{where}: several rows")
        splits[split] = [row for row in rows if row.labels]
        if not splits[split]:
            raise SetupError(f"{where}: no row has `labels`")
        if unlabelled := [row.clip.name for row in rows if not row.labels]:
            log.warning("%d %s rows have no labels: %s", len(unlabelled), split, few(unlabelled))
    if len(splits["dev"]) < FEWEST_DEV_CLIPS:
        raise SetupError(
            f"--dev has {len(splits['dev'])} labelled clips; the gate needs {FEWEST_DEV_CLIPS}, "
            "and a few hundred are better"
        )
    return splits


def checked_and_shuffled(splits: Splits, *, show_progress: bool) -> Splits:
    """In the order of their hashes, so that rounds depend on no name and no row's place."""
    with Progress("Comparing", sum(map(len, splits.values())), 0, show=show_progress) as progress:
        known = _identified(splits, progress)
    for one, other in combinations(known, 2):
        _refuse_overlap(one, other, known[one], known[other])
    return {
        split: [one.row for one in sorted(own, key=lambda k: (k.identity.content, k.row.labels))]
        for split, own in known.items()
    }


def _identified(splits: Splits, progress: Progress) -> dict[Split, list[_Known]]:
    known: dict[Split, list[_Known]] = {split: [] for split in splits}
    rows, decodings = [(split, row) for split, own in splits.items() for row in own], Decodings()
    for split, row in by_file(rows, lambda pair: pair[1].clip):
        try:
            opened = open_clip(row.clip, lambda _: [], Meter(), decodings)
            known[split].append(_Known(row, opened.identity, opened.file, opened.start, opened.end))
        except ClipError:  # a bad file fails when it is read
            known[split].append(_Known(row, Identity(content=digest(row.clip.key()))))
        progress.advance()
    return known


def _refuse_overlap(
    one: Split, other: Split, ours: Sequence[_Known], theirs: Sequence[_Known]
) -> None:
    twins = {
        twin.clip.name: row for row, twin in [*_sharing_time(ours, theirs), *_copies(ours, theirs)]
    }
    same = [
        f"{row.clip.name} and {twin}"
        for twin, row in twins.items()
        if row.clip.path or len(bare(row.clip.text or "").split()) >= _SHORT_WORDS
    ]
    if same:
        raise SetupError(
            f"{len(same)} clips are in both --{one} and --{other}, such as {'; '.join(same[:3])}; "
            "keep each in one of them"
        )
    sides = [[known.row.clip for known in side] for side in (ours, theirs)]
    speakers = [{speaker_key(c.speaker): c.speaker for c in side if c.speaker} for side in sides]
    texts = [{(t := bare(c.text or "")): t for c in side if not c.path} for side in sides]
    for what, (first, second) in {"speakers": speakers, "texts": texts}.items():
        if shared := sorted(first[key] for key in first.keys() & second.keys()):
            log.warning(
                "%d %s are in both %s and %s: %s", len(shared), what, one, other, few(shared)
            )


def _sharing_time(ours: Sequence[_Known], theirs: Sequence[_Known]) -> Iterator[tuple[Row, Row]]:
    """Stretches of one recording that are mostly the same moments."""
    files = defaultdict(list)
    for one in sorted((one for one in ours if one.end), key=lambda one: one.start):
        files[one.file].append(one)
    reaches = {file: [*accumulate((one.end for one in own), max)] for file, own in files.items()}
    for twin in (one for one in theirs if one.file in files):
        own = files[twin.file]
        first = bisect(reaches[twin.file], twin.start)
        for one in own[first : bisect(own, twin.end, key=lambda one: one.start)]:
            shared = min(one.end, twin.end) - max(one.start, twin.start)
            if shared > _MOSTLY * min(one.end - one.start, twin.end - twin.start):
                yield one.row, twin.row


def _copies(ours: Sequence[_Known], theirs: Sequence[_Known]) -> Iterator[tuple[Row, Row]]:
    from cueboard.index.nearest import Nearest  # imports torch

    by_content = defaultdict(list)
    for one in ours:
        by_content[one.identity.content].append(one)
    heard = [one for one in ours if one.identity.contour]
    sketches = Nearest(np.array([k.identity.sketch() for k in heard]), "product") if heard else None
    for twin in theirs:
        identity = twin.identity
        suspects = list(by_content.get(identity.content, ()))
        if sketches and identity.contour:
            suspects += [
                heard[n] for n in sketches.rows(identity.sketch()[None], _SUSPECTED_COPIES)[0]
            ]
        if row := next((one.row for one in suspects if one.identity.same_clip(identity)), None):
            yield row, twin.row
