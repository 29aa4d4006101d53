"""`full` beside its baselines. `speed.py` gives each a fresh process, with no warm cache.

The plain loop has a frozen copy of the prompts; its pictures, answer lengths and media code are
today's. Set-up is loading and one reading of the example. `llama-server` is compiled for the
processor, and keeps bfloat16 weights, as 8-bit ones were slower. Only the local backbone recalls a
question that it has answered, and 6 of the 24 clips share a line.
"""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FROZEN = Path(__file__).parent / "frozen_prompts"
ONE_CALL = "The person says: {}\nWhat emotion do they show? Give the reasons."


async def measure(system: str, manifest: Path, repeats: int, server: str | None) -> dict[str, Any]:
    """Setting up is loading, and reading the example once, which also measures the option bias."""
    began = time.perf_counter()
    import torch

    from cueboard.backbone import served
    from cueboard.backbone.defaults import defaults_for
    from cueboard.backbone.prompt_set import PromptSet
    from cueboard.backbone.protocol import Prompt
    from cueboard.core.clip import Clip
    from cueboard.core.concurrency import for_each
    from cueboard.core.cost import Meter
    from cueboard.core.progress import Progress
    from cueboard.core.settings import RunSettings
    from cueboard.formats.inputs import gather_clips
    from cueboard.index.store import STARTER, read_index
    from cueboard.media.container import probe
    from cueboard.media.frames import sample_frames
    from cueboard.pipeline.models import Models
    from cueboard.pipeline.setup import Setup
    from cueboard.runs.store import writing_run
    from cueboard.scoring.vocabulary import Vocabulary
    from tests.harness.plain_backbone import PlainBackbone

    clips, name, meter = gather_clips([manifest], None), defaults_for(0).backbone, Meter()
    dtype = torch.bfloat16 if system == "plain bfloat16" else torch.float32
    read: Callable[[Clip], Awaitable[None]]
    claims, at_once = [], 1
    # Where a server's scores are unclear, cueboard samples five answers. That is not equal work.
    scores = served._option_scores
    served._option_scores = lambda tokens, options: scores(tokens, options) or (0.0,) * len(options)
    async with AsyncExitStack() as cleanup:
        if system == "one call":
            model = PlainBackbone(name, dtype)

            async def read(clip: Clip) -> None:
                assert clip.path
                frames = tuple(one.pixels for one in sample_frames(probe(clip.path), 0, 30))
                model.one_call(Prompt(ONE_CALL.format(clip.text), pictures=frames), 48)
        else:
            plain = system.startswith("plain")
            settings = RunSettings(
                device="cpu",
                server=server,
                concurrency=1 if plain else 16,
                without=("picture",) if system == "text" else (),
            )
            loaded = settings.model_copy(update={"method": "quick"}) if plain else settings
            models = await Models.load(loaded, {}, cleanup, clips)
            if plain:
                roles = [role.name for role in Setup.read(settings).method.roles]
                backbones: Any = dict.fromkeys(roles, PlainBackbone(name, dtype))
                models = replace(models, settings=settings, backbones=backbones)
            prompts = PromptSet(FROZEN if plain else None)
            basis = Setup(settings, prompts, read_index(STARTER), None)
            pipeline = await models.recognizer(basis, Vocabulary())
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            store, at_once = cleanup.enter_context(writing_run(folder)), pipeline.at_once

            async def read(clip: Clip) -> None:
                journal = store.journal(clip.name, Progress("", 1, 0, show=False))
                store.save(clip.name, result := await pipeline.predict(clip, journal, None))
                assert result.status == "ok", result
                claims.append(len(result.board))
                for stage, cost in result.cost.items():
                    meter.add(stage, cost)

        await read(Clip("example", ROOT / "examples/synthetic.mp4", "What a day!"))
        setup, seconds = time.perf_counter() - began, []
        for _ in range(repeats):
            meter.stages.clear()
            claims.clear()
            began = time.perf_counter()
            await for_each(clips, read, at_once)
            seconds.append((time.perf_counter() - began) / len(clips))
    stages = {stage: cost.model_dump() for stage, cost in meter.stages.items()}
    return {"setup": setup, "seconds": seconds, "claims": sum(claims), "stages": stages}


if __name__ == "__main__":
    system, manifest, repeats, *server = sys.argv[1:]
    job = measure(system, Path(manifest), int(repeats), server[0] if server else None)
    print(json.dumps(asyncio.run(job)))
