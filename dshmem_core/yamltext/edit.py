"""Writing YAML: new values as text, and the smallest edits that make existing text read as another value.

YAML has two styles. A *flow* list or mapping is in brackets: [a, b]. A *block* one has a line for each item or key.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dshmem_core.yamltext.nodes import Collection, Node, parse_nodes
from dshmem_core.yamltext.parse import Bare, Value, restore_colons

# JSON leaves these characters as they are, but YAML forbids them or takes them for line breaks.
_YAML_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)}
_as_json = json.JSONEncoder(ensure_ascii=False).encode  # `json.dumps` would make an encoder for each text


def inline(value: Value) -> str:
    """`value` as YAML on one line. Text is always quoted, so that no reader takes it for a number or a date."""
    if isinstance(value, Bare):
        return value
    if isinstance(value, str):
        return _as_json(value).translate(_YAML_ESCAPES)
    if isinstance(value, dict):
        return "{" + _inline_entries(value) + "}"
    return "[" + ", ".join(map(inline, value)) + "]"


def _inline_entries(mapping: Mapping[str, Value]) -> str:
    return ", ".join(f"{inline(key)}: {inline(value)}" for key, value in mapping.items())


def entry_lines(key: str, value: Value) -> list[str]:
    """The lines of one entry of a block mapping. A list of mappings becomes a block, and any other value one line."""
    if not key.isidentifier():
        key = inline(key)
    if not isinstance(value, list) or not any(isinstance(item, dict) for item in value):
        return [f"{key}: {inline(value)}"]
    lines = [f"{key}:"]
    for item in value:
        lines += [f"  {line}" for line in item_lines(item)]
    return lines


def item_lines(value: Value) -> list[str]:
    """The lines of one item of a block list, starting with its dash."""
    if not isinstance(value, dict) or not value:
        return [f"- {inline(value)}"]
    first, *rest = _mapping_lines(value)
    return [f"- {first}", *(f"  {line}" for line in rest)]


def _mapping_lines(mapping: Mapping[str, Value]) -> list[str]:
    lines = []
    for key, value in mapping.items():
        lines += entry_lines(key, value)
    return lines


def rewrite(text: str, old: Value, new: Value, newline: str) -> str:
    """`text`, which reads as `old`, edited so that it reads as `new`. New lines end in `newline`.

    `text` must end with a line break, unless it is all in brackets. Anchors and some rare layouts defeat the editor,
    so read the result again before saving it.
    """
    edits = list(_Editor(text, newline).change(parse_nodes(text), old, new))
    edits.sort(key=lambda edit: (edit.start, edit.end))  # insertions at one place keep their order
    parts = []
    copied_to = 0
    for edit in edits:
        parts.append(text[copied_to : edit.start])
        parts.append(edit.replacement)
        copied_to = max(copied_to, edit.end)
    parts.append(text[copied_to:])
    return "".join(parts)


class _Edit(NamedTuple):
    """The text from offset `start` up to `end` gives way to `replacement`. For an insertion the two are the same."""

    start: int
    end: int
    replacement: str


def _common_start(old: Sequence[Value], new: Sequence[Value]) -> int:
    """How many items at the start of two lists are the same."""
    for index, (old_item, new_item) in enumerate(zip(old, new, strict=False)):
        if old_item != new_item:
            return index
    return min(len(old), len(new))


class _Editor:
    """Works out the edits to one text. It changes nothing itself, so every offset refers to the text as it was."""

    def __init__(self, text: str, newline: str) -> None:
        self._text = text
        self._newline = newline

    def change(self, node: Node, old: Value, new: Value, key: Node | None = None) -> Iterator[_Edit]:
        """The edits that make `node` read as `new` rather than `old`. `key` is its key, if it is in a mapping."""
        if old == new:
            return
        if not isinstance(node, Collection) or not old or not new:  # there are no parts to keep
            yield self._replacement(node, old, new, key)
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from self._change_mapping(node, old, new)
        elif isinstance(old, list) and isinstance(new, list):
            yield from self._change_list(node, old, new)
        else:
            yield self._replacement(node, old, new, key)

    def _replacement(self, node: Node, old: Value, new: Value, key: Node | None) -> _Edit:
        """The edit that puts `new`, on one line, in the place of a whole node."""
        is_block = isinstance(node, Collection) and not node.is_flow
        if key is None or not (is_block or old == ""):
            return _Edit(node.start, node.end, inline(new))
        # The old value is missing, or has lines of its own. The new one goes on its key's line.
        key_text = self._text[key.start : key.end]
        return _Edit(self._entry_start(key), max(node.end, key.end), f"{key_text}: {inline(new)}")

    def _change_mapping(self, node: Collection, old: Mapping[str, Value], new: Mapping[str, Value]) -> Iterator[_Edit]:
        keys = node.children[::2]
        keeps_last = True
        for key, value in zip(keys, node.children[1::2], strict=True):
            name = key.scalar if key.scalar in old else restore_colons(key.scalar)
            keeps_last = name in new
            if name in new:
                yield from self.change(value, old[name], new[name], key)
            else:
                yield self._removal(node, self._entry_start(key), value)

        added = {name: value for name, value in new.items() if name not in old}
        if not added:
            return
        if node.is_flow:
            yield self._flow_append(node, _inline_entries(added), keeps_last=keeps_last)
        else:
            column = self._column(self._entry_start(keys[0]))
            yield self._new_lines(self._line_end(node), column, _mapping_lines(added))

    def _change_list(self, node: Collection, old: Sequence[Value], new: Sequence[Value]) -> Iterator[_Edit]:
        from difflib import SequenceMatcher  # here, since a read needs none

        # Most changes add to the end of a history, which leaves the matcher next to nothing to compare.
        same = _common_start(old, new)
        matcher = SequenceMatcher(None, [inline(item) for item in old[same:]], [inline(item) for item in new[same:]])
        keeps_last = True
        for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            # A run of old items becomes a run of new ones. They are paired off, and the rest are removed or added.
            indexes = range(same + old_start, same + old_stop)
            new_items = new[same + new_start : same + new_stop]
            for index, new_item in zip(indexes, new_items, strict=False):
                yield from self.change(node.children[index], old[index], new_item)
            for index in indexes[len(new_items) :]:
                item = node.children[index]
                keeps_last = index < len(old) - 1
                yield self._removal(node, item.start if node.is_flow else self._dash(item), item)
            added = new_items[len(indexes) :]
            if added:
                yield self._new_items(node, indexes.stop, added, keeps_last=keeps_last)

    def _new_items(self, node: Collection, index: int, items: Sequence[Value], *, keeps_last: bool) -> _Edit:
        """The edit that inserts `items` into a list, before the old item at `index`."""
        if node.is_flow:
            text = ", ".join(map(inline, items))
            if index == len(node.children):
                return self._flow_append(node, text, keeps_last=keeps_last)
            start = node.children[index].start
            return _Edit(start, start, f"{text}, ")
        lines = []
        for item in items:
            lines += item_lines(item)
        first_dash = self._dash(node.children[0])
        position = self._line_end(node.children[index - 1]) if index else self._line_start(first_dash)
        return self._new_lines(position, self._column(first_dash), lines)

    def _flow_append(self, node: Collection, text: str, *, keeps_last: bool) -> _Edit:
        """The edit that adds `text` at the end of a flow collection, whose last old part is kept or else removed."""
        if keeps_last:
            end = node.children[-1].end
            return _Edit(end, end, f", {text}")
        closing_bracket = node.end - 1  # the comma before the removed part is still there
        return _Edit(closing_bracket, closing_bracket, text)

    def _new_lines(self, position: int, column: int, lines: list[str]) -> _Edit:
        indent = " " * column
        return _Edit(position, position, "".join(indent + line + self._newline for line in lines))

    def _removal(self, parent: Collection, start: int, last: Node) -> _Edit:
        """The edit that removes the text from `start` through `last`, with its comma or its otherwise empty lines."""
        if parent.is_flow:
            comma = re.compile(r"\s*,[ \t]*").match(self._text, last.end)
            return _Edit(start, comma.end() if comma else last.end, "")
        line_start = self._line_start(start)
        line_end = self._line_end(last)
        rest_of_lines = self._text[line_start:start] + self._text[last.end : line_end]
        if rest_of_lines.isspace():
            return _Edit(line_start, line_end, "")
        return _Edit(start, last.end, "")

    def _entry_start(self, key: Node) -> int:
        """Where a mapping's entry starts: at its key, or at the question mark of a "? key"."""
        position = key.start
        while self._text.endswith((" ", "\t"), 0, position):
            position -= 1
        if self._text.endswith("?", 0, position):
            return position - 1
        return key.start

    def _line_start(self, position: int) -> int:
        return self._text.rfind("\n", 0, position) + 1

    def _column(self, position: int) -> int:
        return position - self._line_start(position)

    def _line_end(self, node: Node) -> int:
        """Where the line after a node's last one starts."""
        if node.block_scalar_end is not None:
            return self._line_start(node.block_scalar_end)
        return self._text.index("\n", node.end) + 1

    def _dash(self, item: Node) -> int:
        """Where the dash of a block list's item is. It may be on a line above the item."""
        end = item.start
        while True:
            start = self._line_start(end)
            line = self._text[start:end]
            if line.lstrip().startswith("-") or start == 0:
                return start + line.find("-")
            end = start - 1
