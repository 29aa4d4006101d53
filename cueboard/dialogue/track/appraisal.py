"""The four appraisals in cascade, and their peer review."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from cueboard.backbone.asker import Asker
from cueboard.core.concurrency import together
from cueboard.core.turns import same_speaker
from cueboard.dialogue.track.emotions import in_words
from cueboard.dialogue.track.records import Appraisals, Judgement, Trigger
from cueboard.dialogue.track.scene import Scene, who
from cueboard.dialogue.track.theory import GROUPS, THEORY
from cueboard.scoring.probabilities import Probabilities, likeliest

Judged = Mapping[str, Judgement]  # by check, in the cascade's order

_CLEAR = 0.7


async def appraise(trigger: Trigger, scene: Scene, asker: Asker, skip: Collection[str]) -> Judged:
    """Each appraiser is told what those before it found."""
    judged: dict[str, Judgement] = {}
    for group in (one for one in GROUPS if one not in skip):
        due = [
            name
            for name, check in THEORY.checks.items()
            if check.appraisal == group
            and not (check.of_others and same_speaker(trigger.speaker, scene.speaker))
        ]
        notes, billed = notes_on(trigger, scene, judged), asker.billing(group)
        found = await together(judge(name, scene, billed, notes) for name in due)
        judged |= {name: one for name, one in zip(due, found, strict=True) if one}
    return judged


async def peer_review(judged: Judged, trigger: Trigger, scene: Scene, asker: Asker) -> Judged:
    """An earlier check that a later finding sits ill with is made again, in view of it."""
    challenges = dict(tensions(judged))
    again = await reappraise(judged, list(challenges), trigger, scene, asker)
    return {
        name: one.model_copy(update={"challenged_by": challenges.get(name)})
        for name, one in again.items()
    }


async def reappraise(
    judged: Judged,
    checks: Sequence[str],
    trigger: Trigger,
    scene: Scene,
    asker: Asker,
    objection: str | None = None,
) -> Judged:
    """With all the other findings in view, and none of their own."""
    others = {name: one for name, one in judged.items() if name not in checks}
    notes = [*notes_on(trigger, scene, others), *filter(None, [objection])]
    found = await together(judge(name, scene, asker, notes) for name in checks)
    again = {
        name: one.model_copy(update={"challenged_by": judged[name].challenged_by})
        for name, one in zip(checks, found, strict=True)
        if one
    }
    return {**judged, **again}


async def judge(
    name: str, scene: Scene, asker: Asker, notes: Sequence[str] = (), quote: str | None = None
) -> Judgement | None:
    check = THEORY.checks[name]
    probabilities = await scene.probabilities(
        asker,
        "appraisal",
        list(check.findings),
        question=check.question,
        start=check.start,
        notes=notes,
        quote=quote,
    )
    return (
        Judgement(odds=probabilities, finding=_finding(probabilities, check.findings))
        if probabilities
        else None
    )


def tensions(judged: Judged) -> Iterator[tuple[str, str]]:
    """Pairs of an earlier check and a later one."""
    for later, earlier in THEORY.tensions.items():
        yield from (
            (one, later) for one in earlier if _holds(judged, one) and _holds(judged, later)
        )


def notes_on(trigger: Trigger, scene: Scene, judged: Judged) -> list[str]:
    """A small model is swayed by "there is no danger" towards danger, so it hears what is so."""
    feeling = in_words(scene.state)
    notes = [feeling and f"{who(scene.speaker)} was {feeling}.", trigger.event, trigger.meaning]
    notes += [one.finding for name, one in judged.items() if _holds(judged, name)]
    return [note for note in notes if note]


def grouped(judged: Judged) -> Appraisals:
    groups = {THEORY.checks[name].appraisal for name in judged}
    return {
        group: {name: one for name, one in judged.items() if THEORY.checks[name].appraisal == group}
        for group in GROUPS
        if group in groups
    }


def first_share(judgement: Judgement) -> float:
    """Of the answer that its check `points_to` emotions by."""
    return next(iter(judgement.odds.values()))


def _holds(judged: Judged, name: str) -> bool:
    return name in judged and first_share(judged[name]) >= _CLEAR


def _finding(probabilities: Probabilities, findings: Mapping[str, str]) -> str | None:
    return findings[answer] if probabilities[answer := likeliest(probabilities)] >= _CLEAR else None
