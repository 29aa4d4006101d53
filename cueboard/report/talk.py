"""Tracked dialogues, debates and replies as plain text."""

from collections.abc import Iterator, Mapping

from cueboard.dialogue.reply.records import CitedPassage, Debate, Reply
from cueboard.dialogue.track.store import Tracked, TrackSummary
from cueboard.report.card import wrapped


def change_text(change: Mapping[str, float]) -> str:
    moved = sorted((one for one in change if change[one]), key=lambda one: -change[one])
    return ", ".join(f"{emotion} {change[emotion]:+g}" for emotion in moved) or "no change"


def dialogue_text(tracked: Tracked, width: int) -> str:
    lines = [wrapped(f"Dialogue {tracked.name}", width)]
    for step in tracked.steps:
        turn, state = step.turn, step.state
        said = f"{turn.turn} {turn.speaker or '(speaker missing)'}: {turn.text}"
        lines.append(wrapped(said, width, indent="    "))
        if state:
            cause = f', on turn {state.trigger.turn}: "{state.trigger.quote}"'
            cause *= max(state.change.values()) > 0
            lines.append(
                wrapped(f"{state.speaker}: {change_text(state.change)}{cause}", width, "    > ")
            )
        if state and state.reply:
            lines.append(wrapped(f"{state.speaker}: {state.reply}", width, "    "))
    return "\n".join([*lines, *([wrapped(tracked.error, width)] if tracked.error else [])])


def summary_text(summary: TrackSummary) -> str:
    calls = sum(cost.calls for stage, cost in summary.cost.items() if stage != "bias")
    return (
        f"{summary.states} states in {summary.dialogues} dialogue{'s' * (summary.dialogues != 1)}, "
        f"at {summary.seconds_a_turn:.1f} s and {calls / max(summary.states, 1):.0f} calls a turn."
    )


def latest_step(debate: Debate, width: int) -> Iterator[str]:
    """Its last round, or its vote once that is over."""
    if not debate.winners:
        yield f"Round {len(debate.rounds) - 1}"
        for name, answer in debate.rounds[-1].items():
            yield wrapped(answer, width, f"  {name:<9}")
        return
    yield "Votes"
    for vote in debate.votes:
        yield wrapped(vote.reason or f"votes for {vote.choice}", width, f"  {vote.voter:<9}")
    yield f"{'A tie of' if debate.winners[1:] else 'The winner is'} {' and '.join(debate.winners)}."


def reply_text(reply: Reply, width: int, *, asides: bool) -> str:
    told = {"Reasoning  ": reply.reasoning, "Thoughts   ": reply.thoughts} if asides else {}
    blocks = [
        [wrapped(text, width, lead) for lead, text in told.items() if text],
        [wrapped(line, width) for line in reply.answer.split("\n")],
        [wrapped(f"{_place(one)}: “{one.quote}”", width, "Source  ") for one in reply.sources],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _place(source: CitedPassage) -> str:
    return f"{source.file}, page {source.page}" if source.page else source.file
