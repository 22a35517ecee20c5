"""Checking the brief that a model proposes, part by part and line by line, and writing what passes."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import Project
from dshmem_core.base.text import drop_surrogates, size, strip_blocks
from dshmem_core.organize.batches import Batch
from dshmem_core.organize.evidence import distinctive_terms
from dshmem_core.organize.ledger import BriefChecksums, text_checksum
from dshmem_core.organize.patterns import Pattern, any_of
from dshmem_core.organize.reply import Claim, Reply, refusal
from dshmem_core.organize.report import Refusal
from dshmem_core.store.brief import BRIEF, Brief, archive_brief, read_brief
from dshmem_core.store.headings import GENERAL, PINNED, project_key
from dshmem_core.store.transaction import Transaction
from hookspecs.organizing import Proposal

MAX_PART_BYTES = 12_000
MAX_PROPOSED_CHARACTERS = 10 * MAX_PART_BYTES  # the rest of a longer text is not even looked at

# A long part may be condensed, but not to a scrap: a text that is both tiny and a small share of the old.
MAX_SHORT_PART_BYTES = 500  # a part up to this size may become as short as the model likes
SCRAP_BYTES = 300
SCRAP_SHARE = 0.2

# One text repeats another if it has this many of its distinctive terms, and this share of them.
MIN_REPEATED_TERMS = 2
MIN_REPEATED_SHARE = 0.6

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

_REF = re.compile(
    r"""
    [\[(]? (?:ref:?[ ]?)?              # a bracket and a label, which go if the ref does
    (?<![\w-])
    (?P<ref>
        [a-z][\w-]{0,40} : (?!//)      # the host, which is not a URL's scheme
        [^\s\#\[\](),]{1,200}          # the session
        \#\d+                          # the message
    )
    [\])]?
    """,
    re.ASCII | re.VERBOSE,
)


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
        return mask(self.text(brief)).encode()[:MAX_PART_BYTES].decode(errors="ignore")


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

    def __init__(self, batch: Batch, unproven: Sequence[Claim], plugin_objection: Callable[[Proposal], str]) -> None:
        """`unproven` are the reply's claims that the user never made, which a new line must not repeat."""
        self._batch = batch
        self._messages = {chunk.ref: chunk.message for chunk in batch.chunks}
        self._unproven = unproven
        self._plugin_objection = plugin_objection
        self.refused: list[Refusal] = []

    def apply(self, transaction: Transaction, clock: Clock, reply: Reply, shown: BriefChecksums) -> bool:
        """Whether the brief was changed. The old one is archived."""
        old, _, problem = read_brief(transaction.disk, clock)
        own_part = project_part(self._batch.project)
        if own_part.keys:
            new = self._with_part(old, own_part, _all_for_project(reply, old, own_part), shown.project, problem)
        else:
            new = self._with_part(old, GENERAL_PART, reply.brief, shown.general, problem)
            new = self._with_part(new, own_part, reply.project_brief, shown.project, problem)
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
        new = self._passing_lines(_without_other_parts(proposed, part), old)
        if not new or new == mask(old):
            return brief
        why = problem or _part_objection(part, old, new, shown_checksum)
        if why:
            self.refused.append(refusal(f"the brief ({part.name})", "", why))
            return brief
        return brief.with_part(part.keys, new, spelling=self._batch.project.spelling)

    def _passing_lines(self, proposed: str, old: str) -> str:
        """A proposed part without its refused lines, and without refs that the model was not shown."""
        shown_refs = {*self._messages, *_REF.findall(old)}
        text = _REF.sub(lambda found: found[0] if found["ref"] in shown_refs else "", proposed)
        old_lines = set(old.splitlines())
        hearsay = _Hearsay(self._batch, old, self._unproven)
        passing = []
        for line in text.splitlines():
            if line.strip() and line not in old_lines:
                why = self._line_objection(line, hearsay)
                if why:
                    cited = _REF.search(line)
                    self.refused.append(refusal("a line of the brief", line, why, cited["ref"] if cited else ""))
                    continue
            passing.append(line.rstrip())
        return "\n".join(passing).strip()

    def _line_objection(self, line: str, hearsay: "_Hearsay") -> str:
        words = _REF.sub("", line)
        if hearsay.is_repeated_in(words):
            return "the user never said it"
        cited = [self._messages[ref] for ref in _REF.findall(line) if ref in self._messages]
        said = "\n".join(message.text for message in cited if message.role == "user")
        return self._plugin_objection(Proposal(kind="brief", fact="", value=words, said=said))


class _Hearsay:
    """The distinctive terms of what the assistant or the model said, and neither the user nor the old brief did."""

    def __init__(self, batch: Batch, old_part: str, unproven: Sequence[Claim]) -> None:
        self._trusted = distinctive_terms(f"{old_part} {batch.said_by('user')}")
        self._assistants = distinctive_terms(batch.said_by("assistant")) - self._trusted
        self._claims: list[set[str]] = []
        for claim in unproven:
            for text in (f"{claim.subject} {claim.value}", claim.quote):
                terms = distinctive_terms(text)
                unsaid = terms - self._trusted
                if len(unsaid) > len(terms) / 2:
                    self._claims.append(unsaid)

    def is_repeated_in(self, line: str) -> bool:
        """Whether a line rests on the assistant's words alone, or repeats an unproven claim."""
        terms = distinctive_terms(line)
        if terms.isdisjoint(self._trusted) and _is_mostly_in(terms, self._assistants):
            return True
        return any(_is_mostly_in(claim, terms) for claim in self._claims)


def _is_mostly_in(terms: set[str], others: set[str]) -> bool:
    shared = len(terms & others)
    return shared >= MIN_REPEATED_TERMS and shared >= MIN_REPEATED_SHARE * len(terms)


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
    if len(_PLACEHOLDER.findall(new)) > len(_PLACEHOLDER.findall(old)):
        return "the new text has a placeholder in place of content"
    if size(old) > MAX_SHORT_PART_BYTES and size(new) < min(SCRAP_BYTES, SCRAP_SHARE * size(old)):
        return "the new text drops most of the old"
    if not part.keys:
        return "these sessions are in no project"
    return ""
