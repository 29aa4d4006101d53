"""An evaluation as plain text."""

from collections.abc import Sequence

from cueboard.core.messages import few, harmless
from cueboard.scoring.evaluation import Evaluation

_TITLES = {
    "accuracy": "accuracy",
    "weighted_f1": "weighted F1",
    "unweighted_recall": "unweighted recall",
    "mean_confidence": "mean confidence",
    "ece": "calibration error",
    **{
        f"level{level}_{part}": f"wheel level {level} {title}"
        for level in (1, 2)
        for part, title in (("f", "F"), ("p", "precision"), ("r", "recall"))
    },
}
_MATCHING = {
    "exact": "The label set is closed: a first label is right if it equals a gold label.",
    "lexicon": "Synonyms are matched by cueboard's own small lexicon; --wheels gives the "
    "official Emotion-Wheel metric.",
    "wheels": "Synonyms are matched by their level-1 group on the wheels.",
}
_MOST_CLASSES = 12
_FEW_SPEAKERS = 10


def scores_text(result: Evaluation) -> str:
    header = ["", "score", "interval", "best constant answer"]
    header += ["other", "difference", "interval"] * bool(result.against)
    table = aligned([header, *score_rows(result)], left={0, 3})
    return "\n\n".join([how_scored(result), table, _confusion(result.confusion)])


def how_scored(result: Evaluation) -> str:
    drawn = f"{result.speakers} speakers" if result.speakers else "clips"
    rough = ", too few to trust them" if 0 < result.speakers < _FEW_SPEAKERS else ""
    head = f"{result.n} clips, in percent. The 95% intervals resample {drawn}{rough}."
    return f"{head}\n{_MATCHING[result.matching]}"


def score_rows(result: Evaluation) -> list[list[str]]:
    return [_score_row(result, name) for name in _TITLES if name in result.intervals]


def commonest_classes(table: dict[str, dict[str, int]]) -> list[str]:
    return sorted(sorted(table, key=lambda truth: -sum(table[truth].values()))[:_MOST_CLASSES])


def cautions(result: Evaluation) -> list[str]:
    groups = {
        "have no prediction and count as wrong": result.missing,
        "failed or have no answer, and count as wrong": result.failed,
        "are not in the gold manifest and are not scored": result.unknown,
        "have no gold label and are not scored": result.unlabelled,
        "are in the run's index, so these scores may flatter it": result.in_index,
    }
    return [f"{len(names)} clips {why}: {few(names)}" for why, names in groups.items() if names]


def aligned(rows: Sequence[Sequence[str]], left: set[int]) -> str:
    rows = [list(map(harmless, row)) for row in rows]
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(len(rows[0]))]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[n]) if n in left else cell.rjust(widths[n])
            for n, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def _score_row(result: Evaluation, name: str) -> list[str]:
    constant = result.constant.get(name)
    row = [
        _TITLES[name],
        f"{100 * result.score(name):.1f}",
        span(result.intervals[name]),
        f"{100 * constant.score:.1f} ({', '.join(constant.labels)})" if constant else "",
    ]
    if other := (result.against or {}).get(name):
        row += [f"{100 * other.other:.1f}", f"{100 * other.difference:+.1f}", span(other.interval)]
    return row


def span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def _confusion(table: dict[str, dict[str, int]]) -> str:
    """The commonest classes; the rest are in the JSON."""
    shown = commonest_classes(table)
    rows = [["gold \\ answer", *(label[:9] for label in shown), "other"]]
    for truth in shown:
        counts = [table[truth].get(said, 0) for said in shown]
        rows.append([truth[:24], *map(str, [*counts, sum(table[truth].values()) - sum(counts)])])
    rarer = len(table) - len(shown)
    return aligned(rows, left={0}) + f"\n{rarer} rarer classes are in --json." * bool(rarer)
