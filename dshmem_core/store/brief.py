"""Reading and writing brief.md, the summary that a new session is handed.

The file opens with a header of HTML comments, which holds the date. Then comes the general section, which has no
heading. A "## project: NAME" section is shown only in that project, and "## pinned" is the person's own.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from dshmem_core.base.dates import Clock, from_epoch, parse_date
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.projects import known_projects
from dshmem_core.store.disk import Disk
from dshmem_core.store.headings import (
    GENERAL,
    PINNED,
    KnownProjects,
    find_headings,
    has_open_fence,
    pinned_key,
    project_key,
)
from dshmem_core.store.layout import LOG_FOLDER
from dshmem_core.yamltext.parse import decode

if TYPE_CHECKING:
    from dshmem_core.store.transaction import Transaction

BRIEF = "brief.md"
OLD_BRIEFS = f"{LOG_FOLDER}/brief-"  # starts the name of each

# The lines at the top that are each one comment.
_HEADER = r"(?:\s*<!--.*-->[ \t]*(?:\n|\Z))*"
_DATE = r"(?P<date>\d{4}-\d\d-\d\d)"
# A date that follows the first "updated" of its line.
_UPDATED_DATE = rf"(?im)^(?>.*?(?:updated|更新)).*?{_DATE}"

_NEW_HEADER = (
    "<!-- dshmem: the summary that a new session is handed. Edit freely. -->\n"
    '<!-- The organizer rewrites it, except for a section headed "## pinned". -->\n'
    "<!-- updated {day} -->\n"
)


class Section(msgspec.Struct, frozen=True):
    """One section of the brief, as it was typed."""

    key: str
    """GENERAL, PINNED, a `project_key` or its `pinned_key`. Several sections may have the same key."""
    heading: str
    """The heading's line, without its newline. It is empty for the general section."""
    body: str
    """All that follows, up to the next section."""


class Brief(NamedTuple):
    """The content of brief.md. All its text has LF line endings."""

    header: str
    """The comments at the top."""
    sections: tuple[Section, ...]
    """In the file's order, so the general one is first."""
    newline: str = "\n"
    """The line ending that the file is saved with."""
    doubts: tuple[tuple[int, str], ...] = ()
    """The line and the cause of each heading whose meaning is not plain."""

    @classmethod
    def parse(cls, data: bytes | None, known: KnownProjects = tuple) -> "Brief":
        """The brief in a file's bytes; an empty one for None. Raises DamagedError unless `data` is UTF-8."""
        typed = decode(data or b"")
        newline = "\r\n" if "\r\n" in typed else "\n"
        text = typed.replace("\r\n", "\n").replace("\r", "\n")
        comments = re.match(_HEADER, text)
        header = comments[0] if comments else ""

        lines = text[len(header) :].split("\n")

        starts = [(-1, GENERAL)]  # the index of each section's heading, and its key
        doubts = []
        for index, heading in find_headings(lines, known):
            if heading.key is not None:
                starts.append((index, heading.key))
            if heading.doubt:
                doubts.append((header.count("\n") + index + 1, heading.doubt))

        sections = []
        for (start, key), (end, _) in pairwise([*starts, (len(lines), "")]):
            typed = "\n".join(lines[max(start, 0) : end])
            if 0 < end < len(lines):
                typed += "\n"
            title = lines[start] if start >= 0 else ""
            sections.append(Section(key, title, typed.removeprefix(title)))
        return cls(header, tuple(sections), newline, tuple(doubts))

    @property
    def date(self) -> str:
        """The date in the header, or "" if it has no valid one."""
        found = self._find_date()
        if not found:
            return ""
        try:
            return parse_date(found["date"])
        except ValueError:
            return ""

    def _find_date(self) -> re.Match[str] | None:
        """Where the header's date is. That of the last update goes before one in a comment of the person's own."""
        return re.search(_UPDATED_DATE, self.header) or re.search(_DATE, self.header)

    @property
    def remarks(self) -> list[str]:
        """A sentence for each doubt."""
        return [f"{BRIEF}, line {line}: {why}." for line, why in self.doubts]

    def part(self, *keys: str) -> str:
        """The text of the sections that have one of `keys`, without their headings."""
        bodies = [section.body.strip() for section in self.sections if section.key in keys]
        return "\n".join(bodies).strip()

    def heading(self, key: str) -> str:
        """The first heading under `key`, as it was typed; empty if there is none."""
        return next((section.heading for section in self.sections if section.key == key), "")

    def visible(self, projects: Iterable[str]) -> str:
        """What a session is shown: the pinned section, those under its project's names, and then the general one."""
        parts = []
        own = [project_key(name) for name in projects]
        for key in dict.fromkeys([PINNED, *map(pinned_key, own), *own]):
            body = self.part(key)
            if body:
                parts.append(f"## {key}\n{body}")
        general = self.part(GENERAL)
        if not parts:
            return general
        if general:
            parts.append(f"## general\n{general}")
        return "\n".join(parts)

    def with_part(self, keys: list[str], body: str, *, spelling: str = "", heading: str = "") -> "Brief":
        """A copy in which one section, under the first of `keys`, takes the place of those under any of them.

        A project's heading has `spelling` for its name, if that is given. `heading` is a whole line to use instead.
        """
        key = keys[0]
        if spelling and key == project_key(spelling):
            heading = f"## project: {spelling}"
        elif not heading and key != GENERAL:
            heading = f"## {key}"
        if has_open_fence(body):  # it could pair up with one in a later section, and hide the headings between
            body += "\n```"
        places = [index for index, section in enumerate(self.sections) if section.key in keys]
        sections = [section for section in self.sections if section.key not in keys]
        sections.insert(places[0] if places else len(sections), Section(key, heading, f"\n{body}\n\n"))
        return self._replace(sections=tuple(sections))

    def without_lines(self, is_unwanted: Callable[[str], bool]) -> "Brief":
        """A copy in which no section has such a line."""
        sections = []
        for section in self.sections:
            lines = [line for line in section.body.split("\n") if not is_unwanted(line)]
            sections.append(Section(section.key, section.heading, "\n".join(lines)))
        return self._replace(sections=tuple(sections))

    def render(self, day: str) -> bytes:
        """The file's bytes, dated `day`."""
        parts = [self._dated_header(day)]
        for section in self.sections:
            text = section.heading + section.body
            parts.append(text if text.endswith("\n") else text + "\n")
        return "".join(parts).replace("\n", self.newline).encode()

    def _dated_header(self, day: str) -> str:
        """The header with `day` as its date. Comments of the person's own stay."""
        found = self._find_date()
        if found:
            header = self.header[: found.start("date")] + day + self.header[found.end("date") :]
            return header.strip() + "\n"
        own_comments = self.header.strip()
        if own_comments:
            own_comments += "\n"
        return own_comments + _NEW_HEADER.format(day=day)


class StoredBrief(NamedTuple):
    """brief.md as it was found on the disk."""

    brief: Brief
    """Empty if the file is missing or damaged."""
    date: str
    """The date in its header, or else the day on which the file was last saved. Empty if there is no brief."""
    problem: str
    """A sentence on what is wrong with the file, or "" if nothing is."""


def read_brief(disk: Disk, clock: Clock) -> StoredBrief:
    """The brief on the disk, with its date. A damaged file gives a `problem`, not an exception."""
    try:
        brief = Brief.parse(disk.read(BRIEF), cache(partial(known_projects, disk.root)))
    except DamagedError as error:
        return StoredBrief(Brief.parse(None), date="", problem=f"{BRIEF}, line {error.line}: {error}.")
    date = brief.date
    if not date:
        found = disk.signature(BRIEF)
        if found:
            date = clock.day(from_epoch(found.modified_ns / 1e9))
    return StoredBrief(brief, date, problem="")


def archive_brief(transaction: "Transaction", clock: Clock, data: bytes) -> str:
    """Keep the bytes of an old brief in a new file under log/, and return that file's name."""
    time = re.sub("[:.]", "-", clock.now())  # Windows allows no colon in a name
    name = transaction.disk.unused(f"{OLD_BRIEFS}{clock.today()}-{time}", ".md")
    transaction.put(name, data)
    return name
