"""`report`: static pages about a run, written a clip at a time."""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path, PurePath

import jinja2

from cueboard.backbone.entailment import THRESHOLD
from cueboard.core.errors import SetupError
from cueboard.core.progress import Progress
from cueboard.core.textfile import printable
from cueboard.dialogue.track.store import reading_track
from cueboard.media.finder import Lost, MediaFinder
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.repair.ledger import read_ledger
from cueboard.report import ledger, scores, talk, terms
from cueboard.report.by_file import ClipsByFile
from cueboard.report.card import UNCLEAR_FACE, clock, failed_segments, speaker_text
from cueboard.report.curves import curves, quoted_step
from cueboard.report.exhibits import Exhibits
from cueboard.report.folder import Report, building
from cueboard.report.inspection import likeliest_few
from cueboard.report.listing import row_of
from cueboard.report.marks import is_playable, marked
from cueboard.report.overview import Overview
from cueboard.report.strip import strip
from cueboard.report.unread import as_shown, blame_as_shown, is_unread
from cueboard.runs.store import RunStore, Stored, reading_run
from cueboard.sources.board import citation_text
from cueboard.verify.findings import MEANINGS, Audit, ClaimScore, Finding

log = logging.getLogger(__name__)

_HERE = Path(__file__).parent
_PAGES_A_FOLDER = 1000


def write_site(
    run: Path, out: Path, moved_to: Path | None, *, media: bool, show_progress: bool
) -> Report:
    finder, overview, lost = MediaFinder(moved_to), Overview(), 0
    with reading_run(run) as store:
        if not ((total := len(store)) and (provenance := store.provenance())):
            raise SetupError(f"{run} has no answers yet; run `cueboard run` again")
        without = provenance.settings["without"]
        pages = _Pages(printable(run.name), total, without)
        recorded = ClipsByFile(store, finder, without)
        with building(out) as site, Progress("Writing", total, 0, show=show_progress) as progress:

            def write_clip(number: int, stored: Stored, shown: Exhibits | Lost) -> None:
                audit = _audit(store, stored)
                pages.write_clip(site / page_of(number), number, stored.result, audit, shown)
                progress.advance()

            with (site / "clips.js").open("w", encoding="utf-8") as rows:
                rows.write("const CLIPS = [\n")
                for number, stored in enumerate(store.stored(), 1):
                    result, audit, page = stored.result, _audit(store, stored), page_of(number)
                    rows.write(json.dumps(row_of(page, result, audit)) + ",\n")
                    overview.add(result, audit)
                    (site / page).parent.mkdir(parents=True, exist_ok=True)
                    if media and stored.clip.path and result.answers:
                        recorded.add(number, stored, (site / page).with_suffix(""))
                    else:
                        write_clip(number, stored, Exhibits())
                rows.write("];\n")
            for number, stored, shown in recorded.written():
                if isinstance(shown, Lost):
                    lost += 1
                    log.warning("%s", shown.why)
                write_clip(number, stored, shown)
            summary, blame = overview.tally.summary(store), blame_as_shown(store)
            pages.write(site / "index.html", overview=overview, summary=summary, blame=blame)
            pages.write(site / "clips.html")
            _copy_assets(site)
    return Report(index=out / "index.html", clips=total, lost=lost)


def write_repair_page(repair: Path, out: Path) -> Report:
    record = read_ledger(repair)
    with building(out) as site:
        pages = _Pages(printable(repair.name), 0)
        pages.write(site / "index.html", "repair.html", ledger=record, told=ledger)
        _copy_assets(site)
    return Report(index=out / "index.html", clips=0, lost=0)


def write_track_pages(track: Path, out: Path) -> Report:
    with reading_track(track) as store, building(out) as site:
        pages, listed = _Pages(printable(track.name), 0), []
        for number, tracked in enumerate(store.dialogues(), 1):
            (page := site / page_of(number)).parent.mkdir(parents=True, exist_ok=True)
            drawn = curves(tracked)
            shown = {"tracked": tracked, "curves": drawn, "quoted_step": quoted_step}
            pages.write(page, "dialogue.html", talk=talk, **shown)
            opening = tracked.steps[0].turn.text if tracked.steps else ""
            listed.append((tracked.name, len(tracked.steps), list(drawn), opening))
        pages.write(
            site / "index.html", "track.html", talk=talk, summary=store.summary(), listed=listed
        )
        _copy_assets(site)
    return Report(index=out / "index.html", clips=len(listed), lost=0)


def _copy_assets(site: Path) -> None:
    for asset in (_HERE / "static").iterdir():
        shutil.copyfile(asset, site / asset.name)


def page_of(number: int) -> str:
    """By its place in the run, as a clip's name may hold anything."""
    return f"clips/{number // _PAGES_A_FOLDER}/{number}.html"


class _Pages:
    def __init__(self, run: str, total: int, without: Collection[str] = ()) -> None:
        self._jinja = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "pages"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        helpers = (
            marked,
            is_playable,
            citation_text,
            likeliest_few,
            page_of,
            _model_name,
            clock,
            speaker_text,
            strip,
            is_unread,
            failed_segments,
        )
        self._jinja.globals |= {helper.__name__.lstrip("_"): helper for helper in helpers}
        self._jinja.globals |= {
            "run": run,
            "total": total,
            "threshold": THRESHOLD,
            "without": without,
        }
        self._jinja.filters["by_segment"] = _by_segment
        self._jinja.globals |= {
            "terms": terms,
            "meanings": MEANINGS,
            "scoring": scores,
            "unclear_face": UNCLEAR_FACE,
        }

    def write(self, target: Path, template: str | None = None, **values: object) -> None:
        with target.open("w", encoding="utf-8") as stream:
            stream.writelines(self._jinja.get_template(template or target.name).generate(values))

    def write_clip(
        self,
        target: Path,
        number: int,
        result: Prediction | Failure,
        audit: Audit | None,
        shown: Exhibits | Lost,
    ) -> None:
        lost, exhibits = (shown, Exhibits()) if isinstance(shown, Lost) else (None, shown)
        values = {"number": number, "result": result, "audit": audit, "exhibits": exhibits}
        self.write(target, "clip.html", lost=lost, **values)


def _audit(store: RunStore, stored: Stored) -> Audit | None:
    audit = store.audits.of(stored.key)
    return audit and as_shown(audit)


def _by_segment(
    records: Iterable[Finding | ClaimScore],
) -> dict[float | None, list[Finding | ClaimScore]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.start].append(record)
    return grouped


def _model_name(name: str) -> str:
    """A folder's path says nothing to a colleague, and may say too much."""
    return PurePath(name).name if PurePath(name).is_absolute() else name
