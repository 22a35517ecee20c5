"""Editing brief.md through a person's interface, which shows it masked and without its header of comments."""

from difflib import SequenceMatcher

from xxhash import xxh3_64_hexdigest

from dshmem_core.base.errors import StoreError
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.replies import reply
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import BRIEF, Section, StoredBrief, archive_brief, read_brief
from dshmem_core.store.headings import GENERAL
from dshmem_core.store.transaction import Transaction
from hookspecs.tools import Result


def brief_text(runtime: Runtime) -> Result:
    """The whole brief as `text`, with its `date` and the `version` that an edit of it must name."""
    stored = _readable(read_brief(runtime.store.disk, runtime.clock))
    return reply([_shown(_body(stored))], _data(stored), stored.brief.remarks)


def edit_brief(runtime: Runtime, text: str, version: str) -> Result:
    """Replace the brief, unless it is no longer at `version`. The old one is archived."""
    typed = text.replace("\r\n", "\n").strip()
    safe = mask(typed)

    def write(transaction: Transaction) -> str:
        old_file = transaction.read(BRIEF)  # first, so that the commit notices an editor's save from here on
        stored = _readable(read_brief(transaction.disk, runtime.clock))
        old = _body(stored)
        if typed == _shown(old):
            return "unchanged"
        if version != _version(old):
            return "clash"
        if old_file:
            archive_brief(transaction, runtime.clock, old_file)
        whole = Section(GENERAL, heading="", body=_with_unedited_lines_of(old, safe))
        transaction.put(BRIEF, stored.brief._replace(sections=(whole,)).render(runtime.clock.today()))
        return "changed"

    status = runtime.store.write(write)
    now = brief_text(runtime)
    data = now.data | {"status": status, "masked": status == "changed" and safe != typed}
    return Result(now.text, data, ok=status != "clash")


def _readable(stored: StoredBrief) -> StoredBrief:
    if stored.problem:
        raise StoreError(f"{stored.problem} Mend that file first.")
    return stored


def _data(stored: StoredBrief) -> dict[str, object]:
    body = _body(stored)
    return {"text": _shown(body), "version": _version(body), "date": stored.date or None}


def _body(stored: StoredBrief) -> str:
    return "".join(section.heading + section.body for section in stored.brief.sections).strip()


def _shown(body: str) -> str:
    return printable(mask(body))


def _version(body: str) -> str:
    return xxh3_64_hexdigest(_shown(body).encode())


def _with_unedited_lines_of(old: str, edited: str) -> str:
    """`edited`, in which each line that the person left alone is as the file has it, and not as it was shown."""
    old_lines = old.split("\n")
    shown_lines = _shown(old).split("\n")
    if shown_lines == old_lines or len(shown_lines) != len(old_lines):
        return edited
    lines = edited.split("\n")
    for old_start, start, count in SequenceMatcher(a=shown_lines, b=lines).get_matching_blocks():
        lines[start : start + count] = old_lines[old_start : old_start + count]
    return "\n".join(lines)
