"""Work that goes wrong, in a module that the decoder imports quickly."""

import os
import resource
import signal

import av


def wrong_argument():
    av.open("a.mp4", no_such_argument=True)


def own_mistake():
    return int("one")


def killed():
    os.kill(os.getpid(), signal.SIGKILL)


def without_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1, 1))
    return bytearray(1 << 30)


def refused_by_pyav():
    av.AudioLayout("what a damaged header says")


def asking_for_petabytes():
    return bytearray(1 << 55)
