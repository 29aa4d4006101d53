"""A scripted OpenAI-compatible server on the loopback address."""

import json
import math
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cueboard.backbone.exam import EXAM
from cueboard.backbone.prompted_entailment import entailment_prompt

# The script reads emotion from these words, and never from an earlier turn.
TELLS = {
    "happy": ("best news", "won"),
    "sad": ("miss her", "turned down", "softer than usual"),
    "angry": ("How dare", "furious", "more forceful"),
    "fearful": ("heard something", "7 semitones above"),
    "surprised": ("Peru", "widely, and the pitch rises"),
    "disgusted": ("mould", "slow, and the pitch falls"),
}


def completion(text, finish="stop", top=None):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if top:
        tops = [{"token": token, "logprob": math.log(p)} for token, p in top.items()]
        choice["logprobs"] = {"content": [{"token": text, "top_logprobs": tops}]}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def prompt_of(body):
    content = body["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def has_pictures(body):
    return not isinstance(body["messages"][0]["content"], str)


def schema_of(body):
    return body.get("response_format", {}).get("json_schema", {}).get("schema", {})


def pick(prompt, options):
    prompt = re.sub(r"(?m)^Earlier, .*$|^.*\n(?=The speaker (answers|goes on):)", "", prompt)
    told = [name for name, tells in TELLS.items() if any(tell in prompt for tell in tells)]
    return next((one for one in [*told, "neutral"] if one in options), options[0])


def exam_passed(body):
    """A script's start, for a model that counts as strong."""
    for pair, follows in EXAM.items():
        if entailment_prompt(pair).text in prompt_of(body):
            return yes_or_no(follows)
    return None


def yes_or_no(yes):
    return completion(
        "yes" if yes else "no", "length", {"yes": 0.02 + 0.96 * yes, "no": 0.98 - 0.96 * yes}
    )


def instance(schema, root):
    if "$ref" in schema:
        return instance(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if choices := schema.get("enum"):
        return choices[0]
    if "anyOf" in schema:
        return instance(schema["anyOf"][0], root)
    if schema["type"] == "object":
        return {key: instance(value, root) for key, value in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance(schema["items"], root)]
    if schema["type"] == "string":
        return "L1" if "[0-9]" in schema.get("pattern", "") else "glad"
    return {"integer": 0, "number": 0.5, "boolean": False}[schema["type"]]


def obliging(body, logprobs=True):
    prompt, schema = prompt_of(body), schema_of(body)
    fields = schema.get("properties", {})
    if "answer" in fields:
        return completion(json.dumps({"answer": pick(prompt, fields["answer"]["enum"])}))
    if "text" in fields:
        start = re.search(r"that begin: (.*)$", prompt)[1]
        return completion(json.dumps({"text": f"{start} plain."}))
    if fields:
        return completion(json.dumps(instance(schema, schema)))
    options = prompt.rpartition("one of: ")[2].split(", ")
    chosen = pick(prompt, options)
    top = {one: 0.9 if one == chosen else 0.1 / len(options) for one in options}
    return completion(chosen, "length", top if logprobs else None)


class MockServer:
    """`script(body)` gives (status, body[, headers]), or None to answer obligingly."""

    def __init__(self):
        self.script = lambda body: None
        self.models = ["scripted"]
        self.owner = "someone"
        self.delay = 0.0
        self.requests, self.keys = [], []
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()

    def __enter__(self):
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.reply(
                    200, {"data": [{"id": name, "owned_by": mock.owner} for name in mock.models]}
                )

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.reply(*mock._answer(body, self.headers.get("Authorization")))

            def reply(self, status, body, headers=()):
                data = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for header in [("Content-Length", len(data)), *dict(headers).items()]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *_):
                pass  # clients that time out or are killed hang up

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, body, key):
        with self._lock:
            self.requests.append(body)
            self.keys.append(key)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            time.sleep(self.delay)
            return self.script(body) or obliging(body)
        finally:
            with self._lock:
                self.in_flight -= 1

    def prompts(self, containing=""):
        return [prompt for prompt in map(prompt_of, self.requests) if containing in prompt]
