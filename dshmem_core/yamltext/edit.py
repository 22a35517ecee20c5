"""Writing YAML: new values as text, and the smallest edit that turns one record's text into another value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dshmem_core.yamltext.parse import restored, scannable

_UNPRINTABLE = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)}
_Edit = tuple[int, int, str]


class Bare(str):
    """A number or boolean, written without quotes."""


def inline(value: Any) -> str:
    """`value` on one line."""
    if isinstance(value, Bare):
        return value
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).translate(_UNPRINTABLE)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(inline, value)) + "]"


def entry_lines(key: str, value: Any) -> list[str]:
    """A mapping's entry in block style."""
    key = key if key.isidentifier() else inline(key)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [f"{key}:", *(f"  {line}" for item in value for line in item_lines(item))]
    return [f"{key}: {inline(value)}"]


def item_lines(value: Any) -> list[str]:
    """A list's item in block style."""
    if not isinstance(value, dict) or not value:
        return [f"- {inline(value)}"]
    first, *rest = (line for key, item in value.items() for line in entry_lines(key, item))
    return [f"- {first}", *(f"  {line}" for line in rest)]


def rewrite(text: str, old: Any, new: Any, newline: str) -> str:
    """`text`, which reads as `old` and has no anchors, edited so that it reads as `new`."""
    from ruamel.yaml.cyaml import CBaseLoader

    loader: Any = CBaseLoader(scannable(text))
    loader.check_node()  # not get_single_node: a "---" may follow the record
    edits = list(_Editor(text, newline).change(loader.get_node(), old, new))
    loader.__dict__.clear()  # it refers to itself, and its large buffers would wait for the collector
    parts, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], replacement]
        done = max(done, end)
    return "".join(parts) + text[done:]


class _Editor:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.newline = text, newline

    def change(self, node: Any, old: Any, new: Any, after: int | None = None) -> Iterator[_Edit]:
        """The edits for one node. `after` is where its key ends, if it has one."""
        if old == new:
            return
        if old and new and isinstance(old, dict) and isinstance(new, dict):
            yield from self._mapping(node, old, new)
        elif old and new and isinstance(old, list) and isinstance(new, list):
            yield from self._sequence(node, old, new)
        elif after is not None and (old == "" or self._is_block(node)):
            yield after, max(self._end(node), after), f": {inline(new)}"
        else:
            yield node.start_mark.index, self._end(node), inline(new)

    def _mapping(self, node: Any, old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
        for key, value in node.value:
            if (name := key.value if key.value in old else restored(key.value)) in new:
                yield from self.change(value, old[name], new[name], key.end_mark.index)
            else:
                yield self._removal(node, key.start_mark.index, value)
        added = {key: value for key, value in new.items() if key not in old}
        if added and node.flow_style:
            yield self._flow_append(node, inline(added)[1:-1], kept=name in new)
        elif added:
            lines = [line for key, value in added.items() for line in entry_lines(key, value)]
            yield self._insertion(self._line_end(node), node.value[0][0].start_mark.column, lines)

    def _sequence(self, node: Any, old: list[Any], new: list[Any]) -> Iterator[_Edit]:
        from difflib import SequenceMatcher

        same = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        matcher = SequenceMatcher(None, [inline(item) for item in old[same:]], [inline(item) for item in new[same:]])
        kept_last = True
        for _, *bounds in matcher.get_opcodes():
            start, stop, new_start, new_stop = (same + bound for bound in bounds)
            for index in range(start, stop):
                item = node.value[index]
                if new_start < new_stop:
                    yield from self.change(item, old[index], new[new_start])
                    new_start += 1
                else:
                    kept_last = index < len(old) - 1
                    yield self._removal(node, item.start_mark.index if node.flow_style else self._dash(item), item)
            if added := new[new_start:new_stop]:
                yield self._items(node, stop, added, kept_last)

    def _items(self, node: Any, index: int, added: list[Any], kept_last: bool) -> _Edit:
        if node.flow_style and index == len(node.value):
            return self._flow_append(node, inline(added)[1:-1], kept=kept_last)
        if node.flow_style:
            start = node.value[index].start_mark.index
            return start, start, inline(added)[1:-1] + ", "
        dash = self._dash(node.value[0])
        first_line = self._line_start(dash)
        position = self._line_end(node.value[index - 1]) if index else first_line
        return self._insertion(position, dash - first_line, [line for item in added for line in item_lines(item)])

    def _flow_append(self, node: Any, text: str, *, kept: bool) -> _Edit:
        if kept:
            end = self._end(self._last(node))
            return end, end, f", {text}"
        return node.end_mark.index - 1, node.end_mark.index - 1, text

    def _insertion(self, position: int, column: int, lines: list[str]) -> _Edit:
        return position, position, "".join(" " * column + line + self.newline for line in lines)

    def _removal(self, parent: Any, start: int, last: Any) -> _Edit:
        """Takes out the text from `start` through `last`, and its lines if nothing else is on them."""
        end = self._end(last)
        if parent.flow_style:
            comma = re.compile(r"\s*,[ \t]*").match(self.text, end)
            return start, comma.end() if comma else end, ""
        line_start, line_end = self._line_start(start), self._line_end(last)
        if (self.text[line_start:start] + self.text[end:line_end]).isspace():
            return line_start, line_end, ""
        return start, end, ""

    def _is_block(self, node: Any) -> bool:
        return isinstance(node.value, list) and not node.flow_style

    def _last(self, node: Any) -> Any:
        last = node.value[-1]
        return last[1] if isinstance(last, tuple) else last

    def _end(self, node: Any) -> int:
        """Where a node's own text ends. The parser's mark for a block runs on over comments and blank lines."""
        while self._is_block(node):
            node = self._last(node)
        start: int = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip(" \t\r\n"))

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def _line_end(self, node: Any) -> int:
        while self._is_block(node):
            node = self._last(node)
        if getattr(node, "style", None) in ("|", ">"):  # its blank lines may be a part of its value
            return self._line_start(node.end_mark.index)
        return self.text.index("\n", self._end(node)) + 1

    def _dash(self, item: Any) -> int:
        """Where the dash before a block list's item is."""
        end: int = item.start_mark.index
        while True:
            start = self._line_start(end)
            line = self.text[start:end]
            if line.lstrip().startswith("-") or not start:
                return start + line.find("-")
            end = start - 1
