"""How often each gate keeps a patch, and what it gains, on simulated development sets."""

import asyncio
from itertools import product

from cueboard.repair.gate import Kind
from scripts.figures.results_page import percent, record
from tests.harness.simulated_gate import (
    fates,
    net_gain,
)

# The default gate, the same on hits only, and the paper's.
GATES: list[tuple[Kind, bool]] = [("paired", True), ("paired", False), ("paper", False)]
# A patch's true effect, the patches tried, and a factor on the margins of wrong answers.
CASES = {
    "0": (0, 1, 1),
    "0, among 5 patches": (0, 5, 1),
    "0, errors half as sure": (0, 1, 0.5),
    "1": (0.01, 1, 1),
    "8": (0.08, 1, 1),
    "8, among 5 patches": (0.08, 5, 1),
    "8, errors twice as sure": (0.08, 1, 2),
}


async def main() -> None:
    rows = []
    for title, (effect, tried, doubt) in CASES.items():
        shares = [await fates(k, effect, tried, probabilities=p, doubt=doubt) for k, p in GATES]
        kept = (f"{100 * one['kept']:.0f}" for one in shares)
        rows.append([title, percent(shares[0]["gain"]), *kept])
    record("gate", rows)
    rows = []
    for clips, flips in product((60, 240), (0.05, 0.1, 0.2)):
        gains = [await net_gain(kind, clips, flips, probabilities=p) for kind, p in GATES]
        rows.append([f"{clips}, {flips:.0%}", *map(percent, gains)])
    record("gate's net gain", rows)


if __name__ == "__main__":
    asyncio.run(main())
