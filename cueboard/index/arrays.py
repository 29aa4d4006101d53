"""The names under which an index stores its arrays: an .npz for each part of it.

These names are the format. A field can be renamed freely; a name here needs a migration.
"""

import io
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from cueboard.index.contents import Carryover, Catalogue, Contents, FittedSpace, Space
from cueboard.index.familiarity import Range
from cueboard.index.metric import Metric
from cueboard.index.summary import IndexSummary
from cueboard.index.voting import Voting

# From the stored name to the field that holds it.
_CATALOGUE = {
    "pages": "pages",
    "page_ends": "page_ends",
    "contents": "contents",
    "sketches": "sketches",
    "folds": "folds",
    "label_numbers": "label_numbers",
    "label_ends": "label_ends",
}
_SPACE = {"numbers": "numbers", "points": "points"}
_METRIC = {"metric.centre": "centre", "metric.spread": "spread", "metric.maps": "maps"}
_RANGE = {
    "range.middle": "middle",
    "range.whitening": "whitening",
    "range.usual": "usual",
    "range.limit": "limit",
}
_VOTING = {
    "voting.base": "base",
    "voting.codes": "codes",
    "voting.families": "families",
    "voting.softness": "softness",
    "voting.strengths": "strengths",
}
_CARRYOVER = {"matrix": "matrix"}

Names = Mapping[str, str]


def packed(contents: Contents) -> Iterator[tuple[str, bytes]]:
    yield "catalogue", _npz((contents.catalogue, _CATALOGUE))
    for name, space in contents.spaces.items():
        parts: list[tuple[object, Names]] = [(space, _SPACE)]
        if isinstance(space, FittedSpace):
            parts += [(space.metric, _METRIC), (space.range, _RANGE), (space.voting, _VOTING)]
        yield name, _npz(*parts)
    if contents.carryover:
        yield "carryover", _npz((contents.carryover, _CARRYOVER))


def unpacked(summary: IndexSummary, read: Callable[[str], bytes]) -> Contents:
    def load(name: str) -> Any:
        return np.load(io.BytesIO(read(name)), allow_pickle=False)

    spaces = {
        name: _space(load(name), fitted=own.accuracy is not None)
        for name, own in summary.channels.items()
    }
    carryover = Carryover(**_fields(load("carryover"), _CARRYOVER)) if summary.context else None
    return Contents(summary, Catalogue(**_fields(load("catalogue"), _CATALOGUE)), spaces, carryover)


def _space(npz: Mapping[str, Any], *, fitted: bool) -> Space:
    if not fitted:
        return Space(**_fields(npz, _SPACE))
    return FittedSpace(
        **_fields(npz, _SPACE),
        metric=Metric(**_fields(npz, _METRIC)),
        range=Range(**_fields(npz, _RANGE)),
        voting=Voting(**_fields(npz, _VOTING)),
    )


def _fields(npz: Mapping[str, Any], names: Names) -> dict[str, Any]:
    return {field: npz[stored] for stored, field in names.items()}


def _npz(*parts: tuple[object, Names]) -> bytes:
    named = {name: getattr(part, field) for part, names in parts for name, field in names.items()}
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **named)
    return buffer.getvalue()
