"""Checking the brief that a model proposes, part by part and line by line, and writing what passes."""

import re
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project
from dshmem_core.base.text import drop_surrogates, first_bytes, size, strip_blocks
from dshmem_core.organize.applying.brief_lines import LineChecks
from dshmem_core.organize.applying.reply import Reply, refusal
from dshmem_core.organize.language.patterns import Pattern, any_of
from dshmem_core.organize.ledger import BriefChecksums, text_checksum
from dshmem_core.organize.reading.batches import Batch
from dshmem_core.organize.refs import REF
from dshmem_core.organize.stale_lines import without_stale_lines
from dshmem_core.store.brief import BRIEF, Brief, archive_brief, read_brief
from dshmem_core.store.headings import GENERAL, PINNED, project_key
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View

MAX_PART_BYTES = 12_000
MAX_PROPOSED_CHARACTERS = 10 * MAX_PART_BYTES  # the rest of a longer text is not even looked at

# A long part may be condensed, but not to a scrap: a text that is both tiny and a small share of the old.
MAX_SHORT_PART_BYTES = 500  # a part up to this size may become as short as the model likes
SCRAP_BYTES = 300
SCRAP_SHARE = 0.2

_CHINESE_REST = r"(?:其余|其他|其它|以下|以上|内容|部分){0,4}(?:保持)?"
_ENGLISH_REST_WORD = r"the|rest|of|brief|remainder|remains?|is|are|everything|else|other|sections|content|previous"
_ENGLISH_REST = rf"(?:(?:{_ENGLISH_REST_WORD}) ){{0,8}}"

# What a model writes in place of text that it did not care to copy.
PLACEHOLDERS = (
    Pattern("as before, in Chinese", _CHINESE_REST + r"(?:同上|不变|无变化)", "其余保持不变"),
    Pattern("omitted, in Chinese", _CHINESE_REST + r"(?:略|省略)", "以下省略"),
    Pattern("unchanged", _ENGLISH_REST + r"(?:unchanged|no changes?)", "the rest is unchanged"),
    Pattern("as before", _ENGLISH_REST + r"(?:same )?as (?:before|above)", "everything else same as above"),
    Pattern("omitted", _ENGLISH_REST + r"omitted", "other sections omitted"),
)
# They count only in brackets or on a line of their own.
_PLACEHOLDER_START = r"(?:^\W{0,9}|[(（\[])"
_PLACEHOLDER_END = r"(?:\W{0,9}$|[)）\]])"
_PLACEHOLDER = re.compile(_PLACEHOLDER_START + any_of(PLACEHOLDERS) + _PLACEHOLDER_END, re.IGNORECASE | re.MULTILINE)

# What a model writes for a part whose work is all done.
_NOTHING_UNDER_WAY = re.compile(r"\W*(?:none|nothing(?: is)?(?: under way)?|无)\W*", re.IGNORECASE)
_LIST_ITEM = ("- ", "* ")


class Part(NamedTuple):
    """One of the two parts of the brief that a request shows and a reply may rewrite."""

    name: str
    """`general` or `project`."""
    keys: list[str]
    """Its sections. A project has one for each of its names, so outside a project there are none."""

    def text(self, brief: Brief) -> str:
        return brief.part(*self.keys)

    def shown_text(self, brief: Brief) -> str:
        """As much of it as the model is shown, with secrets masked."""
        return first_bytes(mask(self.text(brief)), MAX_PART_BYTES)


GENERAL_PART = Part("general", [GENERAL])


def project_part(project: Project) -> Part:
    return Part("project", [project_key(name) for name in project.own_names])


def part_checksums(brief: Brief, project: Project) -> BriefChecksums:
    return BriefChecksums(
        general=text_checksum(GENERAL_PART.text(brief)),
        project=text_checksum(project_part(project).text(brief)),
    )


class BriefRewrite:
    """Applies the brief of one reply, and keeps in `refused` the parts and lines that did not pass."""

    def __init__(self, batch: Batch, checks: LineChecks) -> None:
        self._batch = batch
        self._checks = checks
        self.refused = checks.refused

    def apply(self, transaction: Transaction, clock: Clock, reply: Reply, shown: BriefChecksums) -> bool:
        """Whether the brief was changed. The old one is archived."""
        old, _, problem = read_brief(transaction.disk, clock)
        own_part = project_part(self._batch.project)
        if own_part.keys:  # the sessions are in a project
            new = self._with_part(old, own_part, _all_for_project(reply, old, own_part), shown.project, problem)
        else:
            new = self._with_part(old, GENERAL_PART, reply.brief, shown.general, problem)
            new = self._with_part(new, own_part, reply.project_brief, shown.project, problem)
        new = current_brief(new, transaction.view, clock, self._batch.project)
        if new == old:
            return False
        old_file = transaction.read(BRIEF)
        if old_file:
            archive_brief(transaction, clock, old_file)
        transaction.put(BRIEF, new.render(clock.today()))
        return True

    def _with_part(self, brief: Brief, part: Part, proposed: str, shown_checksum: str, problem: str) -> Brief:
        """The brief with what passes of a proposed part. `problem` is set if the file is damaged."""
        if not proposed.strip():
            return brief
        old = part.text(brief)
        is_emptied = _NOTHING_UNDER_WAY.fullmatch(proposed) is not None
        new = ""
        if not is_emptied:
            new = _without_other_parts(proposed, part)
        if not _has_new_placeholder(new, old):  # else the whole part is refused, not just that line
            new = _oldest_first(self._checks.passing(new, old), old)
        if new == mask(old) or not (new or is_emptied):
            return brief
        why = problem or _part_objection(part, old, new, shown_checksum)
        if why:
            self.refused.append(refusal(f"the brief ({part.name})", "", why))
            return brief
        return brief.with_part(part.keys, new, spelling=self._batch.project.spelling)


def _has_new_placeholder(new: str, old: str) -> bool:
    return len(_PLACEHOLDER.findall(new)) > len(_PLACEHOLDER.findall(old))


def _is_list(text: str) -> bool:
    """Whether each line is an item that stands by itself."""
    return all(line.startswith(_LIST_ITEM) for line in text.splitlines() if line.strip())


def _oldest_first(new: str, old: str) -> str:
    """A list with its old lines before its new ones. If it is too long, the oldest go. Prose stays as it is."""
    if not _is_list(new):
        return new
    old_lines = {REF.sub("", line).strip() for line in old.splitlines()}
    lines = [line for line in new.splitlines() if line.strip()]
    kept = [line for line in lines if REF.sub("", line).strip() in old_lines]
    added = [line for line in lines if REF.sub("", line).strip() not in old_lines]
    excess = size(new) - MAX_PART_BYTES
    while kept and excess > 0:
        excess -= size(kept.pop(0)) + len("\n")
    return "\n".join([*kept, *added])


def current_brief(brief: Brief, view: View, clock: Clock, project: Project) -> Brief:
    """The brief without the lines, in this project's part and the general one, whose facts have gone."""
    return without_stale_lines(brief, view, Scope.of(project), project_part(project).keys, clock.today())


def _all_for_project(reply: Reply, old: Brief, part: Part) -> str:
    """The proposed text of a project's part, and after it the lines that were proposed as new for the general part.

    Every project is shown the general part, so nothing that comes of one project's sessions may get into it.
    """
    own_text = _without_other_parts(reply.project_brief, part) or mask(part.text(old))
    known = {line.strip() for line in f"{mask(GENERAL_PART.text(old))}\n{own_text}".splitlines()}
    general_lines = _without_other_parts(reply.brief, GENERAL_PART).splitlines()
    moved = [line for line in general_lines if line.strip() and line.strip() not in known]
    return "\n".join([own_text, *moved]).strip()


def _without_other_parts(proposed: str, part: Part) -> str:
    """The proposed text of a part, cleaned, and without the sections that belong to other parts."""
    cleaned = mask(strip_blocks(drop_surrogates(proposed))[:MAX_PROPOSED_CHARACTERS])
    if part != GENERAL_PART and part.keys:  # so that its subheadings are read as they will be in the file
        cleaned = f"## {part.keys[0]}\n{cleaned}"
    parsed = Brief.parse(cleaned.encode())
    text = parsed.part(GENERAL, *part.keys)
    if text or part == GENERAL_PART:
        return text
    for section in parsed.sections:  # a project's text may stand under a name that the model made up for it
        if section.key not in (GENERAL, *part.keys) and not section.key.startswith(PINNED):
            return parsed.part(section.key)
    return ""


def _part_objection(part: Part, old: str, new: str, shown_checksum: str) -> str:
    """Why a part must stay as it is; empty if it may be replaced."""
    if not shown_checksum:
        return "the request had no room for the old text"
    if text_checksum(old) != shown_checksum:
        return "it was edited while the model was thinking"
    if size(old) > MAX_PART_BYTES:
        return f"it is over {MAX_PART_BYTES:,} bytes, so the model saw only its start; shorten it by hand"
    if size(new) > MAX_PART_BYTES:
        return f"the new text is over the limit of {MAX_PART_BYTES:,} bytes"
    if _has_new_placeholder(new, old):
        return "the new text has a placeholder in place of content"
    is_scrap = size(old) > MAX_SHORT_PART_BYTES and size(new) < min(SCRAP_BYTES, SCRAP_SHARE * size(old))
    if is_scrap and not (_is_list(old) and _is_list(new)):  # from a list, any number of items may be done
        return "the new text drops most of the old"
    if not part.keys:
        return "these sessions are in no project"
    return ""
