"""The description, written from the grounds for the decision: by the integrator, or by code."""

import re
from typing import TYPE_CHECKING

from cueboard.backbone.protocol import Prose
from cueboard.core.labels import normalise
from cueboard.pipeline.grounds import Grounds
from cueboard.scoring.lexicon import ADJECTIVES, as_adjective, family_of
from cueboard.sources.integrator import INTEGRATOR, notes
from cueboard.sources.registry import AGENTS, matched_by
from cueboard.sources.wording import WORDING

if TYPE_CHECKING:
    from cueboard.backbone.asker import Asker


_QUOTED_CHARACTERS = 200


async def describe(grounds: Grounds, asker: "Asker", objection: str | None = None) -> str | None:
    first, *others = grounds.labels
    prompt = asker.prompts.render(
        "full/revision" if objection else "full/description",
        **notes(grounds.claims, grounds.precedents, grounds.transcript),
        alike_voices="sound" in map(matched_by, grounds.precedents),
        label=as_adjective(first),
        shades=[
            one
            for one in others
            if one in ADJECTIVES
            and one != as_adjective(first)
            and family_of(one) == family_of(first)
        ],
        lead=grounds.lead,
        sure=grounds.sure,
        objection=objection,
    )
    return await asker.prose(INTEGRATOR.role, prompt, Prose(2, 120))


def describe_plainly(grounds: Grounds) -> str:
    label = as_adjective(grounds.labels[0])
    who = (
        "The person" if {claim.about for claim in grounds.claims} == {"picture"} else "The speaker"
    )
    weakly = ", on weak evidence" * grounds.weak
    sentences = [f"{who} {'seems' if grounds.sure else 'may be'} {label}{weakly}."]
    cues = [one.cue for one in grounds.claims if one.agent not in AGENTS]
    for about in ("sound", "picture"):
        cues += [one.cue for one in grounds.claims if one.agent in AGENTS and one.about == about]
    sentences += [f"{cue[:1].upper()}{cue[1:]}." for cue in cues]
    if said := re.sub("[“”]", '"', grounds.transcript):  # its own must not close the quotation
        if len(said) > _QUOTED_CHARACTERS:
            sentences.append(f"The words begin “{said[:_QUOTED_CHARACTERS].rsplit(' ', 1)[0]}”.")
        else:
            sentences.append(f"The words are “{said}”")
    matches = dict.fromkeys(map(matched_by, grounds.precedents))
    if ways := [WORDING[about].alike for about in matches if about]:
        theirs = [one for precedent in grounds.precedents for one in precedent.labels]
        akin = [as_adjective(one) for one in theirs if family_of(one) == family_of(label)]
        given = f"{label} too" if normalise(label) in akin else akin[0]
        sentences.append(f"Precedents that {' or '.join(ways)} were labelled {given}.")
    return " ".join(sentences)
