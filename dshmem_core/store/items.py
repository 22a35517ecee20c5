"""Reading one item of a file of records as its writer meant it.

Nearly every item is as we wrote it, and is only parsed. One with a suspicious character or a key that we do not know
has its text mended (yamltext/mend.py) and its keys put right (meaning.py).
"""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from dshmem_core.base.errors import DamagedError, RepeatedKey
from dshmem_core.base.masking import mask
from dshmem_core.store.codec import Raw, read_record
from dshmem_core.store.fields import BY_KEY
from dshmem_core.store.formats import TEXT, TEXTS
from dshmem_core.store.layout import CANDIDATES
from dshmem_core.store.meaning import Doubt, Path, is_as_we_write, meant_candidate, meant_fact
from dshmem_core.store.spelling import meant_key
from dshmem_core.yamltext.as_written import read_as_written
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.mend import Shape, mend
from dshmem_core.yamltext.nodes import Collection, Node, parse_nodes
from dshmem_core.yamltext.parse import Anchors, decode
from hookspecs.facts import Candidate, Fact

# A sign with which YAML drops text in silence, where a word starts. The sign comes first for speed.
_SUSPICIOUS = re.compile(rb"[#&!](?<=[\s\[,].)")
# A line that starts like a key, with a colon that YAML does not take for one.
_LIKE_A_KEY = re.compile(rb"\n ++[^\s:\xef]++(?: ?\xef\xbc\x9a|:\S)")  # those bytes are the wide colon
_COMMA = re.compile("[,，、]")
# The lists of single words. A source or a subject is a phrase, which may hold a comma.
_PHRASE_LISTS = ("source", "former_subjects")
_WORD_LISTS = frozenset(key for key, field in BY_KEY.items() if field.format is TEXTS and key not in _PHRASE_LISTS)


class Item(NamedTuple):
    """A fact or a candidate, at each step from its text."""

    text: bytes
    """Its mended text, which is the one to edit. Each line has the number that it has in the typed text."""

    parsed: Raw
    """What YAML reads in that text."""

    raw: Raw
    """The same with its keys put right, which is what to change or to merge."""

    record: Fact | Candidate

    doubts: list[tuple[int, str]]
    """The line, from the item's first as 1, and the cause of each doubt. None keeps the record from being used."""


def read_item(file: str, list_file: YamlListFile, text: bytes, anchors: Anchors) -> Item:
    """The record in an item's text. Raises DamagedError, with a line that counts from the item's first."""
    as_written = read_as_written(text)  # all its text is in quotes, where nothing needs mending
    if as_written or not (_SUSPICIOUS.search(text) or _LIKE_A_KEY.search(text)):
        complaints: list[str] = []
        try:
            raw = as_written or list_file.read(text, anchors)
            record = read_record(file, raw, complaints.append)
        except DamagedError:
            pass  # it may be mended, or else be named more exactly
        else:
            is_understood = not complaints and is_as_we_write(raw, is_candidate=file == CANDIDATES)
            if is_understood and (as_written or not _has_comma(raw)):
                return Item(text, raw, raw, record, [])
    return _read_typed(file, list_file, text, anchors)


def mended_text(list_file: YamlListFile, text: bytes) -> bytes:
    """An item's text as valid YAML, if it can be made so."""
    mended = mend(decode(text), _shape_of, list_file.has_alias).text
    with suppress(DamagedError):  # as for an alias, which needs the rest of its file
        mended, _ = _parse(list_file, mended, Anchors())
    return mended.encode()


def restyled(text: bytes, origin: YamlListFile, target: YamlListFile, anchors: Anchors | None = None) -> bytes:
    """As `target.restyle`, for an item that may need mending. Between files of one style, it stays as typed."""
    if anchors or not target.has_style_of(origin):
        text = mended_text(origin, text)
    return target.restyle(text, origin, anchors)


def _has_comma(raw: Raw) -> bool:
    return any(_COMMA.search("".join(raw[key])) for key in _WORD_LISTS if key in raw)


def _shape_of(typed: str) -> Shape:
    key = meant_key(typed)
    if not key:
        return Shape.UNKNOWN
    if key == "history":
        return Shape.RECORDS
    if key in _WORD_LISTS:
        return Shape.WORDS
    if key == "fact" or BY_KEY[key].format is TEXT:
        return Shape.PHRASES if typed.lower() == f"{key}s" else Shape.TEXT  # "notes" may well be a list
    return Shape.PHRASES if BY_KEY[key].format is TEXTS else Shape.WORD


def _read_typed(file: str, list_file: YamlListFile, typed: bytes, anchors: Anchors) -> Item:
    mended = mend(decode(typed), _shape_of, list_file.has_alias)
    text, parsed = _parse(list_file, mended.text, anchors)
    doubts: list[Doubt] = []
    raw = parsed
    if isinstance(parsed, dict):
        raw = meant_candidate(parsed, doubts) if file == CANDIDATES else meant_fact(parsed, doubts)

    placed = list(mended.doubts)
    if doubts:
        yaml = f"[{text}]" if list_file.flow else text
        nodes = parse_nodes(yaml)
        for doubt in doubts:
            line = yaml.count("\n", 0, _offset(nodes, (0, *doubt.path))) + 1
            if doubt.is_damage:
                raise DamagedError(doubt.why, line)
            placed.append((line, mask(doubt.why)))
    return Item(text.encode(), parsed, raw, read_record(file, raw), sorted(placed))


def _parse(list_file: YamlListFile, text: str, anchors: Anchors) -> tuple[str, Any]:
    """The text, and what it reads as. An optional key that stands twice gets a capital, so that both are read."""
    while True:
        try:
            return text, list_file.read(text.encode(), anchors)
        except RepeatedKey as error:
            field = BY_KEY.get(error.key)
            lines = text.split("\n")
            key = re.escape(error.key)
            before, *after = re.split(rf"\b{key}(?=:)", lines[error.line - 1])
            if not field or field.is_essential or len(after) != 1:
                raise
            lines[error.line - 1] = before + error.key.capitalize() + after[0]
            text = "\n".join(lines)


def _offset(node: Node, path: Path) -> int:
    """Where the key at the end of a path stands. For one that came through an alias, where the alias stands."""
    offset = node.start
    for step in path:
        if not isinstance(node, Collection):
            break
        if isinstance(step, int):
            node = node.children[step]
            offset = node.start
            continue
        entries = zip(node.children[::2], node.children[1::2], strict=True)
        key, node = next((entry for entry in entries if entry[0].scalar == step), (node, Node(offset)))
        offset = key.start
    return offset
