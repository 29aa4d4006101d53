"""A strong model's wording of what was observed, and the critic that passes each sentence."""

from collections.abc import Sequence

from cueboard.backbone.protocol import Prose
from cueboard.core.concurrency import together
from cueboard.core.quotations import QUOTATION, bare, is_from
from cueboard.core.roles import CRITIC
from cueboard.core.sentences import split_sentences
from cueboard.pipeline.description import Description
from cueboard.pipeline.prediction import Answer, Review, Sentence
from cueboard.scoring.lexicon import as_adjective, emotions_asserted
from cueboard.sources.board import Claim
from cueboard.sources.context import Context
from cueboard.sources.integrator import INTEGRATOR, notes
from cueboard.sources.registry import matched_by
from cueboard.sources.wording import WORDING

_SURE_ENOUGH = 0.8


async def reworded(
    told: Description, answer: Answer, context: Context
) -> tuple[Description, Review]:
    """Code's sentences stand unless all of a draft, or of its one revision, passes."""
    cited = {key for sentence in told.observed for key in sentence.cites}
    claims = [claim for claim in answer.board if claim.id in cited]
    roles = [INTEGRATOR.role, *[CRITIC] * context.settings.critic]
    wanted = any(claim.measured for claim in claims)  # a quotation needs no other words
    if not (wanted and all(await together(map(context.asker.is_strong, roles)))):
        return told, Review(verdict="unchecked")
    draft = await _draft(claims, answer, context)
    if not context.settings.critic:
        return told._replace(observed=draft or told.observed), Review(verdict="unchecked")
    if not (objection := await _objection(draft, claims, context)):
        return told._replace(observed=draft), Review(verdict="passed")
    first_draft = " ".join(sentence.text for sentence in draft) or None
    revision = await _draft(claims, answer, context, objection)
    if not await _objection(revision, claims, context):
        told = told._replace(observed=revision)
    return told, Review(verdict="revised", objection=objection, first_draft=first_draft)


async def _draft(
    claims: Sequence[Claim], answer: Answer, context: Context, objection: str | None = None
) -> list[Sentence]:
    prompt = context.asker.prompts.render(
        "full/revision" if objection else "full/description",
        **_notes(claims, context),
        alike_voices=any(one.agrees and matched_by(one) == "sound" for one in answer.precedents),
        label=as_adjective(answer.labels[0]),
        shades=list(answer.labels[1:]),
        lead=claims[0].agent,
        sure=not answer.weak_evidence,
        objection=objection,
    )
    text = await context.asker.prose(INTEGRATOR.role, prompt, Prose(3, 160))
    return [Sentence(text=one, cites=_about(one, claims)) for one in split_sentences(text or "")]


def _about(sentence: str, claims: Sequence[Claim]) -> tuple[str, ...]:
    named = [one for one in claims if WORDING[one.about].mentions.search(sentence.casefold())]
    return tuple(one.id for one in named or claims)


def _notes(claims: Sequence[Claim], context: Context) -> dict[str, object]:
    quoted = any(claim.about == "words" for claim in claims)
    return notes(claims, context.signals.transcript * quoted)


async def _objection(
    draft: Sequence[Sentence], claims: Sequence[Claim], context: Context
) -> str | None:
    """As an instruction to the writer."""
    if not draft:
        return "The answer was not made of whole sentences."
    text = " ".join(sentence.text for sentence in draft)
    if invented := invented_quotations(text, context.signals.transcript, claims, ()):
        return f"Nobody said {invented[0]}. Quote only the given words."
    # It would give as a reason what may not have counted.
    if named := emotions_asserted(QUOTATION.sub("", text).casefold()):
        return f"Name no emotion, such as {named[0]}."
    follows = await together(
        _follows(one.text, [claim for claim in claims if claim.id in one.cites], context)
        for one in draft
    )
    return None if all(follows) else "Keep to what the notes say."


async def _follows(sentence: str, claims: Sequence[Claim], context: Context) -> bool:
    prompts = context.asker.prompts
    # For bias: two sets of notes, each with its own description and with the other's.
    pair = prompts.references[:2]
    references = [
        prompts.render(
            "full/critic",
            face=[one.face],
            voice=[one.voice],
            words=one.words,
            draft=f"Here {told.face}, and {told.voice}.",
        )
        for one in pair
        for told in pair
    ]
    asked = prompts.render("full/critic", **_notes(claims, context), draft=sentence)
    found = await context.asker.probabilities(CRITIC, asked, ("yes", "no"), references)
    return found is not None and found["yes"] > _SURE_ENOUGH


def invented_quotations(
    text: str, transcript: str, claims: Sequence[Claim], labels: Sequence[str]
) -> list[str]:
    """A description may also put a label, or a cue of the face or voice, in quotation marks."""
    cues = [bare(note) for note in (*labels, *(c.cue for c in claims if c.about != "words"))]
    return [
        quotation
        for quotation in QUOTATION.findall(text)
        if not is_from(quotation, transcript) and not any(bare(quotation) in note for note in cues)
    ]
