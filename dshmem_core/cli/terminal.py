"""Drawing a result on a terminal. Stored text is never markup, and its control characters never get through."""

from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dshmem_core.base.printable import printable
from dshmem_core.base.replies import reply
from dshmem_core.cli.tables import TABLES, Row
from hookspecs.tools import Result

_MIN_TABLE_WIDTH = 70  # columns; a narrower terminal gets the text
_WIDE = 120  # columns; a narrower table has the minor columns under the first
_MINOR_COLUMNS = ("Project", "Id")
_UNWRAPPED_COLUMNS = ("Since", "Id")


class Highlight(NamedTuple):
    """A part of a line that gets a style."""

    name: str
    pattern: str
    style: str
    example: str


HIGHLIGHTS = (
    Highlight(
        "warning", r"^(?:Warning|Conflict|Skipped|Refused|Unconfirmed|Failed to load)\b.*", "yellow", "Warning: x"
    ),
    Highlight("error", r"^(?:Error:.*|PROBLEM)", "bold red", "PROBLEM facts.yaml, line 3"),
    Highlight(
        "done", r"^(?:ok|Created|Changed|Retired|Promoted|Added|Organized|Synced|Imported)\b", "green", "Synced."
    ),
    Highlight("heading", r"^#+ .*", "bold", "# Facts"),
    Highlight("id", r"\[(?:mem|cand)-.*?\]", "dim", "editor: helix [mem-1 2026-03-02]"),
    Highlight("ref", r"(?<=^- )\[\S+#\d+ .*?\]", "dim", "- [host:7f3a#12 user] hello"),
    Highlight("block", r"^</?dshmem>$", "dim", "<dshmem>"),
)


def draw(result: Result, table: str) -> None:
    """Print a result in colour; as the table of that name, if there is one and the terminal has room for it."""
    console = Console(highlight=False)
    words = result.text
    if table in TABLES and console.width >= _MIN_TABLE_WIDTH:
        rows, notes = TABLES[table](result.data)
        if rows:
            console.print(_grid(rows, console.width), "")
        words = reply(notes, {}, result.data.get("warnings", ())).text
    if words:
        text = Text(printable(words))
        for highlight in HIGHLIGHTS:
            text.highlight_regex(f"(?m){highlight.pattern}", highlight.style)
        console.print(text, soft_wrap=True)  # the terminal's own wrapping keeps paths and addresses whole when copied


def _grid(rows: list[Row], width: int) -> Table:
    first, *others = _filled_columns(rows)
    tucked = []  # under the first column
    if width < _WIDE:
        tucked = [title for title in others if title in _MINOR_COLUMNS]
    others = [title for title in others if title not in tucked]
    cells = [_row_cells(row, [first, *tucked], others) for row in rows]

    grid = Table(
        *(Column(title, overflow="fold", no_wrap=title in _UNWRAPPED_COLUMNS) for title in (first, *others)),
        box=box.HORIZONTALS,
        header_style="bold cyan",
        border_style="dim",
        show_edge=False,
        show_lines=any("\n" in cell for row_cells in cells for cell in row_cells),
        pad_edge=False,
    )
    for row_cells in cells:
        grid.add_row(*row_cells)
    return grid


def _filled_columns(rows: list[Row]) -> list[str]:
    """The titles of the columns that are not blank in every row."""
    return [title for title in rows[0] if any(any(row[title]) for row in rows)]


def _row_cells(row: Row, in_first_cell: list[str], others: list[str]) -> list[Text]:
    first_lines = [line for title in in_first_cell for line in row[title]]
    cells = [_cell(first_lines, "bold")]
    for title in others:
        style = "dim" if title in _MINOR_COLUMNS else ""
        cells.append(_cell(row[title], style))
    return cells


def _cell(lines: list[str], style: str) -> Text:
    """The first line in `style`, and the details under it dimmed."""
    cell = Text()
    for line in filter(None, lines):
        if cell:
            cell.append(f"\n{printable(line)}", "dim")
        else:
            cell.append(printable(line), style)
    return cell
