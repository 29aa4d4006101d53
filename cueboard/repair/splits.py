"""The training, development and test clips: labelled, apart from each other, and in a set order."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np

from cueboard.cost import Meter
from cueboard.errors import ClipError, SetupError
from cueboard.media.identity import Identity
from cueboard.media.source import open_source
from cueboard.progress import Progress
from cueboard.quotations import bare
from cueboard.records import digest
from cueboard.report.scores import few
from cueboard.runs.inputs import gather_rows, refuse_repeated
from cueboard.runs.manifest import Row

log = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]
Splits = Mapping[Split, Sequence[Row]]
Known = list[tuple[Row, Identity]]

FEWEST_DEV_CLIPS = 10
_SHORT_WORDS = 8
_SUSPECTED_COPIES = 12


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
        known = {split: _identified(rows, progress) for split, rows in splits.items()}
    for one, other in combinations(known, 2):
        _refuse_overlap(one, other, known[one], known[other])
    return {
        split: [row for row, _ in sorted(own, key=lambda pair: (pair[1].content, pair[0].labels))]
        for split, own in known.items()
    }


def _identified(rows: Sequence[Row], progress: Progress) -> Known:
    known = []
    for row in rows:
        identity = Identity(content=digest(row.clip.key()))  # a bad file fails when it is read
        with suppress(ClipError):
            identity = open_source(row.clip, lambda _: [], Meter()).identity
        known.append((row, identity))
        progress.advance()
    return known


def _refuse_overlap(one: Split, other: Split, ours: Known, theirs: Known) -> None:
    same = [
        f"{row.clip.name} and {twin.clip.name}"
        for row, twin in _copies(ours, theirs)
        if row.clip.path or len(bare(row.clip.text or "").split()) >= _SHORT_WORDS
    ]
    if same:
        raise SetupError(
            f"{len(same)} clips are in both --{one} and --{other}, such as {'; '.join(same[:3])}; "
            "keep each in one of them"
        )
    speakers = [
        {row.clip.speaker for row, _ in side if row.clip.speaker} for side in (ours, theirs)
    ]
    texts = [
        {bare(row.clip.text or "") for row, _ in side if not row.clip.path}
        for side in (ours, theirs)
    ]
    for what, (first, second) in {"speakers": speakers, "texts": texts}.items():
        if shared := sorted(first & second):
            log.warning(
                "%d %s are in both %s and %s: %s", len(shared), what, one, other, few(shared)
            )


def _copies(ours: Known, theirs: Known) -> Iterator[tuple[Row, Row]]:
    from cueboard.index.nearest import Nearest  # imports torch

    by_content = defaultdict(list)
    for pair in ours:
        by_content[pair[1].content].append(pair)
    heard = [pair for pair in ours if pair[1].contour]
    sketches = Nearest(np.array([own.sketch() for _, own in heard]), "product") if heard else None
    for twin, identity in theirs:
        suspects = list(by_content.get(identity.content, ()))
        if sketches and identity.contour:
            suspects += [
                heard[n] for n in sketches.rows(identity.sketch()[None], _SUSPECTED_COPIES)[0]
            ]
        if row := next((row for row, own in suspects if own.same_clip(identity)), None):
            yield row, twin
