"""`cueboard inspect`."""

from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cueboard import api
from cueboard.cli.options import text_width
from cueboard.core.errors import SetupError
from cueboard.dialogue.track.store import is_track, reading_track
from cueboard.repair.ledger import is_repair
from cueboard.report.inspection import blame_text, clip_text, finding_lines, outcome_lines
from cueboard.report.ledger import ledger_text
from cueboard.report.talk import dialogue_text, summary_text
from cueboard.report.terms import UNVERIFIED
from cueboard.report.unread import blame_as_shown
from cueboard.runs.store import reading_run
from cueboard.sources.registry import COMPONENTS
from cueboard.verify.findings import MEANINGS


def command(
    folder: Annotated[Path, Argument(metavar="RUN", help="A run, a repair or a track.")],
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="One clip or dialogue of it.")
    ] = None,
    component: Annotated[
        str | None, Option(metavar="NAME", help="List the findings against it.")
    ] = None,
    defect: Annotated[
        str | None, Option(metavar="NAME", help="List the findings of this kind.")
    ] = None,
) -> None:
    """Show a run's failures by component and defect, or all that is known of one clip."""
    if is_repair(folder) and name is None:
        typer.echo(ledger_text(api.open_repair(folder), text_width()))
        return
    if is_track(folder):
        _show_dialogues(folder, name)
        return
    run = api.open_run(folder)
    if name is not None and (component or defect):
        raise SetupError("give a clip's name, or --component and --defect, but not both")
    if name is not None:
        try:
            typer.echo(clip_text(run[name], run.audit(name), text_width()))
        except KeyError:
            near = get_close_matches(name, [result.name for result in run], cutoff=0.4)
            hint = f"; the nearest are {', '.join(near)}" if near else ""
            raise SetupError(f"{folder} has no clip named {name}{hint}") from None
        return
    with reading_run(run.folder) as store:
        blame, provenance = blame_as_shown(store), store.provenance()
    own = provenance.settings.get("sources", ()) if provenance else ()
    _refuse_unknown("--component", component, [*COMPONENTS, *own])
    _refuse_unknown("--defect", defect, list(MEANINGS))
    if blame and (component or defect):
        lines = finding_lines(run.audits(), component, defect, text_width())
        for line in chain([next(lines, "No such findings.")], lines):
            typer.echo(line)
        return
    counts, *failures = outcome_lines(run, text_width())
    if blame:
        typer.echo("\n".join([counts, *failures, "", blame_text(blame, text_width())]))
    else:
        typer.echo("\n".join([counts, UNVERIFIED, *failures]))


def _refuse_unknown(option: str, given: str | None, known: list[str]) -> None:
    if given is not None and given not in known:
        raise SetupError(f"{option} is {given!r}, and not one of {', '.join(known)}")


def _show_dialogues(folder: Path, name: str | None) -> None:
    with reading_track(folder) as store:
        chosen = (one for one in store.dialogues() if name in (None, one.name))
        if (first := next(chosen, None)) is None:
            raise SetupError(f"{folder} has no dialogue{f' named {name}' * bool(name)}")
        for tracked in chain([first], chosen):
            typer.echo(dialogue_text(tracked, text_width()) + "\n")
        if name is None:
            typer.echo(summary_text(store.summary()))
