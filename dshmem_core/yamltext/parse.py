"""Reading YAML into plain lists, dicts and strings. Every scalar stays the text that was typed: `no` is "no".

Values are built from the C parser's events. That is several times faster than a loader, and lets us stop at a limit
before deep nesting or an alias bomb costs anything.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from dshmem_core.base.errors import DamagedError, RepeatedKey

if TYPE_CHECKING:
    from dshmem_core.yamltext.libyaml import Event

Value: TypeAlias = "str | Sequence[Value] | Mapping[str, Value]"
"""What YAML text reads as: a string, or a list or dict of values."""

MAX_DEPTH = 32  # of lists and mappings inside one another
MAX_ALIASED = 4_000_000  # characters that all the aliases of one file may stand for
_VALUE_COST = 16  # characters counted for each aliased value, so that empty ones count too
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"

_MERGE_KEY = "<<"
_STANDARD_TAGS = "tag:yaml.org"  # what !!str and its like start with, once the parser has expanded them

# YAML allows a colon within a word, as in [https://a.org], but the C parser refuses one inside brackets.
_COLON_IN_WORD = r""":(?<=[^\s"']:)(?=[^\s,\[\]{}])"""
_COLON_STAND_IN = "\ufdd0"  # a noncharacter, which Unicode sets aside for such use
_TYPED_STAND_IN = rf"(?i){_COLON_STAND_IN}|\\u0*fdd0"  # itself, or an escape for it


class Bare(str):
    """The text of a number or boolean, which is written without quotes."""


class Anchors:
    """The anchors (&name) that one file has defined so far, for its later records' aliases (*name) to refer to."""

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        self.uses = 0
        """How many anchors and aliases have been read. If reading a record raises this, it is tied to others."""
        self._aliased_characters = 0

    def define(self, name: str, value: Value) -> None:
        """Remember the value that an anchor names."""
        self.values[name] = value
        self.uses += 1

    def resolve(self, name: str, depth: int) -> Value:
        """The value of an alias that stands `depth` levels deep. Raises ValueError if it has none or passes a limit."""
        if name not in self.values:
            raise ValueError("a * names no anchor; put text that starts with * in quotes")  # it may be a password
        self.uses += 1
        self._count_against_limits(self.values[name], depth)
        return self.values[name]

    def _count_against_limits(self, value: Value, depth: int) -> None:
        self._aliased_characters += _VALUE_COST + len(value)
        if self._aliased_characters > MAX_ALIASED:
            raise ValueError(f"aliases expand past the limit of {MAX_ALIASED:,} characters")
        if isinstance(value, str):
            return
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        children = value.values() if isinstance(value, dict) else value
        for child in children:
            self._count_against_limits(child, depth + 1)


def decode(data: bytes) -> str:
    """A file's text, without a byte order mark. Raises DamagedError unless it is UTF-8."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise DamagedError("not UTF-8; save the file as UTF-8", data.count(b"\n", 0, error.start) + 1) from error


def hide_colons(text: str) -> str:
    """`text`, at the same length, with a stand-in for each colon that the C parser might wrongly refuse."""
    return re.sub(_COLON_IN_WORD, _COLON_STAND_IN, text)


def restore_colons(scalar: str) -> str:
    """A scalar that was read from the result of `hide_colons`, as it was typed."""
    return scalar.replace(_COLON_STAND_IN, ":")


def load(data: bytes, anchors: Anchors | None = None, marks: list[int] | None = None) -> Any:
    """The value of the one document in `data`, or "" if it has none. Raises DamagedError with the line.

    The result is a `Value`. It is declared as `json.loads` declares its own, since each caller checks for its shape.
    `anchors` carries anchors from one part of a file to the next. A list passed as `marks` is filled with the
    character offset of each child of the top list or mapping, and then with that of its end.
    """
    documents = [document for document in _load_documents(data, anchors or Anchors(), marks) if document != ""]
    if len(documents) > 1:
        raise DamagedError("holds more than one YAML document; remove the --- between them")
    return documents[0] if documents else ""


def _load_documents(data: bytes, anchors: Anchors, marks: list[int] | None) -> list[Value]:
    import dshmem_core.yamltext.libyaml as libyaml

    text = decode(data)
    try:
        try:
            return _build(libyaml.event_reader(text), anchors, marks)
        except libyaml.InvalidSyntax as error:
            if error.problem != "found unexpected ':'" or re.search(_TYPED_STAND_IN, text):
                raise
        # Few files need this second way, and it is slower.
        if marks:
            marks.clear()
        text = hide_colons(text)
        return _build(_colon_restoring_reader(text), anchors, marks)
    except libyaml.InvalidSyntax as error:
        from dshmem_core.yamltext.hints import explain

        raise explain(error, text) from None
    except RepeatedKey as error:
        with suppress(libyaml.InvalidText):  # the search may run on into another mistake
            error.line = _line_of_repeat(hide_colons(text), hide_colons(error.key))
        raise
    except libyaml.InvalidText as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        raise DamagedError("holds a control character, which YAML allows only as an escape", line) from error


def _colon_restoring_reader(text: str) -> "Callable[[], Event]":
    """Like `libyaml.event_reader`, for the result of `hide_colons`. Its scalars have their colons back."""
    import dshmem_core.yamltext.libyaml as libyaml

    read_hidden = libyaml.event_reader(text)

    def next_event() -> "Event":
        event = read_hidden()
        if type(event) is libyaml.SCALAR:
            event.value = restore_colons(event.value)
        return event

    return next_event


def _build(next_event: "Callable[[], Event]", anchors: Anchors, marks: list[int] | None) -> list[Value]:
    """The value of each document, from its events.

    Indexing runs this loop for every word of every fact, so a scalar passes through it without a further call.
    """
    import dshmem_core.yamltext.libyaml as libyaml

    children: list[Value] = []  # of the innermost open list or mapping; a mapping's keys and values alternate
    outer_children: list[list[Value]] = []  # the same for each level around it, of which the first has the documents
    openings: list[Event] = []  # the event that opened each list or mapping that is still open
    value: Value
    try:
        while True:
            event = next_event()
            kind = type(event)
            if marks is not None and len(openings) == 1:
                marks.append(event.start_mark.index)

            if kind is libyaml.SCALAR:
                if event.ctag and not str(event.ctag).startswith(_STANDARD_TAGS):
                    raise ValueError("text that starts with ! must be in quotes")
                value = event.value
            elif kind is libyaml.MAPPING_START or kind is libyaml.LIST_START:
                if len(openings) == MAX_DEPTH:
                    raise ValueError(_TOO_DEEP)
                openings.append(event)
                outer_children.append(children)
                children = []
                continue
            elif kind is libyaml.MAPPING_END or kind is libyaml.LIST_END:
                event = openings.pop()  # it has the anchor, and the line to name in an error
                value = _to_mapping(children) if kind is libyaml.MAPPING_END else children
                children = outer_children.pop()
            elif kind is libyaml.ALIAS:
                children.append(anchors.resolve(str(event.anchor), len(openings)))
                continue
            elif kind is libyaml.STREAM_END:
                return children
            else:  # the start of the text, or the start or end of a document
                continue

            if event.anchor:
                anchors.define(event.anchor, value)
            children.append(value)
    except ValueError as error:
        raise DamagedError(str(error), event.start_mark.line + 1) from error


def _to_mapping(keys_and_values: list[Any]) -> dict[str, Value]:
    """The dict of alternating keys and values. Raises ValueError for a key that is not text, and RepeatedKey."""
    keys = keys_and_values[::2]
    try:
        mapping = dict(zip(keys, keys_and_values[1::2], strict=True))
    except TypeError:  # the key is a list or dict, as when "{{name}}" is typed without quotes
        raise ValueError("text that starts with { or [ must be in quotes") from None
    if len(mapping) < len(keys):
        raise RepeatedKey(next(key for key, count in Counter(keys).items() if count > 1))
    if _MERGE_KEY in mapping:
        return _merged(mapping)
    return mapping


def _line_of_repeat(text: str, key: str) -> int:
    """The line on which a mapping first has `key` for the second time."""
    import dshmem_core.yamltext.libyaml as libyaml

    open_levels: list[list[Event]] = [[]]  # the children so far of each list or mapping
    for event in iter(libyaml.event_reader(text), None):
        kind = type(event)
        if kind is libyaml.MAPPING_END or kind is libyaml.LIST_END:
            children = open_levels.pop()
            places = [child for child in children[::2] if type(child) is libyaml.SCALAR and child.value == key]
            if kind is libyaml.MAPPING_END and len(places) > 1:
                return places[1].start_mark.line + 1
            continue
        open_levels[-1].append(event)
        if kind is libyaml.MAPPING_START or kind is libyaml.LIST_START:
            open_levels.append([])
    return 1


def _merged(mapping: dict[str, Value]) -> dict[str, Value]:
    """`mapping` with the entries of the mappings under its << key. Its own entries win, and then the earlier ones."""
    named = mapping.pop(_MERGE_KEY)
    bases = named if isinstance(named, list) else [named]
    merged: dict[str, Value] = {}
    for base in reversed(bases):
        if not isinstance(base, dict):
            raise ValueError("<< takes a mapping")
        merged.update(base)
    return merged | mapping


def comments(text: str) -> list[str]:
    """The comments in valid YAML, each with its #. Only the parser can tell them from a # inside a value."""
    if not re.search(r"(?<!\S)#", text):
        return []
    import dshmem_core.yamltext.libyaml as libyaml

    outside_scalars = []
    gap_start = 0
    for scalar in libyaml.scalars(hide_colons(text)):
        start = scalar.start_mark.index
        end = scalar.end_mark.index
        gap = text[gap_start:start]
        if scalar.style in libyaml.BLOCK_SCALAR_STYLES:  # a comment may follow the | or > on its first line
            gap += text[start:end].partition("\n")[0]
        outside_scalars.append(gap)
        gap_start = end
    outside_scalars.append(text[gap_start:])
    return re.findall(r"#[^\r\n]*", "\n".join(outside_scalars))
