"""YAML to plain lists, dicts and strings, with every scalar as typed.

Values are built from the C parser's events. That is several times faster than a loader, and lets us stop at a limit
before deep nesting or an alias bomb costs anything.
"""

import re
from typing import Any

from dshmem_core.base.errors import DamagedError

MAX_DEPTH = 32
MAX_ALIASED = 4_000_000
_COLON = "\ufdd0"  # a noncharacter, which Unicode sets aside for such use


class Anchors:
    """The anchors that one file has defined so far. `uses` counts definitions and aliases."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.uses = 0
        self._aliased = 0

    def define(self, name: str, value: Any) -> None:
        self.values[name] = value
        self.uses += 1

    def resolve(self, name: str, depth: int) -> Any:
        if name not in self.values:
            raise ValueError(f"*{name} names no anchor; put text that starts with * in quotes")
        self.uses += 1
        self._charge(self.values[name], depth)
        return self.values[name]

    def _charge(self, value: Any, depth: int) -> None:
        self._aliased += 16 + len(value)
        if self._aliased > MAX_ALIASED:
            raise ValueError(f"aliases expand past the limit of {MAX_ALIASED:,} characters")
        if not isinstance(value, str):
            _check_depth(depth + 1)
            for item in value.values() if isinstance(value, dict) else value:
                self._charge(item, depth + 1)


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"nested deeper than the limit of {MAX_DEPTH}")


def _mapping(items: list[Any]) -> dict[str, Any]:
    keys = items[::2]
    try:
        mapping = dict(zip(keys, items[1::2], strict=True))
    except TypeError:
        raise ValueError("text that starts with { or [ must be in quotes") from None
    if len(mapping) < len(keys):
        seen: set[str] = set()
        twice = next(key for key in keys if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise ValueError(f'the key "{twice}" stands twice in one entry')
    if "<<" in mapping:
        bases = mapping.pop("<<")
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise ValueError("<< takes a mapping")
            mapping = base | mapping
    return mapping


def decode(data: bytes) -> str:
    """A file's text. Raises DamagedError unless it is UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DamagedError("not UTF-8; save the file as UTF-8", data.count(b"\n", 0, error.start) + 1) from error


def scannable(text: str) -> bytes:
    """`text` with a stand-in for each colon within a word. YAML allows [https://a.org], but the C parser does not."""
    return re.sub(r""":(?<=[^\s"']:)(?=[^\s,\[\]{}])""", _COLON, text).encode()


def restored(value: Any) -> Any:
    """What was read from `scannable` text, with its colons back."""
    if isinstance(value, dict):
        return {restored(key): restored(item) for key, item in value.items()}
    return value.replace(_COLON, ":") if isinstance(value, str) else [*map(restored, value)]


def _hint(why: str, text: str, index: int) -> str:
    """The likely cause of a syntax error, where the parser's own words do not show it."""
    if re.search("escape|hexdecimal", why):
        return "; put text with backslashes in single quotes"
    if "mapping values are not allowed" in why:
        return '; check the indentation, and put text that holds ": " in quotes'
    if text.startswith("```", index):
        return "; remove the ``` lines"
    if re.search(r"(?m)^[ -]*\w*(?::?[\xa0\u3000]|：)", text[max(0, index - 200) : index + 40]):
        return "; near it is a no-break or full-width space or colon, which must be an ASCII one"
    return ""


def _load_scannable(data: bytes, anchors: Anchors, marks: list[int]) -> Any:
    marks.clear()
    value = restored(load(data, anchors, marks))
    anchors.values.update(restored(anchors.values))
    return value


def load(data: bytes, anchors: Anchors | None = None, marks: list[int] | None = None) -> Any:
    """The one document in `data`, or "" if it has none. Raises DamagedError with the line.

    `marks` receives the character offsets at which each child of the top node starts, and that node's end.
    """
    from _ruamel_yaml import CParser
    from ruamel.yaml import error, events

    scalar, alias, stream_end = events.ScalarEvent, events.AliasEvent, events.StreamEndEvent
    starts = (events.MappingStartEvent, events.SequenceStartEvent)
    mapping_end, sequence_end = events.MappingEndEvent, events.SequenceEndEvent
    anchors = anchors or Anchors()
    next_event = CParser((text := decode(data)).encode()).get_event
    items: list[Any] = []
    parents: list[tuple[list[Any], Any]] = []
    try:
        while True:
            event = next_event()
            kind = type(event)
            if marks is not None and len(parents) == 1:
                marks.append(event.start_mark.index)
            if kind is scalar:
                value = event.value
                if event.ctag and not str(event.ctag).startswith("tag:yaml.org"):
                    raise ValueError("text that starts with ! must be in quotes")
            elif kind in starts:
                parents.append((items, event))
                _check_depth(len(parents))
                items = []
                continue
            elif kind is mapping_end or kind is sequence_end:
                value = items
                items, event = parents.pop()
                if kind is mapping_end:
                    value = _mapping(value)
            elif kind is alias:
                items.append(anchors.resolve(event.anchor, len(parents)))
                continue
            elif kind is stream_end:
                break
            else:
                continue
            if event.anchor:
                anchors.define(event.anchor, value)
            items.append(value)
    except ValueError as problem:
        raise DamagedError(str(problem), event.start_mark.line + 1) from problem
    except error.MarkedYAMLError as problem:
        colon = problem.problem == "found unexpected ':'" and not re.search(f"(?i){_COLON}|\\\\u0*fdd0", text)
        if colon and (again := scannable(text)) != text.encode():
            return _load_scannable(again, anchors, [] if marks is None else marks)
        unclosed = "quoted scalar" in (problem.context or "") or "simple key" in (problem.context or "")
        mark = problem.context_mark if unclosed else problem.problem_mark
        why = f"not valid YAML: {problem.problem} {problem.context or ''}".strip()
        if opened := re.search(r': +"[^"\n]*\n[^"]*"[^"\n]*\Z', text[max(0, mark.index - 2000) : mark.index]):
            why = "not valid YAML: a quote is not closed on the line where it opens"  # the next one closed it
            raise DamagedError(why, mark.line + 1 - opened[0].count("\n")) from None
        raise DamagedError(why + _hint(why, text, mark.index), mark.line + 1) from None
    except error.YAMLError as problem:
        line = data.count(b"\n", 0, getattr(problem, "position", 0)) + 1
        raise DamagedError("holds a control character, which YAML allows only as an escape", line) from problem
    documents = [document for document in items if document != ""]
    if len(documents) > 1:
        raise DamagedError("holds more than one YAML document; remove the --- between them")
    return documents[0] if documents else ""


def comments(text: str) -> list[str]:
    """The comments in valid YAML. Only the parser can tell them from a # inside a value."""
    if not re.search(r"(?<!\S)#", text):
        return []
    from _ruamel_yaml import CParser
    from ruamel.yaml import events

    gaps, done = [], 0
    for event in iter(CParser(scannable(text)).get_event, None):
        if isinstance(event, events.ScalarEvent):
            start, end = event.start_mark.index, event.end_mark.index
            header = text[start:end].partition("\n")[0] if event.style in ("|", ">") else ""
            gaps.append(text[done:start] + header)
            done = end
    return re.findall(r"#[^\r\n]*", "\n".join([*gaps, text[done:]]))
