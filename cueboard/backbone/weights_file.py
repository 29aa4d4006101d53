"""A prompt set's `weights.json`, which holds only what differs from the built-in one.

Format 2 is a JSON merge patch (RFC 7386): tables merge, and null removes an entry. Format 1 held
every weight.
"""

import json
from typing import Any

from cueboard.formats.migrations import Document, DocumentStep, Migrations, upgraded

_BUILT_IN_OF_1 = {
    "prior": {"visual": 0.5, "acoustic": 0.2, "lexical": 0.5, "integrator": 0.8},
    "models": {
        "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": {
            "alone": {"visual": 0.8482, "acoustic": 0.0, "lexical": 0.7445, "integrator": 0.0},
            "with_precedent": {
                "visual": 0.0,
                "acoustic": 0.0,
                "lexical": 0.4705,
                "integrator": 0.0,
            },
            "with_idle_precedent": {"lexical": 0.0},
        }
    },
}
MIGRATIONS = Migrations[DocumentStep]([lambda whole: _patch(_BUILT_IN_OF_1, whole)])


def whole_weights(text: str, built_in: str, file: object) -> str:
    """With the built-in weights that it leaves out. If there are none, the text is unchanged."""
    if text == built_in:
        return text
    usual, patch = json.loads(built_in), upgraded(text, MIGRATIONS, file)
    whole = _patched(usual, patch | {"format": usual["format"]})
    if not _patch(usual, whole):
        return built_in
    return _dumped(whole) if _patch(json.loads(text), whole) else text


def weights_patch(whole: Document, built_in: str) -> str:
    return _dumped({"format": MIGRATIONS.version} | _patch(json.loads(built_in), whole))


def _patch(old: Document, new: Document) -> Document:
    """An empty table counts as none."""
    patch: Document = {}
    for key in new | old:
        was, now = old.get(key), new.get(key)
        if isinstance(now, dict):
            if inner := _patch(was if isinstance(was, dict) else {}, now):
                patch[key] = inner
        elif now != was and (was, now) != ({}, None):
            patch[key] = now
    return patch


def _patched(old: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    old = old if isinstance(old, dict) else {}
    merged = old | {key: _patched(old.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _dumped(document: Document) -> str:
    return json.dumps(document, indent=2) + "\n"
