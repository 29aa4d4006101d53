"""A llama-server that stops when its user is done."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

_SCRIPT = Path(__file__).resolve().parents[2] / "scripts/serve_llama.py"


@contextmanager
def llama_server(*options: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    command = [sys.executable, str(_SCRIPT), "--port", str(port), *options]
    # Its threads spin as they wait, so with more than its share of the cores it crawls.
    variables = {"LLAMA_ARG_THREADS": os.environ.get("OMP_NUM_THREADS", "-1")} | os.environ
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    if httpx.get(f"{url}/health", trust_env=False).is_success:
                        break
                time.sleep(1)
            else:
                sys.exit("llama-server did not start; run scripts/serve_llama.py to see why")
            yield url
        finally:
            process.kill()  # asked to end, it first works through its queue
