"""A backbone behind an OpenAI-compatible server."""

import base64
import io
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cueboard.backbone.protocol import (
    CUT_OFF,
    Json,
    Prompt,
    Prose,
    Weighing,
    Writing,
    capped,
    defuse,
    unfenced,
)
from cueboard.backbone.transport import RefusedError, Transport
from cueboard.core.concurrency import together
from cueboard.core.cost import Cost
from cueboard.core.errors import SetupError
from cueboard.core.records import Picture

_TOP_LOGPROBS = 20  # the most that OpenAI and vLLM give
_SAMPLES = 5
_MOST_REFUSALS = 8
_OFF_SCHEMA = "the server ignored the schema"
_ARTICLES = ("a", "an", "the")  # "The speaker is a ..." is no start of "angry"
_DISTINCTIVE_BYTES = (
    3  # three Latin letters, two Cyrillic or one Chinese; fewer begin too many words
)
_PART_OF_A_CHARACTER = re.compile(r"$|\ufffd|bytes:|\\x|<0x")  # as various servers show it


@dataclass(frozen=True)
class _Reply:
    text: str
    cut_off: bool
    first_tokens: list[tuple[str, float]]
    cost: Cost


class ServedBackbone:
    revision = "served"
    sees = True  # only the server knows; it refuses pictures if not

    def __init__(self, transport: Transport, name: str, max_pixels: int) -> None:
        self.name = name
        self._transport = transport
        self._max_pixels = max_pixels
        self._gives_logprobs = True
        self._continues_answers = False
        self._unsupported: set[str] = set()
        # Kept apart by whether a request has pictures, which a text model refuses every time.
        self._refusals: Counter[bool] = Counter()
        self._answered: set[bool] = set()

    @classmethod
    async def connect(
        cls, transport: Transport, name: str | None, max_pixels: int
    ) -> ServedBackbone:
        owners = await transport.models()
        listed = list(owners)
        offer = f"it lists {', '.join(listed[:8]) or 'no models'}"
        if name is None and len(listed) != 1:
            raise SetupError(f"name a model of {transport.url} with --model; {offer}")
        backbone = cls(transport, name or listed[0], max_pixels)
        backbone._continues_answers = "llamacpp" in owners.values()
        # Some servers answer to names they do not list, so only a request can tell.
        if backbone.name not in listed:
            try:
                await backbone._ask(Prompt("Say yes."), 1)
            except (RefusedError, SetupError) as error:
                raise SetupError(f"cannot use the model {name}: {offer}, and {error}") from None
        return backbone

    async def write(self, prompt: Prompt, shape: Prose | Json) -> Writing:
        if isinstance(shape, Json):
            reply = await self._ask(prompt, shape.max_tokens, **_holding_to(shape.schema))
            return Writing(reply.text, reply.cost, CUT_OFF if reply.cut_off else None)
        if begun := await self._continue(prompt, shape.max_tokens):
            # Some versions repeat the start in their reply, and some do not.
            whole = prompt.start + begun.text.removeprefix(prompt.start)
            return Writing(whole, begun.cost, CUT_OFF if begun.cut_off else None)
        # A server that cannot be given the start can still be held to a pattern with it.
        start = re.sub(r"([.^$*+?()\[\]{}|])", r"\\\1", re.split(r'["\\]', prompt.start)[0])
        # A word must follow, or a small model closes the string at once.
        word = ",? [A-Za-z']" if start[-1:].strip() else "[A-Za-z']"
        pattern = rf'^{start}{word}[^"\\{{}}\n]{{3,{4 * shape.max_tokens}}}$'
        ask = f'Answer in JSON as {{"text": "..."}}, with at most {shape.sentences} sentence(s)'
        ask += ", quoting only in single quotation marks"
        if prompt.start:
            ask += f", that begin: {prompt.start}"
        reply = await self._ask(
            replace(prompt, text=f"{prompt.text}\n\n{ask}"),
            2 * shape.max_tokens + 32,
            **_holding_to(_object_of("text", {"type": "string", "pattern": pattern})),
        )
        text = _field(reply.text, "text")
        if reply.cut_off or text is None:
            return Writing(reply.text, reply.cost, CUT_OFF if reply.cut_off else _OFF_SCHEMA)
        # The closing quotation mark ends the last sentence, with or without a full stop.
        unstopped = text[-1:].isalnum() and len(text) < len(prompt.start) + 4 * shape.max_tokens
        return Writing(text + "." * unstopped, reply.cost)

    async def weigh(self, prompt: Prompt, options: Sequence[str]) -> Weighing:
        listing = ", ".join(options)
        spent = Cost()
        if self._gives_logprobs:
            try:
                reply = await self._first_token(prompt, listing)
            except RefusedError as error:
                if "logprob" not in str(error).lower():
                    raise
                self._gives_logprobs = False
            else:
                if scores := _option_scores(reply.first_tokens, options):
                    return Weighing(scores, reply.cost)
                self._gives_logprobs, spent = bool(reply.first_tokens), reply.cost
        ask = f'Answer in JSON as {{"answer": "..."}}, with one of: {listing}'
        sampled = await self._sample(replace(prompt, text=f"{prompt.text}\n\n{ask}"), options)
        return replace(sampled, cost=sampled.cost + spent)

    async def close(self) -> None:
        await self._transport.close()

    async def _first_token(self, prompt: Prompt, listing: str) -> _Reply:
        """Given a list, a small model picks its first entry; a started answer draws it out."""
        fields: dict[str, Any] = {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        if begun := await self._continue(prompt, 1, **fields):
            return begun
        asking = replace(prompt, text=f"{prompt.text}\n\nAnswer with only one of: {listing}")
        return await self._ask(asking, 1, **fields)

    async def _continue(self, prompt: Prompt, max_tokens: int, **fields: Any) -> _Reply | None:
        """The rest of a started answer, from a server that can continue one."""
        if self._continues_answers and prompt.start:
            try:
                return await self._ask(prompt, max_tokens, started=True, **fields)
            except RefusedError as error:
                if "prefill" not in str(error).lower():  # refused for models that think first
                    raise
                self._continues_answers = False
        return None

    async def _sample(self, prompt: Prompt, options: Sequence[str]) -> Weighing:
        schema = _object_of("answer", {"type": "string", "enum": list(options)})
        replies = await together(
            self._ask(prompt, 48, temperature=1.0, seed=prompt.seed + draw, **_holding_to(schema))
            for draw in range(_SAMPLES)
        )
        cost = sum((reply.cost for reply in replies), Cost())
        picks = [None if reply.cut_off else _field(reply.text, "answer") for reply in replies]
        for reply, pick in zip(replies, picks, strict=True):
            if pick not in options:
                return Weighing((), cost, CUT_OFF if reply.cut_off else _OFF_SCHEMA, reply.text)
        return Weighing(tuple(math.log(picks.count(o) + 1 / len(options)) for o in options), cost)

    async def _ask(
        self, prompt: Prompt, max_tokens: int, *, started: bool = False, **fields: Any
    ) -> _Reply:
        content: Any = defuse(prompt.text)
        if prompt.pictures:
            content = [*map(self._image_part, prompt.pictures), {"type": "text", "text": content}]
        messages = [{"role": "user", "content": content}]
        if started:
            messages.append({"role": "assistant", "content": defuse(prompt.start)})
        body = {"model": self.name, "messages": messages, "temperature": 0.0, **fields}
        reply, seconds = await self._send(body, max_tokens, pictures=bool(prompt.pictures))
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        tokens = (choice.get("logprobs") or {}).get("content") or [{}]
        return _Reply(
            text=str(choice["message"].get("content") or ""),
            cut_off=choice.get("finish_reason") in ("length", "content_filter"),
            first_tokens=[
                (top["token"], top["logprob"])
                for top in tokens[0].get("top_logprobs") or []
                if top["logprob"] is not None
            ],
            cost=Cost(
                seconds=seconds,
                calls=1,
                prompt_tokens=usage.get("prompt_tokens") or 0,
                answer_tokens=usage.get("completion_tokens") or 0,
            ),
        )

    async def _send(
        self, body: dict[str, Any], max_tokens: int, *, pictures: bool
    ) -> tuple[dict[str, Any], float]:
        # OpenAI's newer models take neither a temperature nor `max_tokens`, while Ollama
        # does not know `max_completion_tokens`.
        length = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        sent = {key: value for key, value in body.items() if key not in self._unsupported}
        sent[length] = max_tokens
        try:
            reply = await self._transport.chat(sent)
        except RefusedError as error:
            said = str(error).lower()
            for field in sent.keys() & {"max_tokens", "temperature"}:
                if "unsupported" in said and f"'{field}'" in said:
                    self._unsupported.add(field)
                    return await self._send(body, max_tokens, pictures=pictures)
            self._refusals[pictures] += not ("logprob" in said or "prefill" in said)
            if self._refusals[pictures] >= _MOST_REFUSALS and pictures not in self._answered:
                raise SetupError(f"{error}, like all others so far; name another model") from None
            raise
        self._answered.add(pictures)
        return reply

    def _image_part(self, picture: Picture) -> dict[str, Any]:
        jpeg = io.BytesIO()
        capped(picture, self._max_pixels).save(jpeg, "JPEG", quality=92)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}


def _holding_to(schema: Mapping[str, Any]) -> dict[str, Any]:
    wrapped = {"name": "answer", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": wrapped}}


def _object_of(key: str, value: dict[str, Any]) -> dict[str, Any]:
    properties = {key: value}
    return {
        "type": "object",
        "properties": properties,
        "required": [key],
        "additionalProperties": False,
    }


def _field(text: str, key: str) -> str | None:
    try:
        value = json.loads(unfenced(text), strict=False)[key]
    except ValueError, LookupError, TypeError:
        return None
    return value if isinstance(value, str) else None


def _option_scores(tokens: list[tuple[str, float]], options: Sequence[str]) -> tuple[float, ...]:
    """Scores from the likeliest first tokens; none if those do not tell the options apart."""
    words = [option.casefold() for option in options]
    mass, unclear = [0.0] * len(words), 0.0
    for token, logprob in tokens:
        piece = token.strip().casefold()
        begun = [n for n, word in enumerate(words) if piece and word.startswith(piece)]
        is_first_word = any(words[n].split()[0] == piece for n in begun)
        if piece in _ARTICLES and not is_first_word:
            continue
        if len(begun) == 1 and (is_first_word or len(piece.encode()) >= _DISTINCTIVE_BYTES):
            mass[begun[0]] += math.exp(logprob)
        elif begun or (not all(map(str.isascii, words)) and _PART_OF_A_CHARACTER.match(piece)):
            unclear += math.exp(logprob)
    if sum(mass) < 0.1 or unclear > 0.2 * sum(mass):
        return ()
    unlisted = max(min(math.exp(logprob) for _, logprob in tokens) / 2, 1e-9)
    return tuple(math.log(max(share, min(unlisted, 0.01))) for share in mass)
