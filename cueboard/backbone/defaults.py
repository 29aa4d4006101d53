"""The models used when the user names none, by free accelerator memory."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    needs_gb: float
    backbone: str
    transcriber: str
    entailment: str = "cross-encoder/nli-deberta-v3-small"
    writer: str | None = None
    """For rules, appraisals and replies; None where the backbone is able enough."""


# Each needs room for its weights at 16 bits, the transcriber, the encoders and a batch.
# Qwen2.5-VL-3B would suit the middle, but its licence allows research only.
_TIERS = (
    Defaults(
        23.0,
        "Qwen/Qwen2.5-VL-7B-Instruct",
        "openai/whisper-large-v3-turbo",
        "cross-encoder/nli-deberta-v3-large",
    ),
    Defaults(9.0, "HuggingFaceTB/SmolVLM2-2.2B-Instruct", "openai/whisper-base"),
    Defaults(
        0.0,
        "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
        "openai/whisper-base",
        writer="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    ),
)


def defaults_for(free_gb: float) -> Defaults:
    return next(tier for tier in _TIERS if max(free_gb, 0.0) >= tier.needs_gb)
