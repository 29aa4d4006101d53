"""Giving each row of a dialogue the turns before it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cueboard.core.clip import Clip
from cueboard.core.records import digest
from cueboard.core.turns import EARLIER_TURNS, in_order

log = logging.getLogger(__name__)

_NAMED = 5


def ordered(source: Path, clips: Sequence[Clip]) -> dict[str | None, list[list[int]]]:
    """Each dialogue's positions as `in_order` gives them. Repeated turns are named."""
    positions: dict[str | None, list[int]] = defaultdict(list)
    for position, clip in enumerate(clips):
        positions[clip.dialogue].append(position)
    dialogues = {
        name: [[own[n] for n in same] for same in in_order([clips[n].turn for n in own])]
        for name, own in positions.items()
    }
    if moved := sum([*chain(*turns)] != positions[name] for name, turns in dialogues.items()):
        log.info("%s: the turns of %d dialogues were out of order, and are sorted.", source, moved)
    if repeated := [
        place_of(clips[same[0]]) for turns in dialogues.values() for same in turns if same[1:]
    ]:
        more = f", and {len(repeated) - _NAMED} more" * (len(repeated) > _NAMED)
        log.warning("%s: repeated turns: %s%s.", source, ", ".join(repeated[:_NAMED]), more)
    return dialogues


def place_of(clip: Clip) -> str:
    return f"turn {clip.turn}" + (f" of dialogue {clip.dialogue}" if clip.dialogue else "")


def with_earlier_turns(manifest: Path, clips: Sequence[Clip]) -> list[Clip]:
    """Rows that claim the same turn do not see each other, as either may be the later one."""
    linked = list(clips)
    places = [n for n, clip in enumerate(clips) if clip.dialogue]
    for turns in ordered(manifest, [clips[n] for n in places]).values():
        before: list[Clip] = []
        context = ""
        for same in turns:
            earlier, known, rank = tuple(before[-EARLIER_TURNS:]), context, len(before)
            for place in (places[n] for n in same):
                clip = clips[place]
                before.append(replace(clip, turn=rank + 1) if clip.turn is None else clip)
                linked[place] = replace(clip, rank=rank, earlier=earlier, context=known)
                context = digest(context, clip.text or "")
    return linked
