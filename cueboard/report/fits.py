"""What `index build` and `calibrate` learnt, as plain text."""

from cueboard.index.summary import IndexSummary
from cueboard.report.scores import aligned
from cueboard.runs.calibration import Calibration
from cueboard.sources.voice_precedent import SPEAKER_VOICE

_TITLES = {SPEAKER_VOICE.space: "voice, --speaker-baseline"}


def index_text(summary: IndexSummary) -> str:
    rows = [["channel", "entries", "accuracy", "constant", "weight"]]
    for name, own in summary.channels.items():
        scores = ["for `paper` only"]
        if own.accuracy is not None and own.constant is not None:
            scores = [_percent(own.accuracy), _percent(own.constant), f"{own.weight:.2f}"]
        rows.append([_TITLES.get(name, name), str(own.entries), *scores])
    if summary.accuracy is None:
        return aligned(rows, left={0})
    rows.append(["together", str(summary.entries), _percent(summary.accuracy)])
    how = f"with {summary.speakers} speakers kept apart"
    if not summary.speakers:
        how = "by clip; a `speaker` column would keep speakers apart"
    notes = [f"In percent, cross-validated {how}."]
    if summary.rarity_boost:
        notes.append("Under --labels, rarer labels are favoured, as that raises weighted F1 here.")
    if summary.context:
        notes.append(f"Earlier turns vote too, as fitted on {summary.context.turns} turns.")
    notes += [f"{channel}: {used.name}" for channel, used in summary.encoders.items()]
    return "\n".join([aligned(rows, left={0}), "", *notes])


def calibration_text(result: Calibration) -> str:
    before, after = result.before, result.after
    rows = [
        ["", "before", "after"],
        ["accuracy", _percent(before.accuracy), _percent(after.accuracy)],
        ["calibration error", _percent(before.ece), _percent(after.ece)],
        *(
            [f"weight of {source}", f"{weight:.2f}", f"{after.weights[source]:.2f}"]
            for source, weight in before.weights.items()
        ),
    ]
    notes = [f"In percent, on {result.n} clips; the scores after are cross-validated."]
    if result.unmeasured:
        notes.append(f"Too few votes to measure: {', '.join(result.unmeasured)}.")
    return f"{aligned(rows, left={0})}\n\n{' '.join(notes)}"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
