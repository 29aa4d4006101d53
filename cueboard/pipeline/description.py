"""The integrator's description under `full`, written from the grounds for its decision."""

from typing import TYPE_CHECKING

from cueboard.backbone.protocol import Prose
from cueboard.pipeline.grounds import Grounds
from cueboard.scoring.lexicon import ADJECTIVES, as_adjective, family_of
from cueboard.sources.integrator import INTEGRATOR, notes
from cueboard.sources.registry import matched_by

if TYPE_CHECKING:
    from cueboard.backbone.asker import Asker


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
