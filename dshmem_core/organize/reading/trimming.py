"""Cutting a long answer, or a long paste, down to the parts from which the organizer can learn."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from dshmem_core.base.text import fold, size, split_terms
from dshmem_core.organize.language.patterns import Pattern, any_of
from hookspecs.hosts import Message

GAP = " […] "  # stands for what was left out
MAX_SENTENCE_CHARACTERS = 240
EDGE_BYTES = 500  # of an answer's start, and of its end, which is where it comes to the point
CODE_LINES = 5  # of a block, with its fences; so short a block is often a command that works
MIN_SHARED_TERMS = 2  # by which a reply refers to a sentence
MAX_PICKING_CHARACTERS = 300  # in a longer reply, a number is seldom a choice
MIN_LONG_PASTE_CHARACTERS = 3_000
PASTE_EDGE_CHARACTERS = 600  # kept of a long paste's start, and of its end
MIN_OUTPUT_LINES = 20  # so many lines in a row that are not prose count as pasted
MIN_PROSE_WORDS = 4

FINDINGS = (
    Pattern(
        "causes", r"\b(?:because|causes?d?|turn(?:s|ed) out|due to|the (?:problem|issue|bug) (?:is|was))\b", "due to"
    ),
    Pattern("remedies", r"\b(?:the fix|fixed by|workaround|instead|must|requires?|only works)\b", "workaround"),
    Pattern("advice", r"\b(?:recommend\w*|suggest\w*|propos\w+|decid\w+)\b", "recommended"),
    Pattern("Chinese findings", r"因为|原因|导致|根因|必须|改用|建议|推荐|结论|解决", "原因"),
)
_FINDING = re.compile(any_of(FINDINGS), re.IGNORECASE)
# "2. ", "**B)** ", "### Option C: ", "方案二："
_OPTION = re.compile(
    r"(?i)[#*|\- ]{0,8}(?:(?:option|方案|选项) ?(?P<named>\d\d?|[a-h一二三四五])(?![a-z])"
    r"|[(（]?(?P<bare>\d\d?|[a-h])(?:[.:](?=[ *])|[)）、：]))"
)
_PICK = re.compile(
    r"(?<![a-z0-9'.])(?:\d\d?|[a-h])(?![a-z0-9'])|first|second|third|fourth|fifth|(?<=[第案项])[一二三四五]"
)
_NUMBERS = dict(zip(["first", "second", "third", "fourth", "fifth", *"一二三四五"], "1234512345", strict=True))
_SENTENCE_END = re.compile(r"(?<=[a-z`)][.!?] )|(?<=[。！？])")
_WORD = re.compile(r"[\u3040-\u9fff]|(?<!\S)[^\W\d_]+[,.!?]?(?!\S)")  # a Chinese character counts as one
# A line that starts with an indent, a bracket, a prompt, a time or a log level.
_OUTPUT_START = re.compile(r"\s|[\[{$>]|\d+[-:/]\d|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|PASS|FAIL)\b")


class _Worth(IntEnum):
    """Why a sentence is kept, from the weakest reason to the strongest."""

    CODE = 0
    DETAIL = 1
    LEAD = 2  # the first sentence of a line
    FINDING = 3
    OPENING = 4
    REFERRED_TO = 5
    OPTION = 6
    CONCLUSION = 7
    PICKED = 8


class _Sentence(NamedTuple):
    text: str
    """With the white space that follows it."""
    worth: _Worth


def _label(text: str) -> str:
    return _NUMBERS.get(text, text.lower())


def _option_label(line: str) -> str:
    """The number or letter with which a line starts an item of a list, if it does."""
    found = _OPTION.match(line)
    return _label(found["named"] or found["bare"]) if found else ""


def _picks(reply: str) -> set[str]:
    """The numbers and letters by which a reply may choose from a list."""
    if len(reply) > MAX_PICKING_CHARACTERS:
        return set()
    return {_label(pick) for pick in _PICK.findall(fold(reply))}


def is_picked_from(answer: str, reply: str) -> bool:
    """Whether an answer has a list of which the reply names an item, as "do c" does."""
    return not _picks(reply).isdisjoint(map(_option_label, answer.splitlines()))


def _terms(text: str) -> set[str]:
    """The terms that are long enough to tell one sentence from another."""
    return {term for term in split_terms(fold(text)) if size(term) > 4}


def _split(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(line):
        for start in range(0, len(sentence), MAX_SENTENCE_CHARACTERS):
            yield sentence[start : start + MAX_SENTENCE_CHARACTERS]


def _sentences(answer: str, reply: str) -> Iterator[_Sentence]:
    """An answer's sentences, each with what it is worth wherever it stands."""
    picks = _picks(reply)
    reply_terms = _terms(reply)
    is_code = False
    code_lines = 0
    item = ""  # the label of the list item that the line is in
    for line in re.findall(r"[^\n]+\n*", answer):
        is_fence = line.lstrip().startswith("```")
        if is_fence:
            is_code = not is_code
        code_lines = code_lines + 1 if is_code or is_fence else 0
        label = "" if is_code else _option_label(line)
        if label or (line.startswith("#") and not is_code):
            item = label
        for number, text in enumerate(_split(line)):
            if is_code or is_fence:
                worth = _Worth.LEAD if item in picks or code_lines <= CODE_LINES else _Worth.CODE
            elif label and number == 0:
                worth = _Worth.PICKED if label in picks else _Worth.OPTION
            elif item in picks or len(_terms(text) & reply_terms) >= MIN_SHARED_TERMS:
                worth = _Worth.REFERRED_TO
            elif _FINDING.search(text):
                worth = _Worth.FINDING
            else:
                worth = _Worth.DETAIL if number else _Worth.LEAD
            yield _Sentence(text, worth)


def _raise_edge(sentences: list[_Sentence], positions: range, worth: _Worth, room: int) -> None:
    """Give the sentences at one end of an answer at least this worth: one, and then as many as fit the room."""
    for position in positions:
        sentence = sentences[position]
        if sentence.worth == _Worth.CODE:
            continue
        room -= size(sentence.text)
        sentences[position] = sentence._replace(worth=max(sentence.worth, worth))
        if room <= 0:
            break


def trim_answer(answer: str, reply: str, max_bytes: int) -> str:
    """The answer within `max_bytes`: its conclusion and what the person's `reply` refers to, then what else fits."""
    if size(answer) <= max_bytes:
        return answer
    sentences = list(_sentences(answer, reply))
    edge_bytes = min(EDGE_BYTES, max_bytes // 5)
    _raise_edge(sentences, range(len(sentences)), _Worth.OPENING, edge_bytes)
    _raise_edge(sentences, range(len(sentences) - 1, -1, -1), _Worth.CONCLUSION, edge_bytes)

    def rank(position: int) -> tuple[int, int]:
        worth = sentences[position].worth
        return -worth, -position if worth == _Worth.CONCLUSION else position

    kept = set()
    room = max_bytes - size(GAP)
    for position in sorted(range(len(sentences)), key=rank):
        cost = size(sentences[position].text)
        if position - 1 not in kept and position + 1 not in kept:
            cost += size(GAP)
        if cost <= room:
            room -= cost
            kept.add(position)

    parts = []
    for is_kept, positions in groupby(range(len(sentences)), key=kept.__contains__):
        parts.append("".join(sentences[position].text for position in positions) if is_kept else GAP)
    return "".join(parts).strip()


def _is_prose(line: str) -> bool:
    words = len(_WORD.findall(line))
    return words >= MIN_PROSE_WORDS and 2 * words > len(line.split()) and not _OUTPUT_START.match(line)


def _unmarked_pastes(text: str) -> Iterator[tuple[int, int]]:
    """Where a text has many lines in a row that nobody would type, such as a program's output."""
    start = 0
    for is_prose, group in groupby(text.splitlines(keepends=True), key=_is_prose):
        lines = list(group)
        end = start + sum(map(len, lines))
        if not is_prose and len(lines) >= MIN_OUTPUT_LINES:
            yield start, end
        start = end


def without_long_pastes(message: Message) -> list[tuple[int, int]]:
    """The start and end of each part of the person's message that is sent: all but the middle of a long paste."""
    length = len(message.text)
    if length < MIN_LONG_PASTE_CHARACTERS:
        return [(0, length)]
    spans = []
    position = 0
    for start, end in sorted([*message.pasted, *_unmarked_pastes(message.text)]):
        end = min(end, length)
        if end - max(start, position) >= MIN_LONG_PASTE_CHARACTERS:
            spans.append((position, max(start, position) + PASTE_EDGE_CHARACTERS))
            position = end - PASTE_EDGE_CHARACTERS
    return [*spans, (position, length)]
