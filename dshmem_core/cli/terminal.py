"""Tables, colour and progress bars, for a terminal only."""

import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dshmem_core.text import one_line
from hookspecs.records import Result

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_STYLES = {
    r"^(?:Warning|Conflict|Skipped|Refused|Failed to load)\b.*": "yellow",
    r"^(?:Error:.*|PROBLEM)": "bold red",
    r"^(?:ok|Created|Changed|Retired|Promoted|Added|Organized|Synced|Imported)\b": "green",
    r"^#+ .*": "bold",
    r"\[(?:mem|cand)-.*?\]|^</?dshmem>$": "dim",
}


def _recall(data: dict[str, Any]) -> Iterator[dict[str, str]]:
    for hit in data["hits"]:
        history = hit["history"]
        now = next(entry for entry in reversed(history) if entry["value"] == hit["value"])
        others = [
            f"{entry.get('date', 'undated')}: {one_line(entry['value'], 100)}"
            for entry in history[-5:]
            if entry is not now
        ]
        value = "(retired) " * hit["retired"] + one_line(hit["value"], 2000)
        why = [f"({one_line(now['note'], 300)})"] if "note" in now else []
        yield {
            "Fact": one_line(hit["fact"]) + "".join(f" #{one_line(tag)}" for tag in hit["tags"]),
            "Value": "\n".join([value, *why, *others]),
            "Since": now.get("date", ""),
            "Project": hit["project"] or "",
            "Id": hit["id"],
        }


def _rows(table: str, data: dict[str, Any]) -> list[dict[str, str]]:
    if table == "recall":
        return list(_recall(data))
    if table == "candidates":
        return [
            {
                "Candidate": "\n".join(one_line(one[key]) for key in ("fact", "value") if one[key]),
                "Seen": str(one["count"]),
                "Quote": "\n".join(one_line(one[key]) for key in ("quote", "ref") if one[key]),
                "Id": one["id"],
            }
            for one in data["candidates"]
        ]
    if table == "plugins":
        return [
            {"Hook": one["hook"], "Offer": one["name"], "Chosen": "yes" * one["chosen"], "Package": one["package"]}
            for one in data["offers"]
        ]
    return []


def draw(result: Result, table: str) -> None:
    """Print a result. Stored text is never markup, and its control characters never reach the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def text(content: str, styles: dict[str, str]) -> Text:
        shown = Text(_CONTROL.sub("\ufffd", content))
        for pattern, style in styles.items():
            shown.highlight_regex(f"(?m){pattern}", style)
        return shown

    console, lines = Console(highlight=False), result.text.splitlines()
    if rows := _rows(table, result.data):
        titles = [title for title in rows[0] if any(row[title] for row in rows)]
        columns = (Column(title, overflow="fold", no_wrap=title in ("Id", "Since")) for title in titles)
        grid = Table(*columns, box=box.SIMPLE_HEAD, header_style="bold cyan", show_edge=False, pad_edge=False)
        for row in rows:
            grid.add_row(
                *(text(row[title], {r"\n.*": "dim", r"^(?:mem|cand)-.*": "dim", r" #\S+": "cyan"}) for title in titles)
            )
        console.print(grid)
        # The table stands for the entries, which come first; candidates after a recall's keep their lines.
        rest = lines.index("Unconfirmed candidates:") if "Unconfirmed candidates:" in lines else len(lines)
        notes = [line.removesuffix(":") for line in lines[:rest] if not line.startswith(("- ", "  ", "dshmem_"))]
        lines = notes + lines[rest:]
    if lines:
        console.print(text("\n".join(lines), _STYLES), soft_wrap=True)


class ProgressBar:
    """A `progress` callback. The bar shows only if the work takes a noticeable time."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._quiet_until = time.monotonic() + 0.2

    def __call__(self, label: str, done: int, total: int) -> None:
        if self._bar is None and done < total and (not done or time.monotonic() > self._quiet_until):
            import atexit

            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(label)
            self._bar.start()
            atexit.register(self._bar.stop)  # gives the cursor back after an error or Ctrl-C
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=label, completed=done, total=total)
            if done >= total:
                self._bar.stop()
                self._bar = None
