"""How a stored format changes: by ordered steps, of which the first takes version 1 to 2.

A step that has been released is never edited, and holds its own copy of any value that it writes,
as it must give the same result whatever the defaults become.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cueboard.core.errors import SetupError

Document = dict[str, Any]
DocumentStep = Callable[[Document], Document]


@dataclass(frozen=True)
class Migrations[Step]:
    steps: Sequence[Step] = ()

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def since(self, found: int, file: object) -> Sequence[Step]:
        """The steps that a file of that version still lacks."""
        if found > self.version:
            raise SetupError(
                f"{file} has format {found}, and this cueboard reads up to {self.version}; "
                "upgrade cueboard"
            )
        return self.steps[found - 1 :]


def upgraded(text: str, migrations: Migrations[DocumentStep], file: object) -> Document:
    """A JSON object in today's format, by its `format`. Raises ValueError if it is damaged."""
    document = json.loads(text)
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is not int or found < 1:
        raise ValueError("it needs a `format`, which is a whole number from 1")
    for step in migrations.since(found, file):
        document = step(document)
    return {**document, "format": migrations.version}
