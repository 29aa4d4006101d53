"""Emotion recognition from video, voice and words, with every claim cited."""

from cueboard.api import (
    Run,
    build_index,
    calibrate,
    evaluate,
    open_run,
    run,
    run_async,
    write_submission,
)
from cueboard.errors import CueboardError, SetupError
from cueboard.index.build import IndexReport
from cueboard.index.entry import Precedent
from cueboard.pipeline.board import Claim, FrameCitation, QuoteCitation, SpanCitation
from cueboard.pipeline.prediction import Failure, Prediction
from cueboard.report.card import card
from cueboard.runs.calibration import Calibration
from cueboard.scoring.evaluation import Evaluation
from cueboard.settings import Options

__all__ = [
    "Calibration",
    "Claim",
    "CueboardError",
    "Evaluation",
    "Failure",
    "FrameCitation",
    "IndexReport",
    "Options",
    "Precedent",
    "Prediction",
    "QuoteCitation",
    "Run",
    "SetupError",
    "SpanCitation",
    "build_index",
    "calibrate",
    "card",
    "evaluate",
    "open_run",
    "run",
    "run_async",
    "write_submission",
]
