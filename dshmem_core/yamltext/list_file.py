"""A YAML file that holds a list of records, cut up so that each record is read or changed by itself.

A file is a head, the text of each item, and a tail. An item's text runs up to the next item, so it takes in the
comments that follow it. Parsing or rewriting one item costs the same in a file of ten records or ten thousand.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from dshmem_core.base.errors import DamagedError
from dshmem_core.yamltext.edit import inline, item_lines, rewrite
from dshmem_core.yamltext.parse import Anchors, Value, comments, decode, hide_colons, load

_BOM = b"\xef\xbb\xbf"
# What may stand before the list.
_HEAD = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:"
    rb"(?:[ \t]*|---[ \t]*|%.*)"  # a line that is blank, starts the document, or is a directive such as "%YAML 1.2"
    rb"(?:#[^\r\n]*)?"  # with any comment
    rb"(?:\r?\n|\Z))*+"
)
_FIRST_DASH = re.compile(rb"(?P<indent> *)-(?:\s|\Z)")
# A line "..." or "---" that has nothing but comments after it.
_DOCUMENT_END = re.compile(rb"\n(?:\.\.\.|---)\s*(?:#.*\s*)*+\Z")
# What follows the head of a file without records: nothing, or "..." and comments.
_NO_RECORDS = re.compile(rb"(?:\.\.\.\s*(?:#.*\s*)*+)?\Z")

_NOT_A_LIST = 'the file must be a list whose records start with "- ", such as "- fact: ..."'


class YamlListFile:
    """The bytes of one list file, and the changes to make to its records, which are known by position from 0.

    Raises DamagedError if the bytes are not a list. A mistake inside a record may show only when that is read.
    """

    def __init__(self, data: bytes) -> None:
        if b"\n" not in data and b"\r" in data.rstrip():
            raise DamagedError("its lines end in CR alone; save it with LF or CRLF endings")
        first_line = data[: data.find(b"\n") + 1]
        self.data = data
        self.newline = "\r\n" if first_line.endswith(b"\r\n") else "\n"
        self.flow = False
        """Whether the list is in brackets, as JSON is, rather than a block with a dash before each record."""
        self.indent = ""
        """The spaces before each dash."""

        # All offsets count bytes.
        head = _HEAD.match(data)
        self._head_end = head.end() if head else 0
        self._items_end = self._head_end
        self._tail_start = self._head_end  # the same as `_items_end`, but for an empty "[]" between the two
        self._starts: list[int] = []  # of the items that have been found so far
        self._later_starts: Iterator[int] = iter(())  # the rest, which are looked for only when they are needed
        self._counted_to = 0  # the offset that `line` was last asked about
        self._counted_line = 1  # and its answer

        self._changed: dict[int, bytes] = {}
        self._added: list[bytes] = []

        dash = _FIRST_DASH.match(data, self._head_end)
        if dash:
            self._cut_block(dash["indent"])
        elif not _NO_RECORDS.match(data, self._head_end):
            self._cut_flow()
        decode(self.head + self.tail)  # no record would report a wrong encoding there

    def _cut_block(self, indent: bytes) -> None:
        """Find the items of a block list without parsing it: each starts with a dash in the first one's column."""
        self.indent = indent.decode()
        last_item = max(self.data.rfind(b"\n" + indent + b"- "), self._head_end)
        marker = _DOCUMENT_END.search(self.data, last_item)
        self._items_end = marker.start() + 1 if marker else len(self.data)
        self._tail_start = self._items_end
        dashes = re.compile(b"\n" + indent + rb"-(?=\s)").finditer(self.data, self._head_end, self._items_end)
        self._starts = [self._head_end]
        self._later_starts = (dash.start() + 1 for dash in dashes)

    def _cut_flow(self) -> None:
        """Find the items of a list in brackets, which only the parser can do."""
        marks: list[int] = []
        records = load(self.data, marks=marks)
        if not isinstance(records, list):
            raise DamagedError(_NOT_A_LIST, self.data.count(b"\n", 0, self._head_end) + 1)
        text = decode(self.data)
        if not text.startswith("]", marks[-1]):
            raise DamagedError("cannot be cut into records; start each on a line of its own, with LF or CRLF endings")
        *self._starts, closing_bracket = self._byte_offsets(text, marks)

        if records:
            self.flow = True
            self._head_end = self._starts[0]
            self._items_end = self._tail_start = closing_bracket
            return
        # An empty "[]" gives way to the first record that is added, unless that would take a comment with it.
        opening_bracket = self.data.index(b"[", self._head_end)
        self.flow = b"#" in self.data[opening_bracket:closing_bracket]
        self._head_end = self._items_end = closing_bracket if self.flow else opening_bracket
        self._tail_start = closing_bracket + 1

    def _byte_offsets(self, text: str, marks: list[int]) -> Iterator[int]:
        """The offset in the file's bytes of each of the rising character offsets in its text."""
        offset = len(_BOM) if self.data.startswith(_BOM) else 0
        for start, end in pairwise([0, *marks]):
            offset += len(text[start:end].encode())
            yield offset

    @property
    def head(self) -> bytes:
        """What stands before the first record."""
        return self.data[: self._head_end]

    @property
    def tail(self) -> bytes:
        """What stands after the end of the list."""
        return self.data[self._tail_start :]

    def _span(self, position: int) -> slice | None:
        """Where an item is in `data`, or None if the file on the disk has no such position."""
        needed = position + 2 - len(self._starts)  # an item ends where the next starts
        if needed > 0:
            self._starts += islice(self._later_starts, needed)
        if position >= len(self._starts):
            return None
        is_last = position == len(self._starts) - 1
        return slice(self._starts[position], self._items_end if is_last else self._starts[position + 1])

    def _with_newline(self, text: bytes) -> bytes:
        """`text`, ready to have a block list's item after it. The last line of a file may lack its line break."""
        if self.flow or text.endswith(b"\n") or text in (b"", _BOM):
            return text
        return text + self.newline.encode()

    def __iter__(self) -> Iterator[bytes]:
        """The text of each item as it is on the disk, without the changes."""
        self._starts += self._later_starts
        return (self._with_newline(self.data[start:end]) for start, end in pairwise([*self._starts, self._items_end]))

    def item_text(self, position: int) -> bytes:
        """The text of one item, with the changes so far."""
        if position in self._changed:
            return self._changed[position]
        span = self._span(position)
        if span is None:
            return self._added[position - len(self._starts)]
        return self._with_newline(self.data[span])

    def line(self, position: int) -> int:
        """The line on which a record starts, counting from 1. For an added record, where the list ends."""
        span = self._span(position)
        offset = span.start if span else self._items_end
        # Counting on from the last answer keeps it quick to ask about every record of a large file.
        if offset >= self._counted_to:
            self._counted_line += self.data.count(b"\n", self._counted_to, offset)
        else:
            self._counted_line -= self.data.count(b"\n", offset, self._counted_to)
        self._counted_to = offset
        return self._counted_line

    def read(self, item_text: bytes, anchors: Anchors | None = None) -> Any:
        """The record in an item's text, as `load` gives it. A DamagedError's line counts from the item's first."""
        records = load(self._as_list(item_text), anchors)
        if not isinstance(records, list) or len(records) != 1:
            raise DamagedError(_NOT_A_LIST)
        return records[0]

    def has_alias(self, name: str) -> bool:
        """Whether `*name` stands anywhere in the file."""
        return name.encode() in self._aliases

    @cached_property
    def _aliases(self) -> set[bytes]:
        return set(re.findall(rb"\*([^\s,\[\]{}]+)", self.data))

    def _as_list(self, item_text: bytes) -> bytes:
        """YAML for a list of just this item."""
        return b"[" + item_text + b"]" if self.flow else item_text

    def _reads_as(self, item_text: bytes, record: Value) -> bool:
        try:
            return bool(self.read(item_text) == record)
        except DamagedError:
            return False

    def render(self, record: Value) -> bytes:
        """The text of a new item, in this file's style."""
        if self.flow:
            return f"{inline(record)}{self.newline}".encode()
        return "".join(self.indent + line + self.newline for line in item_lines(record)).encode()

    def has_style_of(self, other: "YamlListFile") -> bool:
        """Whether the text of an item can go from one file to the other as it is."""
        return not (self.flow or other.flow) and (self.indent, self.newline) == (other.indent, other.newline)

    def restyle(self, item_text: bytes, origin: "YamlListFile", anchors: Anchors | None = None) -> bytes:
        """An item of the file `origin`, with its comments, in this file's style.

        With `anchors`, which are those of the items before it, its aliases are spelt out.
        """
        if self.has_style_of(origin) and not anchors:
            return item_text
        if not (self.flow or origin.flow or anchors):
            shifted = self._reindented(item_text, origin.indent)
            with suppress(DamagedError):
                if self._reads_as(shifted, origin.read(item_text)):
                    return shifted
        record = origin.read(item_text, anchors)
        return self.comment_lines(comments(origin._as_list(item_text).decode())) + self.render(record)

    def _reindented(self, item_text: bytes, old_indent: str) -> bytes:
        """A block item with this file's indent and line endings."""
        lines = []
        for line in item_text.splitlines():
            content = line.removeprefix(old_indent.encode())
            indent = self.indent.encode() if content else b""
            lines.append(indent + content + self.newline.encode())
        return b"".join(lines)

    def comments_above_next(self, item: bytes) -> bytes:
        """The comment lines at the end of an item's text, which speak of the next item."""
        if self.flow or b"#" not in item:
            return b""
        import dshmem_core.yamltext.libyaml as libyaml

        lines = item.splitlines(keepends=True)
        cut = len(lines)
        for number in reversed(range(1, len(lines))):
            line = lines[number]
            is_comment = line.lstrip().startswith(b"#")
            if is_comment and line.index(b"#") <= len(self.indent):  # one that is further in belongs to the item
                cut = number
            elif line.strip():
                break
        trailing = b"".join(lines[cut:])
        if not trailing:
            return b""
        trailing_comments = comments(trailing.decode())
        try:
            all_comments = comments(item.decode())
        except libyaml.InvalidText:  # it is valid only once it is mended
            return b"" if re.search(rb"(?m)[\"']\s*$", trailing) else trailing
        if all_comments[-len(trailing_comments) :] != trailing_comments:
            return b""  # they only look like comments, and are the last lines of a quoted value
        return trailing

    def comment_lines(self, texts: Iterable[str], depth: int = 0) -> bytes:
        """Comments on lines of their own, `depth` columns further in than a record."""
        if self.flow:
            depth = max(depth, 1)  # it may come right after a comma, and a # needs white space before it
        indent = self.indent + " " * depth
        return "".join(indent + text + self.newline for text in texts).encode()

    def edited(self, item_text: bytes, old: Value, new: Value) -> bytes:
        """An item that reads as `old`, edited to read as `new`. Raises DamagedError if that cannot be done safely."""
        before = self._as_list(item_text).decode()
        after = rewrite(before, [old], [new], self.newline)
        result = (after[1:-1] if self.flow else after).encode()
        if self._reads_as(result, new):
            old_comments = comments(before)
            if not old_comments:
                return result
            # A comment inside a value that was replaced goes below the record.
            lost = Counter(old_comments) - Counter(comments(after))
            result += self.comment_lines(lost.elements(), depth=1)
            if self._reads_as(result, new):
                return result
        raise DamagedError("this record's layout cannot be edited safely; change it by hand")

    def replace(self, position: int, item_text: bytes) -> None:
        """Put `item_text` in a record's place. Empty bytes take the record out, and no other position moves."""
        if self._span(position):
            self._changed[position] = item_text
        else:
            self._added[position - len(self._starts)] = item_text

    def append(self, item_text: bytes) -> None:
        """Add an item at the end of the list."""
        self._added.append(item_text)

    def content(self) -> bytes:
        """The file with the changes made. Every other byte is as it was."""
        return self._flow_content() if self.flow else self._block_content()

    def _block_content(self) -> bytes:
        data = memoryview(self.data)  # so that a large file is copied only once
        parts: list[bytes | memoryview] = []
        copied_to = 0
        for position, item_text in sorted(self._changed.items()):
            span = self._span(position)
            assert span, "only an item on the disk counts as changed"
            parts += [data[copied_to : span.start], item_text]
            copied_to = span.stop
        if not self._added:
            return b"".join([*parts, data[copied_to:]])
        # The last few bytes are enough to tell whether a line break is missing, even in a file of just a BOM.
        last_bytes = max(copied_to, self._items_end - len(_BOM) - 1)
        parts += [data[copied_to:last_bytes], self._with_newline(self.data[last_bytes : self._items_end])]
        return b"".join([*parts, *self._added, self.tail.lstrip()])

    def _flow_content(self) -> bytes:
        count = len(self._starts) + len(self._added)
        items = [item for item in map(self.item_text, range(count)) if item]
        known_to_have_comma = set(list(self)[:-1])  # which spares parsing them
        for index, item in enumerate(items[:-1]):
            if item not in known_to_have_comma:
                items[index] = _with_comma(item)
        return b"".join([self.head, *items, self.data[self._items_end :]])


def _with_comma(item_text: bytes) -> bytes:
    """An item of a list in brackets, ready to have another after it. The comma goes before any comment."""
    import dshmem_core.yamltext.libyaml as libyaml

    flow_list = f"[{item_text.decode()}]"
    offset = libyaml.missing_comma(hide_colons(flow_list))
    if offset is None:
        return item_text
    return f"{flow_list[1:offset]},{flow_list[offset:-1]}".encode()
