"""Progress and time left on standard error: a bar in a terminal or notebook, lines in a log."""

import math
import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, doing: str, total: int, done: int, *, show: bool, at_once: int = 1) -> None:
        self._doing, self._total, self._done, self._done_before = doing, total, done, done
        self._show, self._at_once = show, at_once
        self._inputs, self._inputs_done, self._added = total - done, 0, 0
        self._began = time.monotonic()
        self._last_line = self._began
        self._console = Console(stderr=True)
        self._live = self._console.is_terminal or self._console.is_jupyter
        self._bar = Bar(
            TextColumn(doing),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=total, completed=done)

    def __enter__(self) -> Progress:
        if self._show and self._live:
            self._bar.start()
        elif self._show:
            self._console.out(f"{self._doing} {self._done}/{self._total}", highlight=False)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if self._show and self._live:
            self._bar.stop()

    def add_steps(self, steps: int, done: int) -> None:
        """For a long recording, whose segments count one by one once they are known."""
        self._total, self._done = self._total + steps, self._done + done
        self._done_before, self._added = self._done_before + done, self._added + steps
        self._bar.update(self._task, total=self._total, completed=self._done)

    def advance(self, steps: int = 1, *, added: bool = False) -> None:
        self._done += steps
        self._inputs_done += 0 if added else steps
        now = time.monotonic()
        # Batched clips finish in bursts, so the rest of this one's burst counts as nearly done.
        bursts = math.ceil((self._done - self._done_before) / self._at_once)
        pace = (now - self._began) / min(bursts * self._at_once, self._total - self._done_before)
        # Inputs that are not yet open are taken to be as long as those that were.
        unseen = self._added * max(0.0, self._inputs / (self._inputs_done + 1) - 1)
        left = f"{timedelta(seconds=round(pace * (self._total + unseen - self._done)))} left"
        self._bar.update(self._task, completed=self._done, description=left)
        due = now - self._last_line >= _SECONDS_BETWEEN_LINES or self._done == self._total
        if self._show and not self._live and due:
            self._last_line = now
            self._console.out(f"{self._doing} {self._done}/{self._total}, {left}", highlight=False)
