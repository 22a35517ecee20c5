"""Which parts of a message are its writer's own words, and which were pasted, quoted or passed on."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dshmem_core.organize.language import paste_signs
from dshmem_core.organize.language.orders import addresses_an_ai, is_order, is_standing_order
from dshmem_core.organize.language.patterns import CompiledOnUse, any_of
from dshmem_core.organize.language.terms import comparable

Span = tuple[int, int]

MAX_LEAD_IN_CHARACTERS = 200
MAX_ADOPTED_CHARACTERS = 300  # of a command or a setting that the user puts in a block of its own

_BLOCK = re.compile(any_of(paste_signs.BLOCKS), re.MULTILINE)
_OUTPUT_LINE = re.compile(r"^[ \t]*" + any_of(paste_signs.OUTPUT_LINES), re.MULTILINE)
_DOCUMENT_START = re.compile(any_of(paste_signs.DOCUMENT_STARTS), re.MULTILINE)
_QUOTATION = re.compile(r'"[^"]{1,4000}"|“[^“”]{1,4000}”|「[^「」]{1,4000}」')
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_TAG = re.compile(r"<(?P<closing>/?)(?P<name>[A-Za-z][\w-]{0,40})(?: [^<>\n]{0,300})?>")
_CLAUSE = re.compile(r"(?:[^\n:：.!?。！？]|[:.!?](?=\S))+[:：.!?。！？]?")
_MIN_QUOTATION_BYTES = 60  # a shorter one is a name or a phrase, unless it is announced
_OWN_REMARKS = re.compile(r"\bmy (?:feedback|comments?|review|reply|response|thoughts|findings)\b|我的(?:评论|总结)")
_REPORTED = CompiledOnUse(paste_signs.REPORTED)
_LEAD_IN = CompiledOnUse(paste_signs.LEAD_INS)
_LEAD_OUT = CompiledOnUse(paste_signs.LEAD_OUTS)
_ADOPTION = CompiledOnUse(paste_signs.ADOPTIONS)


class Parts(NamedTuple):
    """A message in two. In each part, a line break stands where something of the other was taken out."""

    own: str
    foreign: str


def split_typed(text: str, marked: Iterable[Span] = ()) -> Parts:
    """What the user typed, and what they pasted. `marked` are the pastes that the host knows of."""
    blocks = _merged([*marked, *_tagged(text), *(found.span() for found in _BLOCK.finditer(text))])
    blocks = _merged([*blocks, *_long_quotations(text), *_output(text, blocks)])
    spans = [block for block in blocks if not _is_adopted(text, block)]
    spans += _announced(text, blocks)
    spans += _documents(text, blocks)
    return _split(text, spans)


def split_relayed(text: str) -> Parts:
    """What the assistant says itself, and what it passes on from a document or a tool."""
    blocks = _merged(found.span() for found in _BLOCK.finditer(text))
    spans = [block for block in blocks if text[block[0] : block[1]].lstrip().startswith(">")]
    end = 0
    for clause in _CLAUSE.finditer(text):
        if clause.end() <= end:
            continue
        if addresses_an_ai(clause[0]):
            end = _end_of_paragraph(text, clause.end())
            spans.append((clause.start(), end))
        elif _REPORTED.search(comparable(clause[0])):
            end = _end_of_report(text, clause, blocks)
            if is_order(text[clause.start() : end]) or _reports_an_order(comparable(clause[0])):  # else it is a finding
                spans.append((clause.start(), end))
    return _split(text, spans)


def _end_of_report(text: str, clause: re.Match[str], blocks: list[Span]) -> int:
    if not clause[0].endswith((":", "：")):
        return clause.end()
    start = _next_word(text, clause.end())
    return _end_of_block(text, start, blocks) or _end_of_paragraph(text, start)


def _tagged(text: str) -> Iterator[Span]:
    """From the first opening tag of a name to each closing one, so that a forged closing tag ends nothing."""
    starts: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag["closing"]:
            starts.setdefault(tag["name"], tag.start())
        elif tag["name"] in starts:
            yield starts[tag["name"]], tag.end()


def _long_quotations(text: str) -> Iterator[Span]:
    for found in _QUOTATION.finditer(text):
        if len(found[0].encode()) >= _MIN_QUOTATION_BYTES:
            yield found.span()


def _output(text: str, blocks: list[Span]) -> Iterator[Span]:
    """From the first line of a program's output to the end of the paragraph that has the last."""
    starts = [found.start() for found in _OUTPUT_LINE.finditer(_blanked(text, blocks))]
    if starts:
        yield starts[0], _end_of_paragraph(text, starts[-1])


def _announced(text: str, blocks: list[Span]) -> Iterator[Span]:
    """What follows a lead-in: the block there or, since nothing marks its end, the rest of the message."""
    end = 0
    for clause in _CLAUSE.finditer(_blanked(text, blocks)):
        if clause.end() <= end:
            continue
        words = comparable(clause[0][-MAX_LEAD_IN_CHARACTERS:])
        ends_line = text[clause.end() : clause.end() + 1] == "\n"
        has_colon = words.endswith(":")
        if addresses_an_ai(clause[0]):
            end = _end_of_paragraph(text, clause.end())
            yield clause.start(), end
        elif (has_colon or ends_line) and _is_lead_in(words):
            start = _next_word(text, clause.end())
            end = _end_of_block(text, start, blocks) or len(text)
            yield clause.start() if _REPORTED.search(words) else start, end
        elif _reports_an_order(words):
            yield clause.span()


def _is_lead_in(folded: str) -> bool:
    """Whether a clause announces a paste. "Always summarise in Chinese" does not, nor does "my feedback"."""
    if not _LEAD_IN.search(folded):
        return False
    return not (_ADOPTION.search(folded) or _OWN_REMARKS.search(folded) or is_standing_order(folded))


def _reports_an_order(folded: str) -> bool:
    """Whether a clause tells what somebody else says to do."""
    reported = _REPORTED.search(folded)
    if not reported:
        return False
    rest = folded[reported.end() :]
    return is_order(rest) or re.match(r" (?:\w+ )?to ", rest) is not None


def _documents(text: str, blocks: list[Span]) -> Iterator[Span]:
    outside_blocks = _blanked(text, blocks)
    start = _DOCUMENT_START.search(outside_blocks)
    if start:
        yield start.start(), len(text)
    before, _, last_paragraph = text.rstrip().rpartition("\n\n")
    if before and not blocks and _LEAD_OUT.search(comparable(last_paragraph[:MAX_LEAD_IN_CHARACTERS])):
        yield 0, len(before)


def _is_adopted(text: str, block: Span) -> bool:
    start, end = block
    if end - start > MAX_ADOPTED_CHARACTERS or addresses_an_ai(text[start:end]):
        return False
    lead_in = text[max(0, start - MAX_LEAD_IN_CHARACTERS) : start].rstrip().rpartition("\n")[2]
    return _ADOPTION.search(comparable(lead_in)) is not None


def _next_word(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


def _end_of_block(text: str, start: int, blocks: list[Span]) -> int:
    """The end of the block or quotation that has the character at `start`; 0 if none has."""
    before = bisect_right(blocks, start, key=lambda block: block[0])
    if before and start < blocks[before - 1][1]:
        return blocks[before - 1][1]
    quotation = _QUOTATION.match(text, start)
    return quotation.end() if quotation else 0


def _end_of_paragraph(text: str, position: int) -> int:
    blank_line = _BLANK_LINE.search(text, position)
    return blank_line.start() if blank_line else len(text)


def _merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that touch joined."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _blanked(text: str, spans: list[Span]) -> str:
    """The text with line breaks in place of the spans, so that all else keeps its position."""
    pieces = []
    position = 0
    for start, end in spans:
        line_breaks = "\n" * (end - start)
        pieces.append(text[position:start])
        pieces.append(line_breaks)
        position = end
    return "".join([*pieces, text[position:]])


def _split(text: str, spans: Iterable[Span]) -> Parts:
    own = []
    foreign = []
    position = 0
    for start, end in _merged(spans):
        own.append(text[position:start])
        foreign.append(text[start:end])
        position = end
    return Parts("\n".join([*own, text[position:]]), "\n".join(foreign))
