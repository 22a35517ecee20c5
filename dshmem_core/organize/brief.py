"""Checking the brief that a model proposes, part by part and line by line, and writing what passes."""

import re
from collections.abc import Callable, Sequence

from dshmem_core.base.dates import Clock
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, size, strip_blocks
from dshmem_core.organize.batches import BRIEF_BYTES, Piece, brief_keys
from dshmem_core.organize.evidence import telling_terms
from dshmem_core.organize.ledger import digest
from dshmem_core.store.brief import BRIEF, GENERAL, PINNED, Brief, archive_brief, read_brief
from dshmem_core.store.transaction import Transaction
from hookspecs.organizing import Proposal

_REF = re.compile(r"[\[(]?(?:ref:? ?)?(?<![\w-])([a-z][\w-]{0,40}:(?!//)[^\s#\[\](),]{1,200}#\d+)[\])]?", re.ASCII)
_PLACEHOLDER = re.compile(
    r"(?im)(?:^\W{0,9}|[(（\[])(?:(?:其余|其他|其它|以下|以上|内容|部分){0,4}(?:保持)?(?:同上|不变|无变化|略|省略)"
    r"|(?:(?:the|rest|of|brief|remainder|remains?|is|are|everything|else|other|sections|content|previous) ){0,8}"
    r"(?:unchanged|no changes?|(?:same )?as (?:before|above)|omitted))(?:\W{0,9}$|[)）\]])"
)


class BriefRewrite:
    """`doubts` are the terms of claims that were not proven, which must not get in through the brief instead."""

    def __init__(self, batch: Sequence[Piece], doubts: list[set[str]], objection: Callable[[Proposal], str]) -> None:
        self._project, self._doubts, self._objection = batch[0].project, doubts, objection
        self._messages = {piece.ref: piece.message for piece in batch}
        self._said = {
            role: " ".join(piece.text for piece in batch if piece.message.role == role)
            for role in ("user", "assistant")
        }
        self.refused: list[tuple[str, str, str]] = []

    def apply(self, change: Transaction, clock: Clock, proposed: Sequence[str], shown: tuple[str, str]) -> bool:
        """Returns whether the brief changed. `shown` has the digests of its two parts as the model saw them."""
        brief, _, problem = read_brief(change.disk, clock)
        new = brief
        for text, keys, seen in zip(proposed, brief_keys(self._project), shown, strict=True):
            old = brief.part(*keys)
            if not text.strip() or not (text := self._passing_lines(_own_part(text, keys), old)) or text == mask(old):
                continue
            if why := problem or _part_objection(text, old, seen) or "these sessions are in no project" * (not keys):
                self.refused.append((f"the brief ({'general' if keys == [GENERAL] else 'project'})", "", why))
            else:
                new = new.with_part(keys, text)
        if new != brief:
            if before := change.read(BRIEF):
                archive_brief(change, clock, before)
            change.put(BRIEF, new.render(clock.today()))
        return new != brief

    def _passing_lines(self, text: str, old: str) -> str:
        """`text` without refused lines, and without refs that the model was not shown."""
        refs, known, lines = {*self._messages, *_REF.findall(old)}, set(old.splitlines()), []
        spoken = telling_terms(f"{old} {self._said['user']}")
        echoed = telling_terms(self._said["assistant"]) - spoken
        doubts = [unsaid for terms in self._doubts if len(unsaid := terms - spoken) * 2 > len(terms)]
        for line in _REF.sub(lambda found: found[0] if found[1] in refs else "", text).splitlines():
            why, bare = "", _REF.sub("", line)
            if line.strip() and line not in known:
                terms = telling_terms(bare)
                only_echoed = not terms & spoken and len(terms & echoed) >= max(2, 0.6 * len(terms))
                if only_echoed or any(len(doubt & terms) >= max(2, 0.6 * len(doubt)) for doubt in doubts):
                    why = "the user never said it"
                else:
                    cited = (self._messages[ref] for ref in _REF.findall(line) if ref in self._messages)
                    said = "\n".join(message.text for message in cited if message.role == "user")
                    why = self._objection(Proposal("brief", "", bare, said=said))
            if why:
                self.refused.append(("a line of the brief", line, why))
            else:
                lines.append(line.rstrip())
        return "\n".join(lines).strip()


def _own_part(text: str, keys: list[str]) -> str:
    """A proposed part without other parts' sections. A project's may stand under a heading that the model made up."""
    brief = Brief.parse(mask(strip_blocks(drop_surrogates(text))[: 10 * BRIEF_BYTES]).encode())
    headed = [section.key for section in brief.sections if section.key not in (GENERAL, PINNED) and keys != [GENERAL]]
    return brief.part(GENERAL, *keys) or brief.part(*headed[:1])


def _part_objection(text: str, old: str, seen: str) -> str:
    if digest(old) != seen:
        return "it was edited while the model was thinking"
    if size(old) > BRIEF_BYTES:
        return f"it is over {BRIEF_BYTES:,} bytes, so the model saw only its start; shorten it by hand"
    if size(text) > BRIEF_BYTES:
        return f"the new text is over the limit of {BRIEF_BYTES:,} bytes"
    if len(_PLACEHOLDER.findall(text)) > len(_PLACEHOLDER.findall(old)):
        return "the new text has a placeholder in place of content"
    if size(old) > 500 and size(text) < min(size(old) / 5, 300):
        return "the new text drops most of the old"
    return ""
