"""Cutting Markdown into its entries, or into its sections. The text of each stays as it was typed."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt

_MAX_JOINED = 1_500  # characters; a list that is longer with its lead-in goes item by item
_MAX_PART = 6_000  # characters of one entry or section
_ITEMS = ("list_item", "step")  # the types of block
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])(?:\s+|\Z)")
_ANY_BULLET = re.compile(r"\A([ \t]*)[-*+•◦▪‣·][ \t]+(?![-*] )")  # but not the rule "* * *"
_FENCE = re.compile(r"\s*(?:```|~~~)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SEPARATOR = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)  # between the entries of Hermes's files
_LABELLED_LINE = re.compile(r"\n(?=\*\*[^*\n]{1,60}(?:[:：]\*\*|\*\*[:：]))")  # it starts an entry, even in a paragraph
_QUOTE_MARK = re.compile(r"^ *> ?", re.MULTILINE)
_LINK_LINE = re.compile(r"\[[^\]\n]*\]\([^)\n]*\.md\)")

_parser = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


class Entry(NamedTuple):
    """One statement of a file."""

    headings: tuple[str, ...]
    """The headings that it stands under, the outermost first."""

    text: str
    """Its text, without the bullet."""

    line: int
    """The line on which it starts."""

    is_item: bool = False
    """Whether it starts with an item of a list."""


class _Block(NamedTuple):
    """A block at the top level of a file, or an item of a list there."""

    type: str
    """The parser's name for it, such as `paragraph`; `step` for an item of a numbered list."""

    headings: tuple[str, ...]
    text: str
    line: int


def entries(body: str) -> Iterator[Entry]:
    """Yield each list item and paragraph, with the code, table or list that it leads into."""
    body = tidied(body)
    if _SEPARATOR.search(body):
        found = _separated(body)
    else:
        blocks = _blocks(body)
        found = (entry for _, section in groupby(blocks, key=_headings) for entry in _entries_of(list(section)))
    for entry in found:
        for part in _parts(entry.text):
            yield entry._replace(text=part)


def sections(body: str) -> dict[str, Entry]:
    """Return the text under each heading, by a name of its own. What comes before any heading is named ""."""
    found = {}
    seen: Counter[str] = Counter()
    for headings, group in groupby(_blocks(body), key=_headings):
        blocks = list(group)
        heading = headings[-1] if headings else ""
        for part in _parts(_joined(blocks)):
            seen[heading] += 1
            name = heading if seen[heading] == 1 else f"{heading} part {seen[heading]}".strip()
            found[name] = Entry(headings, part, blocks[0].line)
    return found


def tidied(body: str) -> str:
    """Return a text with dashes for bullets and plain spaces, but for its code, so that their style changes nothing."""
    lines = []
    is_in_code = False
    for line in body.split("\n"):
        if _FENCE.match(line):
            is_in_code = not is_in_code
        lines.append(line if is_in_code else _ANY_BULLET.sub(r"\1- ", line.replace("\xa0", " ")).rstrip())
    return "\n".join(lines)


def _headings(block: _Block) -> tuple[str, ...]:
    return block.headings


def _separated(body: str) -> Iterator[Entry]:
    line = 1
    for piece in _SEPARATOR.split(body):
        if piece.strip():
            blank_lines = piece[: len(piece) - len(piece.lstrip())].count("\n")
            yield Entry((), piece.strip(), line + blank_lines)
        line += piece.count("\n")


def _blocks(body: str) -> Iterator[_Block]:
    lines = body.split("\n")
    by_level: dict[str, str] = {}  # the headings in force, by their tags h1 to h6
    tokens = _parser.parse(body)
    for place, token in enumerate(tokens):
        type = token.type.removesuffix("_open")
        is_item = type == "list_item" and token.level == 1
        if not token.map or not (is_item or token.level == 0) or type in ("bullet_list", "ordered_list", "hr"):
            continue
        if type == "heading":
            by_level = {tag: heading for tag, heading in by_level.items() if tag < token.tag}
            by_level[token.tag] = tokens[place + 1].content
            continue
        start, end = token.map
        text = "\n".join(line.rstrip() for line in lines[start:end])
        if type == "html_block":
            text = _COMMENT.sub("", text)
        if type == "blockquote":
            text = _QUOTE_MARK.sub("", text)
        if is_item and token.markup in (".", ")"):
            type = "step"
        headings = tuple(filter(None, by_level.values()))
        for piece in _LABELLED_LINE.split(text) if type in ("paragraph", "blockquote") else [text]:
            if piece.strip():
                yield _Block(type, headings, piece.strip("\n"), start + 1)
            start += piece.count("\n") + 1


def _entries_of(blocks: list[_Block]) -> Iterator[Entry]:
    """Yield the entries of one section."""
    groups: list[list[_Block]] = []
    for block in blocks:
        if groups and _continues(groups[-1], block):
            groups[-1].append(block)
        else:
            groups.append([block])
    for first, *rest in groups:
        text = _joined([first, *rest])
        if len(text) <= _MAX_JOINED or not any(block.type in _ITEMS for block in rest):
            is_list = rest and rest[0].type == first.type
            yield Entry(first.headings, text if is_list else _bare(text), first.line, first.type in _ITEMS)
        elif first.type == "paragraph":
            yield from (Entry(one.headings, f"{first.text}\n{_bare(one.text)}", one.line) for one in rest)
        else:
            yield from (Entry(one.headings, _bare(one.text), one.line, is_item=True) for one in (first, *rest))


def _continues(group: list[_Block], block: _Block) -> bool:
    """Whether a block would lose its sense without those before it, as the items after "Never:" would."""
    first = group[0]
    if block.type in ("fence", "code_block"):
        return True
    if block.type == "paragraph" or _LINK_LINE.match(_bare(block.text)):
        return False
    if first.headings and first.headings[-1].endswith((":", "：")) and first.type == block.type:
        return True
    if first.type == "step":
        return block.type == "step"
    if block.type == "step" and group[-1].type == "list_item":  # another list begins
        return False
    is_bold_line = re.fullmatch(r"\*\*[^*\n]+\*\*", first.text)
    return first.type == "paragraph" and bool(first.text.rstrip("*_").endswith((":", "：")) or is_bold_line)


def _bare(text: str) -> str:
    return _BULLET.sub("", text).strip()


def _joined(blocks: list[_Block]) -> str:
    return "\n".join(block.text for block in blocks)


def _parts(text: str) -> Iterator[str]:
    """Yield a text in parts that each fit a fact, cut between lines where it has any."""
    start = 0
    while len(text) - start > _MAX_PART:
        end = text.rfind("\n", start + 1, start + _MAX_PART)
        if end < 0:
            end = text.rfind(" ", start + 1, start + _MAX_PART)
        if end < 0:
            end = start + _MAX_PART
        yield text[start:end].strip()
        start = end
    if text[start:].strip():
        yield text[start:].strip()
