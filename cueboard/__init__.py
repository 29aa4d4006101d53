"""Emotion recognition from video, voice and words, with every claim cited."""

from cueboard.api import (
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
from cueboard.errors import CueboardError, SetupError
from cueboard.index.build import IndexReport
from cueboard.index.entry import Precedent
from cueboard.pipeline.board import Claim, FrameCitation, QuoteCitation, SpanCitation
from cueboard.pipeline.prediction import Failure, Prediction, Speaker
from cueboard.repair.ledger import Ledger
from cueboard.report.card import card
from cueboard.runs.calibration import Calibration
from cueboard.scoring.evaluation import Evaluation
from cueboard.settings import Options
from cueboard.verify.blame import Blame
from cueboard.verify.findings import Audit, Finding

__all__ = [
    "Audit",
    "Blame",
    "Calibration",
    "Claim",
    "CueboardError",
    "Evaluation",
    "Failure",
    "Finding",
    "FrameCitation",
    "IndexReport",
    "Ledger",
    "Options",
    "Precedent",
    "Prediction",
    "QuoteCitation",
    "Run",
    "SetupError",
    "SpanCitation",
    "Speaker",
    "build_index",
    "calibrate",
    "card",
    "evaluate",
    "open_repair",
    "open_run",
    "repair",
    "run",
    "run_async",
    "undo",
    "verify",
    "write_report",
    "write_submission",
]
