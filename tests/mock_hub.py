"""A model hub on the loopback address, which counts requests and can stall."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "c0ffee" * 6 + "0000"


class MockHub(ThreadingHTTPServer):
    """Every repository holds `files`. A request whose path contains `stalls_at` gets no answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.stalls_at = {}, [], None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, path):
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": _tag(data)}
                for name, data in self.files.items()
            ]
            return json.dumps(listed).encode()
        if path.startswith("/api/models/"):
            return json.dumps({"id": "some/model", "sha": COMMIT}).encode()
        return self.files.get(path.rpartition("/")[2])


def _tag(data):
    return hashlib.sha1(data).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        if hub.stalls_at and hub.stalls_at in path:
            hub.closing.wait()
            return
        data = hub.answer(path)
        self.send_response(403 if data is None else 200)
        self.send_header("Content-Length", len(data or b""))
        self.send_header("ETag", _tag(data or b""))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data or b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass
