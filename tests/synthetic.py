"""Indexes of made-up vectors, whose truth is known."""

import numpy as np

from cueboard.index.entry import Entry
from cueboard.index.learn import learn
from cueboard.index.search import Index
from cueboard.media.identity import identify_text
from cueboard.sources.registry import CHANNELS

NO_COPIES = np.zeros(0, np.int64)


def learnt(labels, speakers=None, clips=None, **vectors):
    entries = [
        Entry(
            name=str(n),
            labels=tuple(map(str, np.atleast_1d(own))),
            speaker=None if speakers is None else str(speakers[n]),
            identity=identify_text(str(n if clips is None else clips[n])),
        )
        for n, own in enumerate(labels)
    ]
    order = np.argsort([entry.identity.content for entry in entries], kind="stable")
    encoded = {
        CHANNELS[channel]: (
            np.flatnonzero(~np.isnan(own[order, 0])),
            lambda rows, own=own: own[order[rows]].astype(np.float32),
        )
        for channel, own in vectors.items()
    }
    return Index(learn([entries[n] for n in order], encoded, {}, lambda _: 1))


def answers(index, channel, vectors):
    """The channel's likeliest label for each vector."""
    labels = list(index.summary.prior)
    readings = index.read(channel, vectors.astype(np.float32), [NO_COPIES] * len(vectors), 5)
    return np.array([labels[reading.shares.argmax()] for reading in readings])


def noisy(rng, classes, size=200, signal=0.4):
    """Each class has a direction, under much louder nuisance."""
    nuisance = 3 * rng.normal(size=(len(classes), 12)) @ rng.normal(size=(12, size))
    directions = rng.normal(size=(classes.max() + 1, size))
    return rng.normal(size=nuisance.shape) + nuisance + signal * directions[classes]
