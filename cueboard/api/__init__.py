"""The names that `import cueboard` offers."""

from cueboard.api.conversations import Character, Chat, Track, open_track, reply, track
from cueboard.api.runs import (
    Run,
    build_index,
    calibrate,
    evaluate,
    open_repair,
    open_run,
    repair,
    run,
    run_async,
    undo,
    verify,
    write_report,
    write_submission,
)
from cueboard.core.errors import CueboardError, SetupError
from cueboard.dialogue.reply.records import Reply
from cueboard.dialogue.track.persona import Persona
from cueboard.dialogue.track.records import TurnState
from cueboard.index.entry import Precedent
from cueboard.pipeline.config import Options
from cueboard.pipeline.prediction import Failure, Prediction, Sentence, Speaker
from cueboard.pipeline.recognizer import Recognizer
from cueboard.repair.ledger import Ledger
from cueboard.report.card import card
from cueboard.runs.calibration import Calibration
from cueboard.runs.indexing import IndexReport
from cueboard.scoring.evaluation import Evaluation
from cueboard.sources.board import Claim, FrameCitation, QuoteCitation, SpanCitation
from cueboard.sources.segment_view import SegmentView
from cueboard.verify.blame import Blame
from cueboard.verify.findings import Audit, Finding

__all__ = [
    "Audit",
    "Blame",
    "Calibration",
    "Character",
    "Chat",
    "Claim",
    "CueboardError",
    "Evaluation",
    "Failure",
    "Finding",
    "FrameCitation",
    "IndexReport",
    "Ledger",
    "Options",
    "Persona",
    "Precedent",
    "Prediction",
    "QuoteCitation",
    "Recognizer",
    "Reply",
    "Run",
    "SegmentView",
    "Sentence",
    "SetupError",
    "SpanCitation",
    "Speaker",
    "Track",
    "TurnState",
    "build_index",
    "calibrate",
    "card",
    "evaluate",
    "open_repair",
    "open_run",
    "open_track",
    "repair",
    "reply",
    "run",
    "run_async",
    "track",
    "undo",
    "verify",
    "write_report",
    "write_submission",
]
