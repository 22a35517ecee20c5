"""Drawing a result on a terminal. Stored text is never markup, and its control characters never get through."""

import re
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dshmem_core.base.replies import reply
from dshmem_core.cli.tables import TABLES
from hookspecs.tools import Result

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_NARROW, _WIDE = 70, 120
_MINOR = ("Project", "Id")
_WHOLE = ("Since", "Id")
_STYLES = {
    r"^(?:Warning|Conflict|Skipped|Refused|Unconfirmed|Failed to load)\b.*": "yellow",
    r"^(?:Error:.*|PROBLEM)": "bold red",
    r"^(?:ok|Created|Changed|Retired|Promoted|Added|Organized|Synced|Imported)\b": "green",
    r"^#+ .*": "bold",
    r"\[(?:mem|cand)-.*?\]|(?<=^- )\[\S+#\d+ .*?\]|^</?dshmem>$": "dim",
}


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def _cell(lines: list[str], style: str) -> Text:
    first, *details = [printable(line) for line in lines if line] or [""]
    return Text.assemble((first, style), *((f"\n{line}", "dim") for line in details))


def _grid(rows: list[dict[str, list[str]]], width: int) -> Table:
    """Where room is short, the minor columns go under the first. A column that is all blank is left out."""
    first, *rest = (title for title in rows[0] if any(any(row[title]) for row in rows))
    tucked = [title for title in rest if title in _MINOR and width < _WIDE]
    rest = [title for title in rest if title not in tucked]
    cells = [
        [
            _cell([line for title in (first, *tucked) for line in row[title]], "bold"),
            *(_cell(row[title], "dim" * (title in _MINOR)) for title in rest),
        ]
        for row in rows
    ]
    grid = Table(
        *(Column(title, overflow="fold", no_wrap=title in _WHOLE) for title in (first, *rest)),
        box=box.HORIZONTALS,
        header_style="bold cyan",
        border_style="dim",
        show_edge=False,
        show_lines=any("\n" in cell for row in cells for cell in row),
        pad_edge=False,
    )
    for row in cells:
        grid.add_row(*row)
    return grid


def draw(result: Result, table: str, arguments: Mapping[str, Any]) -> None:
    """Print a result in colour; as the table of that name, if there is one and the terminal has room for it."""
    console, words = Console(highlight=False), result.text
    if table in TABLES and console.width >= _NARROW:
        rows, notes = TABLES[table](result, arguments)
        if rows:
            console.print(_grid(rows, console.width), "")
        words = reply(notes, {}, result.data.get("warnings", ())).text
    text = Text(printable(words))
    for pattern, style in _STYLES.items():
        text.highlight_regex(f"(?m){pattern}", style)
    if words:
        console.print(text, soft_wrap=True)  # the terminal's own wrapping keeps paths and addresses whole when copied
