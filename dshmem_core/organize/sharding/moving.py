"""Moving facts from one file to another. A record moves as text, with its comments, so that nothing can be lost."""

import re
from collections.abc import Mapping

from dshmem_core.base.errors import StoreError
from dshmem_core.store.items import restyled
from dshmem_core.store.layout import FACTS, UNSORTED, new_file
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors

_BOM_AND_SPACE = b"\xef\xbb\xbf \t"


def move_facts(transaction: Transaction, files: list[str], targets: Mapping[str, str], today: str) -> int:
    """Move the facts of `files` to the file that `targets` has for each id, or to `unsorted`; return how many moved.

    facts.yaml is emptied this way, and goes to the archive.
    """
    move = _Move(transaction, targets)
    for file in files:
        move.take_from(file)
    move.save(today)
    return move.count


class _Move:
    """The edits of one move, until they are saved."""

    def __init__(self, transaction: Transaction, targets: Mapping[str, str]) -> None:
        self._transaction = transaction
        self._targets = targets
        self._edited: set[str] = set()
        self._bytes_gone_from_head: dict[str, int] = {}  # the comments that left a file with its first record
        self.count = 0

    def take_from(self, file: str) -> None:
        origin = self._transaction.list_file(file)
        items = list(origin)
        ids = self._transaction.view.ids_in(file)
        if len(ids) != len(items):
            raise StoreError(f"{file} was edited during sharding, so no fact was moved; try again.")

        anchors = Anchors()
        above = _comments_above_first(file, origin)
        for position, (id, is_standalone) in enumerate(ids):
            is_first = position == 0
            is_last = position == len(items) - 1
            above_next = b"" if is_last else origin.comments_above_next(items[position])
            text = items[position].removesuffix(above_next)
            target = self._targets.get(id, UNSORTED)

            # A record with anchors stays in its shard, since others there may need them.
            stays = file != FACTS and (target == file or not is_standalone)
            if stays:
                # The comments above the first record are in the file's head already.
                origin.replace(position, text if is_first else above + text)
            else:
                into = self._transaction.list_file(target)
                moved = _as_comment_lines(above, into)
                moved += restyled(text, origin, into, None if is_standalone else anchors)
                if file == FACTS and is_last:
                    moved += _as_comment_lines(origin.tail, into)
                into.append(moved)
                origin.replace(position, b"")
                if is_first:
                    self._bytes_gone_from_head[file] = len(above)
                self._edited.add(file)
                self._edited.add(target)
                self.count += 1
            above = above_next

    def save(self, today: str) -> None:
        """Put the edited files in the transaction whole. The index finds the records again at the next read."""
        transaction = self._transaction
        for file in sorted(self._edited - {FACTS}):
            edited = transaction.list_file(file)
            content = edited.content()
            head_end = len(edited.head)
            kept_head_end = head_end - self._bytes_gone_from_head.get(file, 0)
            transaction.put(file, content[:kept_head_end] + content[head_end:])
        if FACTS in self._edited:
            transaction.archive(FACTS, transaction.list_file(FACTS).data, today)
            transaction.put(FACTS, None)
        transaction.drop_edits()


def _comments_above_first(file: str, origin: YamlListFile) -> bytes:
    """What goes with a file's first record.

    Of facts.yaml, which goes away, that is all of its head but our header. Of a shard, it is the comment lines that
    touch the record.
    """
    header = new_file(file).strip()
    if file == FACTS:
        return origin.head.replace(header, b"")
    touching = b""
    for line in reversed(origin.head.splitlines(keepends=True)):
        if header in line or not line.strip(_BOM_AND_SPACE).startswith(b"#"):
            return touching
        touching = line + touching
    return b""  # comments that open a shard speak of the whole file


def _as_comment_lines(between_records: bytes, into: YamlListFile) -> bytes:
    """The comments in some text, and nothing else of it, in the style of the file that they go into."""
    if not between_records:
        return b""
    return into.comment_lines(re.findall(r"#[^\r\n]*", between_records.decode()))
