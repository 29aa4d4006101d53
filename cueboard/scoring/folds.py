"""Cross-validation folds that keep each speaker whole."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cueboard.core.records import Integers
from cueboard.core.turns import speaker_key, speakers_apart


def assign_folds(speakers: Sequence[str | None], clips: Sequence[str], most: int) -> Integers:
    """Rows of one clip always stay together. Clips are the only groups if just one speaks."""
    several = speakers_apart(speakers)
    group_of: dict[str, tuple[str, str]] = {}
    groups = [
        group_of.setdefault(clip, ("speaker", speaker) if speaker and several else ("clip", clip))
        for speaker, clip in zip(map(speaker_key, speakers), clips, strict=True)
    ]
    sizes, fold_of = [0] * most, {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = fold = sizes.index(min(sizes))
        sizes[fold] += size
    return np.array([fold_of[group] for group in groups], np.int64)
