"""A YAML list file, cut into one piece of bytes per record, so that a record is read or changed by itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, islice, pairwise
from typing import Any

from dshmem_core.base.errors import DamagedError
from dshmem_core.yamltext.edit import inline, item_lines, rewrite
from dshmem_core.yamltext.parse import Anchors, comments, decode, load, scannable

_BOM = b"\xef\xbb\xbf"
_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:[ \t]*|---[ \t]*|%.*)(?:#[^\r\n]*)?(?:\r?\n|\Z))*+")
_DOCUMENT_END = re.compile(rb"\n(?:\.\.\.|---)\s*(?:#.*\s*)*+\Z")
_NO_RECORDS = re.compile(rb"(?:\.\.\.\s*(?:#.*\s*)*+)?\Z")
_NOT_A_LIST = 'the file must be a list whose records start with "- ", such as "- fact: ..."'


class YamlListFile:
    """The records of one file, by position, and the changes to make to them. Raises DamagedError if it is no list."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        if b"\n" not in data and b"\r" in data.rstrip():
            raise DamagedError("its lines end in CR alone; save it with LF or CRLF endings")
        self.newline = "\r\n" if data[: data.find(b"\n") + 1].endswith(b"\r\n") else "\n"
        self.flow, self.indent = False, ""
        self._changed: dict[int, bytes] = {}
        self._added: list[bytes] = []
        self._starts: list[int] = []
        self._more: Iterator[int] = iter(())
        head = _HEAD.match(data)
        self._first = self._end = self._resume = head.end() if head else 0
        if dash := re.compile(rb"( *)-(?:\s|\Z)").match(data, self._first):
            self._cut_block(dash[1])
        elif not _NO_RECORDS.match(data, self._first):
            self._cut_flow()
        decode(self.head + self.tail)

    def _cut_block(self, indent: bytes) -> None:
        self.indent, self._starts = indent.decode(), [self._first]
        marker = _DOCUMENT_END.search(self.data, max(self.data.rfind(b"\n" + indent + b"- "), self._first))
        self._end = self._resume = marker.start() + 1 if marker else len(self.data)
        dashes = re.compile(b"\n" + indent + rb"-(?=\s)").finditer(self.data, self._first, self._end)
        self._more = (dash.start() + 1 for dash in dashes)

    def _cut_flow(self) -> None:
        marks: list[int] = []
        records = load(self.data, marks=marks)
        if not isinstance(records, list):
            raise DamagedError(_NOT_A_LIST, self.data.count(b"\n", 0, self._first) + 1)
        text, bom = decode(self.data), len(_BOM) * self.data.startswith(_BOM)
        if text[marks[-1] : marks[-1] + 1] != "]":
            raise DamagedError("cannot be cut into records; start each on a line of its own, with LF or CRLF endings")
        *self._starts, self._end = accumulate(
            (len(text[start:end].encode()) + bom * (not start) for start, end in pairwise([0, *marks]))
        )
        if records:
            self.flow, self._first, self._resume = True, self._starts[0], self._end
        else:  # "[]" gives way to the first record that is added
            self._resume = self._end + 1
            self._first = self._end = self.data.index(b"[", self._first)
            if b"#" in self.data[self._first : self._resume]:  # unless that would take a comment with it
                self.flow, self._end = True, self._resume - 1
                self._first = self._end

    @property
    def head(self) -> bytes:
        """What stands before the first record."""
        return self.data[: self._first]

    @property
    def tail(self) -> bytes:
        """What stands after the end of the list."""
        return self.data[self._resume :]

    def _span(self, position: int) -> tuple[int, int] | None:
        self._starts += islice(self._more, max(0, position + 2 - len(self._starts)))
        if position >= len(self._starts):
            return None
        return self._starts[position], self._starts[position + 1] if position + 1 < len(self._starts) else self._end

    def _ended(self, data: bytes) -> bytes:
        return data if self.flow or data in (b"", _BOM) or data.endswith(b"\n") else data + self.newline.encode()

    def __iter__(self) -> Iterator[bytes]:
        """The pieces as they are on disk."""
        self._starts += self._more
        return (self._ended(self.data[start:end]) for start, end in pairwise([*self._starts, self._end]))

    def item_text(self, position: int) -> bytes:
        """One piece, with the changes so far."""
        span = self._span(position)
        if span is None:
            return self._added[position - len(self._starts)]
        return self._changed.get(position, self._ended(self.data[span[0] : span[1]]))

    def line(self, position: int) -> int:
        """The line on which a record starts."""
        span = self._span(position)
        return self.data.count(b"\n", 0, span[0] if span else self._end) + 1

    def read(self, piece: bytes, anchors: Anchors | None = None) -> Any:
        """The value of a piece. An error's line counts from the piece's first."""
        records = load(b"[" + piece + b"]" if self.flow else piece, anchors)
        if not isinstance(records, list) or len(records) != 1:
            raise DamagedError(_NOT_A_LIST)
        return records[0]

    def render(self, record: Any) -> bytes:
        """A new piece in this file's style."""
        if self.flow:
            return f"{inline(record)}{self.newline}".encode()
        return "".join(self.indent + line + self.newline for line in item_lines(record)).encode()

    def restyle(self, piece: bytes, origin: "YamlListFile", anchors: Anchors | None = None) -> bytes:
        """A piece of another file, with its comments, in this file's style. With `anchors`, aliases are spelt out."""
        if not (self.flow or origin.flow or anchors):
            if (origin.indent, origin.newline) == (self.indent, self.newline):
                return piece
            lines = (line.removeprefix(origin.indent.encode()) for line in piece.splitlines())
            shifted = b"".join(self.indent.encode() * bool(line) + line + self.newline.encode() for line in lines)
            with suppress(DamagedError):
                if self.read(shifted) == origin.read(piece):
                    return shifted
        record = origin.read(piece, anchors)
        return self.comment_lines(comments(origin._text(piece))) + self.render(record)

    def comment_lines(self, texts: Iterable[str], depth: int = 0) -> bytes:
        """Comments on lines of their own, `depth` columns further in than a record."""
        return "".join(f"{self.indent}{' ' * (depth or self.flow)}{text}{self.newline}" for text in texts).encode()

    def _text(self, piece: bytes) -> str:
        return f"[{piece.decode()}]" if self.flow else piece.decode()

    def edited(self, piece: bytes, old: Any, new: Any) -> bytes:
        """`piece`, which reads as `old`, edited to read as `new`. Raises DamagedError if it cannot be."""
        before = self._text(piece)
        text = rewrite(before, [old], [new], self.newline)
        piece = (text[1:-1] if self.flow else text).encode()
        with suppress(DamagedError):
            if self.read(piece) == new:
                if not (had := comments(before)):
                    return piece
                # A comment inside a value that was replaced goes below the record.
                piece += self.comment_lines((Counter(had) - Counter(comments(text))).elements(), 1)
                if self.read(piece) == new:
                    return piece
        raise DamagedError("this record's layout cannot be edited safely; change it by hand")

    def replace(self, position: int, piece: bytes) -> None:
        """Put `piece` in a record's place; empty bytes take the record out."""
        if self._span(position):
            self._changed[position] = piece
        else:
            self._added[position - len(self._starts)] = piece

    def append(self, piece: bytes) -> None:
        self._added.append(piece)

    def content(self) -> bytes:
        """The file with the changes made. Every other byte is as it was."""
        if self.flow:
            pieces = [*filter(None, map(self.item_text, range(len(self._starts) + len(self._added))))]
            had_comma = {*islice(self, max(0, len(self._starts) - 1))}
            pieces[:-1] = [piece if piece in had_comma else _with_comma(piece) for piece in pieces[:-1]]
            return b"".join([self.head, *pieces, self.data[self._end :]])
        view, parts, done = memoryview(self.data), list[bytes | memoryview](), 0
        for position, piece in sorted(self._changed.items()):
            start, end = self._span(position) or (0, 0)
            parts += [view[done:start], piece]
            done = end
        if not self._added:
            return b"".join([*parts, view[done:]])
        last = self.data[max(done, self._end - len(_BOM) - 1) : self._end]
        parts += [view[done : self._end], self._ended(last)[len(last) :], *self._added]
        return b"".join([*parts, self.tail.lstrip()])


def _with_comma(piece: bytes) -> bytes:
    """A flow list's item, ready to have another after it."""
    from _ruamel_yaml import CParser
    from ruamel.yaml.tokens import FlowEntryToken

    text = piece.decode()
    *_, last, _, _ = iter(CParser(scannable(f"[{text}]")).get_token, None)
    end = last.end_mark.index - 1
    return piece if isinstance(last, FlowEntryToken) else f"{text[:end]},{text[end:]}".encode()
