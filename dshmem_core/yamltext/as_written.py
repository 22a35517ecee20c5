"""A quick way to read an item that is laid out just as `edit.item_lines` writes it, which nearly all are.

It takes a fifth of the parser's time, and gives the same value. Any other text is left to the parser.
"""

import re
from typing import Any

import msgspec

# With these escapes alone, a text in double quotes means the same in YAML and in JSON.
_QUOTED = r'"(?:[^"\\\n]++|\\["\\nt])*+"'
_LINE = re.compile(
    r"(?m)^(?P<start>- |  |    - |      )(?P<key>[a-z_]{1,40}):"
    rf'(?: "(?P<text>[^"\\\n]++)"| (?P<json>{_QUOTED}|\[(?:{_QUOTED}(?:, {_QUOTED})*+)?\])| (?P<word>[a-z0-9]++))?\n'
)
_ITEM = "- "
_INNER_ITEM = "    - "
_INNER_ENTRY = "      "


def read_as_written(item_text: bytes) -> dict[str, Any] | None:
    """The mapping in one item of a block list; None unless each of its lines is as we write them."""
    lines = _lines(item_text)
    if not lines:
        return None
    item: dict[str, Any] = {}
    inner: list[dict[str, Any]] | None = None  # the list of mappings, such as a history, that the line is in
    for start, key, text, json, word in lines:
        if start == _INNER_ITEM and inner is not None:
            mapping: dict[str, Any] = {}
            inner.append(mapping)
        elif start == _INNER_ENTRY and inner:
            mapping = inner[-1]
        elif start in (_INNER_ITEM, _INNER_ENTRY) or inner == [] or (start == _ITEM and item):
            return None
        else:
            mapping = item
            inner = None

        if key in mapping:
            return None
        if text or word:
            mapping[key] = text or word
        elif json:
            mapping[key] = msgspec.json.decode(json)
        elif mapping is item:
            mapping[key] = inner = []
        else:
            return None
    return None if inner == [] else item


def _lines(item_text: bytes) -> list[tuple[str, str, str, str, str]]:
    """The groups of `_LINE` for each line; none if any line does not match."""
    try:
        text = item_text.decode()
    except UnicodeDecodeError:
        return []
    is_plain = text.replace("\n", "").isprintable()  # YAML forbids some other characters, and breaks lines at some
    if not is_plain or not text.startswith(_ITEM) or not text.endswith("\n"):
        return []
    lines = _LINE.findall(text)
    return lines if len(lines) == text.count("\n") else []
