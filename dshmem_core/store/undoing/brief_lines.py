"""What a run did to the lines of the brief, and taking that back from the brief as it is now."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, partial

from dshmem_core.base.projects import known_projects
from dshmem_core.store.brief import Brief
from dshmem_core.store.disk import Disk
from dshmem_core.store.headings import GENERAL
from dshmem_core.store.undoing.change_log import Hunk, short_checksum


def parse_brief(disk: Disk, data: bytes | None) -> Brief:
    """Raises DamagedError."""
    return Brief.parse(data, cache(partial(known_projects, disk.root)))


def _checksum(line: str) -> str:
    return short_checksum(line.strip())


def _checksums(brief: Brief, key: str) -> list[str]:
    return [_checksum(line) for line in brief.part(key).splitlines() if line.strip()]


def hunks_between(disk: Disk, old_file: bytes | None, new_file: bytes | None) -> list[Hunk]:
    old = parse_brief(disk, old_file)
    new = parse_brief(disk, new_file)
    keys = dict.fromkeys(section.key for section in (*old.sections, *new.sections))
    return [hunk for key in keys for hunk in _hunks(key, _checksums(old, key), _checksums(new, key))]


def _hunks(key: str, old: list[str], new: list[str]) -> Iterator[Hunk]:
    """A line that only moved is in none."""
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        removed = [line for line in old[old_start:old_end] if line not in new]
        added = [line for line in new[new_start:new_end] if line not in old]
        if removed or added:
            yield Hunk(key, removed, added)


def without_hunk(brief: Brief, hunk: Hunk, old: Brief) -> Brief:
    """The brief without the lines that a hunk added, and with those that it removed, which are read from `old`.

    If all its lines have been changed or removed since, that is the later word, and nothing comes back.
    """
    key = hunk.section
    before = brief.part(key).splitlines()
    lines = [line for line in before if _checksum(line) not in hunk.added]
    if hunk.added and lines == before:
        return brief

    position = 0  # just after the last old line that is there
    for line in old.part(key).splitlines():
        present = [_checksum(one) for one in lines]
        if line.strip() and _checksum(line) in present:
            position = present.index(_checksum(line)) + 1
        elif _checksum(line) in hunk.removed:
            lines.insert(position, line)
            position += 1
    if lines == before:
        return brief
    body = "\n".join(lines).strip()
    if not body and key != GENERAL:
        return brief._replace(sections=tuple(section for section in brief.sections if section.key != key))
    return brief.with_part([key], body, heading=brief.heading(key) or old.heading(key))
