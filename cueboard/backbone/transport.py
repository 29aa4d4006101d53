"""HTTP to an OpenAI-compatible server: the key, concurrency, time-outs and retries."""

import asyncio
import os
import random
import time
from typing import Any

import httpx

from cueboard.core.errors import ClipError, OutageError, SetupError, first_line

_RETRIED = (408, 409, 429)  # and every 5xx
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0


class RefusedError(ClipError):
    """The server will not take this request, however often it is sent."""


class Transport:
    def __init__(
        self, url: str, *, key_variable: str | None, concurrency: int, timeout: float, retries: int
    ) -> None:
        self.url = url
        self._key_variable = key_variable or "that this role's api_key_env names"
        self._key = os.environ.get(key_variable, "").strip() if key_variable else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupError(f"{key_variable} holds characters that no key has; set it again")
        self._timeout, self._retries = timeout, retries
        self._slots = asyncio.Semaphore(concurrency)
        # With a transport of its own httpx ignores proxy variables, so that recordings
        # go only to the named server. It follows no redirects either.
        self._client = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=10.0),
            transport=httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None)),
        )

    async def models(self) -> dict[str, str]:
        """The ids the server lists, each with its owner; none where it has no such listing."""
        try:
            async with asyncio.timeout(min(self._timeout, 20.0)):
                response = await self._client.get("models")
        except (httpx.HTTPError, TimeoutError) as error:
            raise SetupError(
                f"cannot reach {self.url} ({self._hide_key(first_line(error))}); "
                "start the server or correct --server"
            ) from None
        self._check_key(response)
        try:
            return {str(m["id"]): str(m.get("owned_by")) for m in response.json()["data"]}
        except ValueError, KeyError, TypeError:
            return {}

    async def chat(self, body: dict[str, Any]) -> tuple[dict[str, Any], float]:
        """The reply, which has a first choice with a message, and the seconds it took."""
        cause, wait = "", 0.0
        for attempt in range(self._retries + 1):
            await asyncio.sleep(wait)
            wait = min(_FIRST_WAIT * 2**attempt * random.uniform(1, 1.5), _LONGEST_WAIT)
            try:
                async with self._slots, asyncio.timeout(self._timeout):
                    began = time.perf_counter()
                    response = await self._client.post("chat/completions", json=body)
            except TimeoutError:
                cause = f"no answer in {self._timeout:g} s"
                continue
            except httpx.HTTPError as error:
                cause = self._hide_key(first_line(error))
                continue
            if response.is_success:
                if reply := _completion(response):
                    return reply, time.perf_counter() - began
                cause = "its reply was not a chat completion"
            else:
                cause = self._transient_fault(response)
                wait = max(wait, _retry_after(response))
        raise OutageError(f"{self.url} failed {self._retries + 1} times ({cause})")

    async def close(self) -> None:
        await self._client.aclose()

    def _transient_fault(self, response: httpx.Response) -> str:
        """Describes a fault worth retrying, and raises on any other."""
        self._check_key(response)
        status = response.status_code
        cause = f"HTTP {status}: {' '.join(self._hide_key(response.text).split())[:200]}"
        if status in _RETRIED or status >= 500:
            return cause
        if status == 402:
            raise SetupError(f"{self.url} answered {cause}; add credit, then run again")
        if status in (404, 405) or response.is_redirect:
            raise SetupError(f"{self.url} answered {cause}; correct --server or --model")
        raise RefusedError(f"{self.url} refused the request ({cause})")

    def _check_key(self, response: httpx.Response) -> None:
        if response.status_code in (401, 403):
            raise SetupError(
                f"{self.url} answered HTTP {response.status_code}; "
                f"put a valid key in the environment variable {self._key_variable}"
            )

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _completion(response: httpx.Response) -> dict[str, Any] | None:
    try:
        reply: dict[str, Any] = response.json()
        return reply if isinstance(reply["choices"][0]["message"], dict) else None
    except ValueError, LookupError, TypeError:
        return None


def _retry_after(response: httpx.Response) -> float:
    try:
        return min(float(response.headers.get("Retry-After", 0)), _LONGEST_WAIT)
    except ValueError:  # a date, which model servers do not send
        return 0.0
