"""The program's commands, and the choice among them."""

import io
import logging
import sys
from typing import Annotated

import typer

from cueboard.cli import (
    calibrate,
    evaluate,
    index,
    inspect,
    repair,
    reply,
    report,
    run,
    submission,
    track,
    verify,
)
from cueboard.core.errors import CueboardError
from cueboard.core.messages import harmless
from cueboard.core.version import VERSION

app = typer.Typer(
    help="Read emotion from video, voice and words, with every claim cited.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("run")(run.command)
app.command("eval")(evaluate.command)
app.command("calibrate")(calibrate.command)
app.command("verify")(verify.command)
app.command("inspect")(inspect.command)
app.command("report")(report.command)
app.command("repair")(repair.command)
app.command("undo")(repair.undo)
app.command("track")(track.command)
app.command("reply")(reply.command)
app.command("submission")(submission.command)
app.add_typer(index.app, name="index")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cueboard {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar swaps it to print above itself.
        print(harmless(record.getMessage()), file=sys.stderr)


def dispatch() -> int:
    """Runs the command that the program was given, and returns its exit status."""
    log = logging.getLogger("cueboard")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every transcript
    try:
        status = app(prog_name="cueboard", standalone_mode=False)
    except CueboardError as error:
        log.error("cueboard: %s", error)
        status = 2
    except typer.TyperException as error:
        message = error.format_message()
        if message.startswith("Usage:"):
            print(message, file=sys.stderr)
        else:
            log.error("cueboard: %s See `cueboard COMMAND --help`.", message)
        status = 2
    if status == 130:
        log.error("Interrupted. Nothing that was stored is lost; run the same command to go on.")
    return int(status or 0)
