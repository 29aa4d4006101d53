"""Asking a host of models for something, without waiting long on a network that has stalled."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from huggingface_hub import constants, get_session
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from cueboard.core.errors import (
    OUT_OF_MEMORY,
    SetupError,
    first_line,
    is_out_of_memory,
    is_refusal_by,
)

log = logging.getLogger(__name__)

_FIRST_ANSWER_SECONDS = 10
_LONGEST_SECONDS, _MOST_BYTES = 300, 50_000_000


class DownloadError(SetupError):
    """The host was not reached, or did not give it."""


@contextmanager
def downloading(name: str, advice: str) -> Iterator[None]:
    """Around the hub client's calls for the repository `name`."""
    try:
        validate_repo_id(name)
    except HFValidationError as error:
        raise SetupError(f"cannot get the model {name}: it is no folder and no model id") from error
    if constants.HF_HUB_OFFLINE:
        raise DownloadError(f"cannot get the model {name} (HF_HUB_OFFLINE is set); {advice}")
    # A warning, so that it is also seen from Python, where logging is rarely set up.
    log.warning("%s is not on this machine, so it is asked of the model hub.", name)
    try:
        # Any answer shows that the hub is there. Only then may it take its time over a model.
        get_session().head(
            constants.ENDPOINT, timeout=_FIRST_ANSWER_SECONDS, follow_redirects=False
        )
        with _impatient():
            yield
    except Exception as error:  # the hub client passes on its HTTP library's own exceptions
        if is_out_of_memory(error):
            raise SetupError(OUT_OF_MEMORY) from error
        if isinstance(error, OSError) or is_refusal_by(error, "huggingface_hub", "httpx2"):
            raise DownloadError(
                f"cannot get the model {name} ({first_line(error)}); {advice}"
            ) from error
        raise


def download(address: str, advice: str) -> bytes:
    """A small file from outside the hub."""
    if constants.HF_HUB_OFFLINE:
        raise DownloadError(f"cannot get {address} (HF_HUB_OFFLINE is set); {advice}")
    log.warning("%s is not on this machine, so it is downloaded.", address)
    content, deadline = bytearray(), time.monotonic() + _LONGEST_SECONDS
    try:
        with httpx.stream(
            "GET", address, timeout=_FIRST_ANSWER_SECONDS, follow_redirects=True
        ) as response:
            for piece in response.raise_for_status().iter_bytes():
                content += piece
                if len(content) > _MOST_BYTES or time.monotonic() > deadline:
                    raise TimeoutError("its answer does not end")
    except (OSError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise DownloadError(f"cannot get {address} ({first_line(error)}); {advice}") from error
    return bytes(content)


@contextmanager
def _impatient() -> Iterator[None]:
    """The client sets no time limit on some requests, and repeats others for minutes."""
    unanswered: dict[tuple[str, str], float] = {}
    patience = constants.HF_HUB_ETAG_TIMEOUT

    def asking(request: Any) -> None:
        first = unanswered.setdefault((request.method, str(request.url)), time.monotonic())
        if time.monotonic() - first >= patience:
            raise TimeoutError("the hub has stopped answering")
        limits = {step: limit or patience for step, limit in request.extensions["timeout"].items()}
        # A limit of weeks, which is how people say "none", overflows the client's `select`.
        limits["connect"] = min(limits["connect"], _LONGEST_SECONDS)
        request.extensions["timeout"] = limits

    def answered(response: Any) -> None:
        unanswered.pop((response.request.method, str(response.request.url)), None)

    hooks = get_session().event_hooks
    hooks["request"].append(asking)
    hooks["response"].append(answered)
    try:
        yield
    finally:
        hooks["request"].remove(asking)
        hooks["response"].remove(answered)
