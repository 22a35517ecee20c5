"""Finding the lines of a memory's files that hold a secret, wherever a person may have typed one.

A record is judged as it reads, since its subject may be what shows its value to be a secret. Comments, the brief and
whatever cannot be parsed are judged as plain text.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.masking import find_secrets, mask, mask_value
from dshmem_core.base.text import parse_bool
from dshmem_core.store.items import read_item
from dshmem_core.store.layout import CANDIDATES, FACTS
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors, comments

_VALUE_KEYS = ("value", "previous")  # the keys whose label is the record's subject
_FRAGMENT = 12  # characters of a secret, by which its line is found
# A record's subject or value in text that is not parsed, such as "#   value: butterfly".
_RECORD_LINE = re.compile(r"[\s#-]*+(?P<key>fact|value): (?P<text>.*)")


class SecretFinder:
    """Finds secrets in files. A record or line that it has accepted once costs nothing when it comes again."""

    def __init__(self) -> None:
        self._accepted: set[bytes] = set()

    def accept(self, path: str, data: bytes) -> None:
        """From now on, pass over the records and lines of this file."""
        self._accepted.update(_list_file(path, data) or ())
        self._accepted.update(data.splitlines())

    def lines(self, path: str, data: bytes) -> list[int]:
        """Return the numbers of the lines on which a secret starts, counting from 1."""
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16", errors="replace").encode()
        file = _list_file(path, data)
        if file:
            found = self._in_list(file)
        elif path.endswith((".json", ".jsonl")):
            found = self._in_json_lines(data)
        else:
            found = self._in_plain(data)
        return sorted({index + 1 for index in found})

    # Each of these yields the indexes of lines, counting from 0.

    def _in_plain(self, data: bytes) -> Iterator[int]:
        lines = data.splitlines()
        for index in _in_text(b"\n".join(lines).decode(errors="replace")):
            if lines[index] not in self._accepted:
                yield index

    def _in_json_lines(self, data: bytes) -> Iterator[int]:
        lines = data.splitlines()
        other_lines = [b""] * len(lines)
        for index, line in enumerate(lines):
            if line in self._accepted:
                continue
            try:
                if any(_secret_starts(json.loads(line))):
                    yield index
            except (ValueError, RecursionError):
                other_lines[index] = line
        yield from self._in_plain(b"\n".join(other_lines))

    def _in_list(self, file: YamlListFile) -> Iterator[int]:
        yield from self._in_plain(file.head)
        anchors = Anchors()
        for position, item in enumerate(file):
            is_accepted = item in self._accepted
            if is_accepted and b"&" not in item:  # one with an anchor is read for the sake of later ones
                continue
            found = _in_record(file, item, anchors)
            if not found:
                self._accepted.add(item)
            elif not is_accepted:
                yield from (file.line(position) - 1 + index for index in found)
        lines_before_tail = file.data.count(b"\n") - file.tail.count(b"\n")
        yield from (lines_before_tail + index for index in self._in_plain(file.tail))


def _list_file(path: str, data: bytes) -> YamlListFile | None:
    if path.endswith((".yaml", ".yml")):
        with suppress(DamagedError):
            return YamlListFile(data)
    return None


def _in_record(file: YamlListFile, item: bytes, anchors: Anchors) -> list[int]:
    """Return the indexes of the lines with a secret in one record's text, which includes its comments."""
    text = item.decode(errors="replace")
    try:
        text, record = _as_meant(file, item, anchors)
    except DamagedError:
        return list(_in_text(text))
    starts = list(_secret_starts(record))
    if "#" in text:
        remarks = comments(f"[{text}]" if file.flow else text)
        starts += [remarks[index] for index in _in_text("\n".join(remarks))]
    # A secret that is written with escapes is not found as it reads, and gets the record's first line.
    return [text.count("\n", 0, max(text.find(start), 0)) for start in starts]


def _as_meant(file: YamlListFile, item: bytes, anchors: Anchors) -> tuple[str, object]:
    """Return an item as valid YAML, and what it reads as. A record's keys are put right, since they label its text."""
    for kind_of_file in (FACTS, CANDIDATES):
        with suppress(DamagedError):
            meant = read_item(kind_of_file, file, item, anchors)
            return meant.text.decode(), meant.raw
    return item.decode(errors="replace"), file.read(item, anchors)


def _in_text(text: str) -> Iterator[int]:
    """Yield the indexes of the lines with a secret in plain text."""
    index = 0
    counted_to = 0
    for secret in find_secrets(text):
        index += text.count("\n", counted_to, secret.start)
        counted_to = secret.start
        yield index

    subject = ""
    for index, line in enumerate(text.split("\n")):
        found = _RECORD_LINE.match(line)
        if not found:
            continue
        typed = found["text"].strip().strip("\"'")
        if found["key"] == "fact":
            subject = typed
        elif mask_value(subject, typed) != typed:
            yield index


def _is_literal(record: dict[object, object], key: object) -> bool:
    """Return whether `literal: true` covers one key of a record or a version."""
    versions = record.get("history")
    if key == "history" and "value" in record:
        return False  # in the short form, the mark is the newest version's
    if key != "history" and isinstance(versions, list):  # a fact's subject and tags go by its versions
        for version in versions:
            if isinstance(version, dict) and _is_literal(version, "value"):
                return True
    try:
        return parse_bool(str(record.get("literal", "")))
    except ValueError:
        return False


def _secret_starts(node: object, *, key: str = "", subject: str = "", literal: bool = False) -> Iterator[str]:
    """Yield the first characters of each secret in parsed YAML or JSON. `key` is the one under which `node` stands."""
    if isinstance(node, dict):
        subject = str(node.get("fact", subject))
        for inner_key, inner in node.items():
            is_literal = literal or _is_literal(node, inner_key)
            if mask(str(inner_key), literal=is_literal) != str(inner_key):
                yield str(inner_key)
            yield from _secret_starts(inner, key=str(inner_key), subject=subject, literal=is_literal)
    elif isinstance(node, list):
        for inner in node:
            yield from _secret_starts(inner, key=key, subject=subject, literal=literal)
    elif isinstance(node, str):
        masked = mask_value(subject if key in _VALUE_KEYS else key, node, literal=literal)
        if masked != node:
            start = _first_difference(node, masked)
            yield node[start : start + _FRAGMENT].split("\n")[0] or node


def _first_difference(typed: str, masked: str) -> int:
    for index, (one, other) in enumerate(zip(typed, masked, strict=False)):
        if one != other:
            return index
    return 0
