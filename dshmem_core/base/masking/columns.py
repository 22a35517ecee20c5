"""Finding the secrets in a table's column, when a label is that column's heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.base.masking.labels import Label, names_a_topic
from dshmem_core.base.masking.records import Proof, Secret, compiled
from dshmem_core.base.masking.values import Slot, read_secret

MAX_ROW = 400  # characters in a row


class Layout(NamedTuple):
    """One way to write a table."""

    name: str
    hint: str  # what every separator holds
    separator: str  # a pattern in verbose syntax for what stands between two cells
    example: str  # a test runs it; the secret stands between « and »
    under_heading: str = ""  # a pattern for the line that must follow the headings
    proof: Proof = Proof.NOT_PROSE  # what a cell must look like, at the least


LAYOUTS = (
    Layout(
        "Markdown, or a database's output",
        "|",
        r"\ *\|\ *",
        "| user | password |\n|--|--|\n| bob | «butterfly» |",
        under_heading=r"[ |:+]{0,8}+ --[-|:+ ]{0,400}+ \r?\n",
        proof=Proof.NONE,
    ),
    Layout("tabs", "\t", r"\t", "user\tpassword\nbob\t«butterfly»", proof=Proof.NONE),
    Layout("bars", "|", r"\ *\|\ *", "user | password\nbob | «Maple1990»"),
    Layout("commas", ",", r",", "user,password\nbob,«Maple1990»"),
    Layout("semicolons", ";", r";", "user;password\nbob;«Maple1990»"),
    Layout("spaces", "  ", r"\ {2,}", "USER  PASSWORD\nbob   «Maple1990»"),
)
_HEADING = r"""[\w "*`/()\x80-\U0010ffff-]{0,30}"""
_ROW = r"[^\n]{1,400}+ (?: \n | \Z )"


class Column(NamedTuple):
    """The cells under a label."""

    secrets: list[Secret]
    heading_end: int
    end: int  # of the table


def read_column(text: str, label: Label) -> Column | None:
    """The column of which `label` is the heading, if it is one."""
    line_end = text.find("\n", label.end, label.end + MAX_ROW)
    if line_end < 0:
        return None
    before = text[max(label.start - MAX_ROW, 0) : label.start].rpartition("\n")[2]
    after = text[label.end : line_end].rstrip("\r")
    for layout in LAYOUTS:
        if layout.hint not in before and layout.hint not in after:
            continue
        separator = compiled(layout.separator)
        left = separator.split(before)
        right = separator.split(after)
        count = len(left) + len(right) - 1
        if count < 2 or names_a_topic(right[0]):
            continue
        rule = compiled(layout.under_heading).match(text, line_end + 1)
        are_headings = left[0].strip() and all(map(compiled(_HEADING).fullmatch, left + right))
        if rule and (layout.under_heading or are_headings):
            secrets: list[Secret] = []
            end = line_end
            for row, cell in _cells(text, rule.end(), separator, len(left) - 1, count):
                end = row.end()
                secrets += _secrets_in(text, cell, max(label.proof, layout.proof))
            return Column(secrets, line_end, end)
    return None


def _cells(
    text: str, start: int, separator: re.Pattern[str], column: int, count: int
) -> Iterator[tuple[re.Match[str], range]]:
    """Each row that has `count` cells, with the place of one of them. That one may hold the separator itself."""
    while row := compiled(_ROW).match(text, start):
        end = row.start() + len(row[0].rstrip("\r\n"))
        gaps = list(separator.finditer(text, start, end))
        if len(gaps) < count - 1:
            return
        starts = [start, *(gap.end() for gap in gaps)]
        ends = [*(gap.start() for gap in gaps), end]
        yield row, range(starts[column], ends[column - count])
        start = row.end()


def _secrets_in(text: str, cell: range, proof: Proof) -> list[Secret]:
    secret = read_secret(text[cell.start : cell.stop], Slot(0, proof))
    if not secret:
        return []
    return [Secret(cell.start + secret.start, cell.start + secret.end, by_label=True)]
