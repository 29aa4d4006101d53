"""A repair's record as plain text."""

from cueboard.core.messages import harmless
from cueboard.repair.gate import Ruling
from cueboard.repair.ledger import Candidate, Ledger, candidate_line
from cueboard.report.card import wrapped
from cueboard.report.scores import aligned, span

VERDICTS = {
    "gain": "kept: a gain beyond chance",
    "cleared": "kept: it removes its defect at no cost, and is not a gain",
    "promising": "kept with its round's other small patches; not shown to be a gain",
    "passed": "kept: the gate asks for no more",
    "unproven": "dropped: no evidence that it helps",
    "loss": "dropped: the score fell",
    "not tried": "nothing fit to try was made",
    "undone": "kept, and then undone",
}
_EXAMPLES = 2


def ledger_text(ledger: Ledger, width: int = 100) -> str:
    blocks = [_candidate(one, width) for one in ledger.candidates]
    blocks.append(aligned(round_rows(ledger), left={0, 5}))
    if tested := test_rows(ledger):
        blocks.append(aligned(tested, left={0}))
    return "\n\n".join([*blocks, wrapped(outcome(ledger), width)])


def outcome(ledger: Ledger) -> str:
    if not ledger.finished:
        return "This repair is unfinished; run the same command to go on."
    said = f"{len(ledger.kept)} of {len(ledger.candidates)} patches are in use."
    if not ledger.candidates:
        said = (
            f"No cluster that can be patched reached {ledger.cluster_size} failures in a round, "
            "so the prompts and the index are unchanged."
        )
    said += " The scores are from before the undoing." * any(c.undone for c in ledger.candidates)
    return said + f" {ledger.failed} clips got no answer and count as wrong." * bool(ledger.failed)


def ruling_text(ruling: Ruling) -> str:
    text = (
        f"{100 * ruling.before:.1f} to {100 * ruling.after:.1f} on {ruling.clips} dev clips "
        f"({ruling.z:+.1f} standard errors; smoothed, {ruling.smoothed_z:+.1f})"
    )
    text += "; no answer in {}, then {}".format(*ruling.failed) * any(ruling.failed)
    return (
        f"{text}; the defect in {ruling.defect[0]}, then {ruling.defect[1]}"
        if ruling.defect
        else text
    )


def round_rows(ledger: Ledger) -> list[list[str]]:
    measure = "dev score" if ledger.gate == "paired" else "dev F"
    rows = [["round", "train clips", "wrong", "largest cluster", measure, "findings in"]]
    if ledger.dev_start is not None:
        rows.append(["start", "", "", "", f"{100 * ledger.dev_start:.1f}", ""])
    for one in ledger.rounds:
        counts = map(str, (one.number, one.clips, one.wrong, one.largest_cluster))
        rows.append([*counts, f"{100 * one.dev:.1f}", f"runs/{one.run}"])
    return rows


def test_rows(ledger: Ledger) -> list[list[str]]:
    if ledger.test_start is None:
        return []
    name = "level1_f" if ledger.test_start.scores.wheel else "accuracy"
    title = "wheel F" if ledger.test_start.scores.wheel else "accuracy"
    rows = [[f"{ledger.test_start.scores.n} test clips", title, "interval", "change", "interval"]]
    systems = {
        "start": ledger.test_start,
        "repaired": ledger.test_end,
        "plain index build": ledger.test_plain_index,
    }
    for system, tested in systems.items():
        if tested and (scores := tested.scores).against:
            change = scores.against[name]
            row = [system, f"{100 * scores.score(name):.1f}", span(scores.intervals[name])]
            changes = [f"{100 * change.difference:+.1f}", span(change.interval)]
            rows.append(row + (["", ""] if system == "start" else changes))
    return rows


def _candidate(candidate: Candidate, width: int) -> str:
    notes = [
        f"Example: {example.name}: {example.detail}"
        for example in candidate.clusters[0].examples[:_EXAMPLES]
    ]
    notes += [f"Refused, as {why}: {text}".removesuffix(": ") for text, why in candidate.refused]
    scored = [f"Alone: {ruling_text(candidate.ruling)}"] if candidate.ruling else []
    scored += [f"Together: {ruling_text(candidate.together)}"] if candidate.together else []
    scored.append(VERDICTS[candidate.verdict].capitalize())
    return "\n".join(
        [
            wrapped(candidate_line(candidate), width),
            *(wrapped(note, width, "  ", "    ") for note in notes),
            *(f"  {harmless(line)}" for line in candidate.diff.splitlines()),
            *(wrapped(line, width, "  ", "    ") for line in scored),
        ]
    )
