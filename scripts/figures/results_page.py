"""Writes docs/results.md from the figures in `results.json` and the prose in `results.md.jinja`.

The figure and benchmark scripts call `record`, which does both. Run this after editing either file.
"""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from jinja2 import StrictUndefined, Template

HERE = Path(__file__).resolve().parent
FIGURES, TEMPLATE = HERE / "results.json", HERE / "results.md.jinja"
PAGE = HERE.parents[1] / "docs/results.md"

Cells = Sequence[object]
"""A row of a table. Its first cell names it."""


class Table(TypedDict):
    command: str
    method: str
    """With the models, and the hardware where it is not the page's."""
    caveat: NotRequired[str]
    """True of these very figures, so it goes when all of them are measured again."""
    columns: list[str]
    rows: dict[str, list[str]]


def record(name: str, rows: Iterable[Cells], *, keep: bool = True) -> None:
    """Prints each row as it comes and, if `keep`, stores it in place of the row of its name."""
    stale = set(_read()[name]["rows"])
    for row in rows:
        title, *cells = map(str, row)
        table = (tables := _read())[name]
        named = zip(table["columns"][1:], cells, strict=True)
        print(f"{title}:", ", ".join(f"{key} {cell}" for key, cell in named if cell), flush=True)
        if keep:
            table["rows"][title] = cells
            stale.discard(title)
            if not stale:
                table.pop("caveat", None)
            _write(tables)
    if keep:
        print(f"Recorded as {name!r}. Check that its method, hardware and prose still hold.")


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def page(tables: dict[str, Table]) -> str:
    template = Template(
        TEMPLATE.read_text("utf-8"), undefined=StrictUndefined, keep_trailing_newline=True
    )
    rows = {name: table["rows"] for name, table in tables.items()}
    return str(template.render(table=lambda name: _markdown(tables[name]), rows=rows))


def _markdown(table: Table) -> str:
    about = f"{table['method']} {table.get('caveat', '')}".strip()
    prose = textwrap.fill(about, 100, break_long_words=False, break_on_hyphens=False)
    rows = [table["columns"], *([title, *cells] for title, cells in table["rows"].items())]
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    rule = "|---|" + "---:|" * (len(table["columns"]) - 1)
    return "\n".join([prose, f"Command: `{table['command']}`.", "", header, rule, *body])


def _read() -> dict[str, Table]:
    tables: dict[str, Table] = json.loads(FIGURES.read_text("utf-8"))
    return tables


def _write(tables: dict[str, Table]) -> None:
    text = json.dumps(tables, indent=2, ensure_ascii=False)
    a_row_a_line = re.sub(
        r"(?s)\[\n.*?\n *\]", lambda row: json.dumps(json.loads(row[0]), ensure_ascii=False), text
    )
    FIGURES.write_text(a_row_a_line + "\n", "utf-8")
    PAGE.write_text(page(tables), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say if the page is out of date")
    if not parser.parse_args().check:
        _write(_read())
    elif PAGE.read_text("utf-8") != page(_read()):
        sys.exit("docs/results.md is out of date; run `python -m scripts.figures.results_page`")


if __name__ == "__main__":
    main()
