"""Running the program as a user would, and measuring it."""

import csv
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cueboard.formats.manifest import Row


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """The program's peak, plus its largest decoder's."""
    status: int


def measured(*arguments: object) -> Measured:
    """From /proc, as getrusage would count this process's memory as the child's."""
    peaks: dict[int, int] = {}
    command, began = [sys.executable, "-m", "cueboard", *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # a process may end while it is looked at
                tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
                children = [int(pid) for task in tasks for pid in task.read_text().split()]
                for pid in (process.pid, *children):
                    status = Path(f"/proc/{pid}/status").read_text()
                    for peak in re.findall(r"VmHWM:\s*(\d+)", status):
                        peaks[pid] = int(peak)
            time.sleep(0.05)
    kilobytes = peaks.pop(process.pid, 0) + max(peaks.values(), default=0)
    return Measured(time.perf_counter() - began, kilobytes / 1024, process.returncode)


def write_rows(path: Path, rows: Sequence[Row]) -> Path:
    """As a manifest, named by their places."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["name", "path", "text", "labels"])
        for number, row in enumerate(rows):
            table.writerow([number, row.clip.whereabouts(), row.clip.text, ",".join(row.labels)])
    return path
