"""Merging a brief that both machines changed, section by section."""

from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.store.brief import Brief
from dshmem_core.store.headings import GENERAL
from dshmem_core.sync.sides import Sides


class MergedBrief(NamedTuple):
    """The outcome of merging the brief."""

    content: bytes
    """The file to write."""

    older: bytes | None
    """The older side's whole file, if there is a conflict."""

    conflicts: list[str]
    """One sentence that names the sections which both changed, or none."""


def merge_brief(file: Sides[bytes | None], clock: Clock, *, ours_was_saved_last: bool) -> MergedBrief:
    """Return the newer brief with the older one's changes in it. Where both changed a section, the newer text stays."""
    # The ancestor may have been damaged and mended since.
    ancestor = Brief.parse((file.ancestor or b"").decode(errors="replace").encode())
    briefs = Sides(ancestor, Brief.parse(file.ours), Brief.parse(file.theirs))
    if _ours_is_newer(briefs, ours_was_saved_last):
        newer, newer_file = briefs.ours, file.ours
        older, older_file = briefs.theirs, file.theirs
    else:
        newer, newer_file = briefs.theirs, file.theirs
        older, older_file = briefs.ours, file.ours

    merged = newer
    conflicting = []
    for key in dict.fromkeys(section.key for section in (*newer.sections, *older.sections)):
        text = Sides(ancestor.part(key), briefs.ours.part(key), briefs.theirs.part(key))
        if text.both_changed:
            conflicting.append("general" if key == GENERAL else key)
            body = newer.part(key) or older.part(key)  # a change outlives a deletion
        else:
            body = text.winner
        if body != newer.part(key):
            merged = merged.with_part([key], body, heading=newer.heading(key))

    if merged == newer and newer_file:
        content = newer_file
    else:
        day = max(newer.date, older.date) or clock.today()
        content = _without_empty_sections(merged).render(day)
    if not conflicting:
        return MergedBrief(content, older=None, conflicts=[])
    sections = ", ".join(conflicting)
    conflict = f"Both machines changed the brief ({sections}); the newer text stays, and the older is in log/."
    return MergedBrief(content, older_file, [conflict])


def _ours_is_newer(briefs: Sides[Brief], ours_was_saved_last: bool) -> bool:
    """Return which is newer by the dates in the headers, if both changed theirs. A file's time may be a copy's."""
    dates = briefs.map(lambda brief: brief.date)
    if dates.ours and dates.theirs and dates.both_changed:
        return dates.ours > dates.theirs
    return ours_was_saved_last


def _without_empty_sections(brief: Brief) -> Brief:
    sections = tuple(section for section in brief.sections if section.key == GENERAL or section.body.strip())
    return brief._replace(sections=sections)
