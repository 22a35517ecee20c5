"""brief.md: a general part, a section per project, and the person's own pinned section."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dshmem_core.base.dates import Clock, from_epoch, parse_date
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.disk import Disk
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.parse import decode

BRIEF = "brief.md"
GENERAL, PINNED = "", "pinned"
_HEADER = re.compile(r"(?:\s*<!--.*-->[ \t]*(?:\n|\Z))*")
_DAY = r"(\d{4}-\d\d-\d\d)"
_HEADING = re.compile(r"(?im)^ {0,3}##[^\S\n]*(?:(pinned)[ #:：]*|project[ \t]*[:：][^\S\n]*(.*\S))[^\S\n]*$")


def project_key(name: str) -> str:
    return f"project: {name}"


class Section(NamedTuple):
    """`key` is GENERAL, PINNED or a `project_key`; `heading` and `body` are as typed."""

    key: str
    heading: str
    body: str


class Brief(NamedTuple):
    header: str
    sections: tuple[Section, ...]
    newline: str = "\n"

    @classmethod
    def parse(cls, data: bytes | None) -> "Brief":
        """Raises DamagedError unless `data` is UTF-8."""
        typed = decode(data or b"")
        text = re.sub(r"\r\n?", "\n", typed)
        header = found[0] if (found := _HEADER.match(text)) else ""
        sections, key, heading, done = [], GENERAL, "", len(header)
        for found in _HEADING.finditer(text):
            sections.append(Section(key, heading, text[done : found.start()]))
            key, heading, done = PINNED if found[1] else project_key(found[2]), found[0], found.end()
        return cls(header, (*sections, Section(key, heading, text[done:])), "\r\n" if "\r\n" in typed else "\n")

    @property
    def date(self) -> str:
        """The date in the header, if it has one."""
        found = self._dated()
        try:
            return parse_date(found[1]) if found else ""
        except ValueError:
            return ""

    def _dated(self) -> re.Match[str] | None:
        """The date of the last update, rather than one in a comment of the person's own."""
        return re.search(f"(?i)(?:updated|更新).*?{_DAY}", self.header) or re.search(_DAY, self.header)

    def part(self, *keys: str) -> str:
        return "\n".join(section.body.strip() for section in self.sections if section.key in keys).strip()

    def visible(self, projects: Iterable[str]) -> str:
        """What a session in this project is shown: the pinned section first, and no other project's."""
        keys = [PINNED, *map(project_key, projects)]
        parts = {key: f"## {key}\n{body}" for key in keys if (body := self.part(key))}
        if (general := self.part(GENERAL)) and parts:
            general = f"## general\n{general}"
        return "\n".join(filter(None, (parts.pop(PINNED, ""), *parts.values(), general)))

    def with_part(self, keys: list[str], body: str) -> "Brief":
        """The brief with one section, under the first of `keys`, in place of those under any of them."""
        new = Section(keys[0], keys[0] and f"## {keys[0]}", f"\n{body}\n\n")
        place = next((i for i, section in enumerate(self.sections) if section.key in keys), len(self.sections))
        rest = [section for section in self.sections[place:] if section.key not in keys]
        return self._replace(sections=(*self.sections[:place], new, *rest))

    def render(self, day: str) -> bytes:
        """The file, dated `day`. Comment lines of the person's own stay."""
        if found := self._dated():
            header = (self.header[: found.start(1)] + day + self.header[found.end(1) :]).strip() + "\n"
        else:
            header = (self.header.strip() + "\n").lstrip() + (
                "<!-- dshmem: the summary that a new session is handed. Edit freely. -->\n"
                '<!-- The organizer rewrites it, except for a section headed "## pinned". -->\n'
                f"<!-- updated {day} -->\n"
            )
        parts = (section.heading + section.body for section in self.sections)
        text = header + "".join(part if part.endswith("\n") else part + "\n" for part in parts)
        return text.replace("\n", self.newline).encode()


def read_brief(disk: Disk, clock: Clock) -> tuple[Brief, str, str]:
    """The brief, its date, and a sentence if it is damaged (it is then empty)."""
    try:
        brief = Brief.parse(disk.read(BRIEF))
    except DamagedError as error:
        return Brief.parse(None), "", f"{BRIEF}, line {error.line}: {error}."
    found = disk.signature(BRIEF)
    return brief, brief.date or (clock.day(from_epoch(found[1] / 1e9)) if found else ""), ""


def archive_brief(change: Transaction, clock: Clock, data: bytes) -> str:
    """Keep a brief under log/; returns its name."""
    name = change.disk.unused(f"log/brief-{clock.today()}-{re.sub('[:.]', '-', clock.now())}", ".md")
    change.put(name, data)
    return name
