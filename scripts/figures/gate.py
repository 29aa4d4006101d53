"""How often each gate keeps a patch, and what it gains, on simulated development sets."""

import asyncio
from itertools import product

from cueboard.repair.gate import Kind
from tests.harness.simulated_gate import (
    fates,
    net_gain,
)


async def main() -> None:
    gates: dict[str, tuple[Kind, bool]] = {
        "paper": ("paper", False),
        "paired": ("paired", True),
        "paired, hits only": ("paired", False),
    }
    print(
        "| true effect | tried | doubt |", " | ".join(f"{name}: gain, kept" for name in gates), "|"
    )
    cases = [
        (0, 1, 1),
        (0, 5, 1),
        (0, 1, 0.5),
        (0.01, 1, 1),
        (0.08, 1, 1),
        (0.08, 5, 1),
        (0.08, 1, 2),
    ]
    for effect, tried, doubt in cases:
        shares = [
            await fates(kind, effect, tried, probabilities=p, doubt=doubt)
            for kind, p in gates.values()
        ]
        cells = (f"{one['gain']:.1%}, {one['kept']:.1%}" for one in shares)
        print(f"| {100 * effect:.0f} | {tried} | {doubt} |", " | ".join(cells), "|")
    print("\n| dev clips | flips |", " | ".join(gates), "|")
    for clips, flips in product((60, 240), (0.05, 0.1, 0.2)):
        gains = [await net_gain(kind, clips, flips, probabilities=p) for kind, p in gates.values()]
        print(f"| {clips} | {flips:.0%} |", " | ".join(f"{100 * one:.1f}" for one in gains), "|")


if __name__ == "__main__":
    asyncio.run(main())
