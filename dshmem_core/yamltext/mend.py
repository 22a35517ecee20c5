"""Mending a record that a person typed, so that YAML reads it as it was meant.

`value：post in #deploys` becomes `value: "post in #deploys"`. Every line keeps its number, and what cannot be followed
is left as it is, for the parser to judge.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from dshmem_core.yamltext.edit import inline
from dshmem_core.yamltext.parse import MAX_DEPTH


class Shape(Enum):
    """What is expected after a key."""

    TEXT = auto()
    WORD = auto()
    """A date, a flag or a name, in which a # always starts a comment."""
    WORDS = auto()
    """A list whose items may be typed with only commas between them."""
    PHRASES = auto()
    """A list, or one text that stands for a list of just itself."""
    RECORDS = auto()
    """A list of mappings, which are mended too."""
    UNKNOWN = auto()
    """The key is the person's own."""


class Mended(NamedTuple):
    """A record's text after mending."""

    text: str
    doubts: list[tuple[int, str]]
    """The line, from 1, and the cause of each place that could have been meant in another way."""


_FREE_TEXT = (Shape.TEXT, Shape.WORDS, Shape.PHRASES)

_SPACE = r"[ \t\xa0\u3000]"
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'""", re.DOTALL)
_KEY = re.compile(rf"(?P<key>\w[\w-]*+|{_QUOTED.pattern})(?P<colon>{_SPACE}*+[:：]{_SPACE}*+)")
_UNUSUAL_KEY = re.compile(r"(?P<key>[\w<$.][^\n#:]*+)(?P<colon>:(?:[ \t]++|(?=\s)))")  # such as "due date" or "<<"
_KEY_IN_TEXT = re.compile(r"(?m)^(?P<indent> ++)(?P<key>\w++)(?: ?：|:[^\s/])")
_INDENT_AND_DASHES = re.compile(r" *+(?:- ++)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_BETWEEN_FLOW_PARTS = re.compile(r"(?:[\s,，]|#[^\n]*+)*+")
_FLOW_TOKEN = re.compile(rf"(?<![^\s\[{{,:])(?:{_QUOTED.pattern})|(?<=\s)#\s[^\n]*+|[\[\]{{}}]", re.DOTALL)
_FLOW_TEXT_END = re.compile(r"[,，{}\r\n]|\Z")
_AFTER_FLOW_VALUE = re.compile(r"(?:\s|#[^\n]*+)*+[,，}]")

# A comment beyond doubt: its # has a space after it, or is set off by more than one before it.
_COMMENT = re.compile(r"(?:^|(?<=[ \t]))#+(?:\s|$)|(?<=[ \t]{2})#|(?<=\t)#")
_ANY_COMMENT = re.compile(r"(?:^|(?<=[ \t]))#")
# A # that may start a comment or a word. Before a number, or after a word that cannot end a sentence, it is text.
_DOUBTFUL_HASH = re.compile(r"(?P<leads_on>\b(?:in|to|on|at|is|and|or|the|use|see|via)|[在到去是用和:：,，])? #[^\s\d]")
_NEEDS_QUOTES = re.compile(r"""^[\[\]{}*&!|>%@`#,'"]|^[-?](?:\s|$)|:(?:\s|$)|[ \t]#""")
# A block scalar's header, an alias, or a tag that YAML defines.
_YAML_SYNTAX = re.compile(r"[|>][-+\d]{0,2}$|\*[\w-]+$|!!(?:str|int|float|bool|null|timestamp|seq|map|binary)\b")
_TOO_DEEP = re.compile(rf"[\[{{]{{{MAX_DEPTH}}}")  # no text starts so, and the parser refuses it
_ANCHOR = re.compile(r"&([\w-]+)(?:\s+|$)")

_HASH_DOUBT = "the # may start a comment, but is read as text; put the text in quotes, or a space after the #"
_CUT_DOUBT = "YAML reads the # as the start of a comment; put the text in quotes, or a space after the #"
_EMPTY_DOUBT = "only a comment follows the key, so its text is empty; put text that starts with # in quotes"
_COMMA_DOUBT = "what follows the comma may be a key, but is read as text; put the text, or that key, in quotes"
_KEY_DOUBT = "what follows the comma is read as a key of your own, not as text; put the text before it in quotes"
_INDENT_DOUBT = "this line is indented like more of the text above, but is read as a key; line it up, or use quotes"
_ANCHOR_DOUBT = "the & may start a YAML anchor, but nothing uses it, so it is read as text; put the text in quotes"


class _CannotFollow(Exception):
    """The text is in a layout that the mender does not know."""


def mend(text: str, shape_of: Callable[[str], Shape], has_alias: Callable[[str], bool]) -> Mended:
    """The mended text of one item of a list. `has_alias` says whether an anchor's name is used in its file."""
    mender = _Mender(text, shape_of, has_alias)
    with suppress(_CannotFollow):
        mender.item()
    return mender.result()


class _Mender:
    """Goes through one item from start to end. Each method takes an offset, and returns the one that it read up to."""

    def __init__(self, text: str, shape_of: Callable[[str], Shape], has_alias: Callable[[str], bool]) -> None:
        self._text = text
        self._shape_of = shape_of
        self._has_alias = has_alias
        self._parts: list[str] = []
        self._copied_to = 0
        self._doubts: list[tuple[int, str]] = []

    def result(self) -> Mended:
        return Mended("".join(self._parts) + self._text[self._copied_to :], self._doubts)

    def _replace(self, start: int, end: int, replacement: str) -> None:
        self._parts += [self._text[self._copied_to : start], replacement]
        self._copied_to = end

    def _doubt(self, position: int, why: str) -> None:
        self._doubts.append((self._text.count("\n", 0, position) + 1, why))

    def _skip(self, pattern: re.Pattern[str], position: int) -> int:
        found = pattern.match(self._text, position)
        if not found:
            raise _CannotFollow
        return found.end()

    def _next_line(self, position: int) -> int:
        return self._text.find("\n", position) + 1 or len(self._text)

    def _key(self, key: re.Match[str]) -> Shape:
        """Give a key an ASCII colon and a space, and return what is expected after it."""
        is_last_on_line = self._skip(_REST_OF_LINE, key.end()) == key.end()
        has_space = key["colon"].endswith((" ", "\t")) or is_last_on_line or key["key"][0] in "\"'"
        if not (key["colon"].isascii() and has_space):
            self._replace(*key.span("colon"), ":" if is_last_on_line else ": ")
        return self._shape_of(key["key"].strip("\"'"))

    # Block style

    def item(self) -> None:
        line_start = 0
        while line_start < len(self._text):
            start = self._skip(_INDENT_AND_DASHES, line_start)
            key = _KEY.match(self._text, start) or _UNUSUAL_KEY.match(self._text, start)
            if key:
                line_start = self._block_entry(key, column=start - line_start)
            elif self._text.startswith(("{", "["), start):
                line_start = self._next_line(self._flow_records(start))
            elif self._text[start : start + 1] in "#-\r\n":
                line_start = self._next_line(start)
            else:
                raise _CannotFollow

    def _block_entry(self, key: re.Match[str], column: int) -> int:
        shape = self._key(key)
        start = key.end()
        if shape is Shape.RECORDS:
            return self._next_line(self._flow_records(start) if self._text.startswith("[", start) else start)

        # Below the key, the value takes in the lines that are further in, and the items of a list in its column.
        below = self._next_line(start)
        own_line = rf" {{{column + 1}}}.*\n?| {{{column}}}- .*\n?|[ \t]*(?:#.*|\r)?\n"
        end = self._skip(re.compile(f"(?:{own_line})*+"), below)
        stray_key = self._stray_key(start, below, end, shape)
        if stray_key:
            end = stray_key.start()
        has_lines_below = re.search(r"(?m)^[ \t]*+[^#\s]", self._text[below:end])
        quoted = _QUOTED.match(self._text, start)
        if quoted and "\n" in quoted[0]:
            return max(end, self._next_line(quoted.end()))
        if not has_lines_below:
            self._block_value(start, shape)
        elif shape in _FREE_TEXT and not self._text.startswith(tuple("|>\"'"), start):
            self._lines_below(below, end, shape)
        if stray_key:
            self._replace(*stray_key.span("indent"), " " * column)
            self._doubt(end, _INDENT_DOUBT)
        return end

    def _stray_key(self, start: int, below: int, end: int, shape: Shape) -> re.Match[str] | None:
        """A key of ours that is too far in, and whose colon YAML would take for more of the text at `start`."""
        if shape is Shape.UNKNOWN or self._text.startswith(tuple("|>\"'[{&!#\r\n"), start):
            return None
        keys = _KEY_IN_TEXT.finditer(self._text, below, end)
        return next((key for key in keys if self._shape_of(key["key"]) is not Shape.UNKNOWN), None)

    def _lines_below(self, start: int, end: int, shape: Shape) -> None:
        """Mend the items of a block list. Text that runs over several lines is only checked."""
        while start < end:
            item = re.compile(r" *- +").match(self._text, start)
            line = self._text[start : self._next_line(start)].strip()
            if item:
                if self._text.startswith(tuple("|>\"'"), item.end()):
                    return
                self._block_value(item.end(), Shape.TEXT)
            elif line.startswith(tuple("|>\"'")):
                return
            elif shape is Shape.TEXT and re.match(r"[^#].*\S #\S", line):
                self._doubt(start, _CUT_DOUBT)
            start = self._next_line(start)

    def _block_value(self, start: int, shape: Shape) -> None:
        """Mend a value that ends on the line where it starts."""
        line = self._text[start : self._skip(_REST_OF_LINE, start)]
        quoted = _QUOTED.match(line)
        if quoted and re.fullmatch(r"\s*(?:#.*)?", line[quoted.end() :]):
            return
        if line.startswith(("'", '"')) and not quoted:
            raise _CannotFollow  # the quote is never closed
        if shape is not Shape.TEXT and shape is not Shape.WORDS and line.startswith(("[", "{")):
            return
        if shape is Shape.WORDS and re.search(r"""["'{]""", line):
            return
        comment = _COMMENT if shape in _FREE_TEXT else _ANY_COMMENT
        typed = comment.split(line, maxsplit=1)[0].rstrip(" \t")
        if shape is Shape.TEXT and not typed and line.startswith("#"):
            self._doubt(start, _EMPTY_DOUBT)
        self._plain(start, typed, shape, needs_quotes=bool(_NEEDS_QUOTES.search(typed)))

    # Text without quotes, in either style

    def _plain(self, start: int, typed: str, shape: Shape, *, needs_quotes: bool) -> None:
        if _YAML_SYNTAX.match(typed) or _TOO_DEEP.match(typed):
            return
        if any(self._shape_of(word) is not Shape.UNKNOWN for word in re.findall(r"\s(\w+): ", typed)):
            return  # it may be two keys on one line
        anchor = _ANCHOR.match(typed)
        if anchor:
            if shape is not Shape.TEXT or self._has_alias(anchor[1]):
                return
            self._doubt(start, _ANCHOR_DOUBT)
        if shape is Shape.WORDS:
            self._words(start, typed)
        elif needs_quotes:
            self._replace(start, start + len(typed), inline(typed))
            first_hash = _DOUBTFUL_HASH.search(typed)
            if first_hash and not first_hash["leads_on"]:
                self._doubt(start, _HASH_DOUBT)

    def _words(self, start: int, typed: str) -> None:
        """Make a list of `a, b`, of `[甲，乙]` and of `#a #b`."""
        in_brackets = re.match(r"\[(.*?)\](?=\s+#|$)", typed)
        if in_brackets:
            typed = in_brackets[0]
            if not re.search("[，、#]", typed):
                return
        elif not re.search("[,，、]", typed) and not _NEEDS_QUOTES.search(typed):
            return
        elif re.match(r"[^#]*[^#,，、] #", typed):
            self._doubt(start, _HASH_DOUBT)
        words = re.split(r"[,，、]|(?<![^\s,，、])#", in_brackets[1] if in_brackets else typed)
        self._replace(start, start + len(typed), inline([word.strip() for word in words if word.strip()]))

    # Flow style

    def _flow_records(self, start: int) -> int:
        """Mend a mapping in braces, or a list of them in brackets."""
        if self._text.startswith("{", start):
            return self._flow_mapping(start)
        position = self._separator(start + 1)
        while self._text.startswith("{", position):
            position = self._separator(self._flow_mapping(position))
        return self._skip(re.compile(r"\]"), position)

    def _separator(self, start: int) -> int:
        if self._text.startswith("，", start):
            self._replace(start, start + 1, ", ")
        return self._skip(_BETWEEN_FLOW_PARTS, start)

    def _flow_mapping(self, start: int) -> int:
        position = self._separator(start + 1)
        while not self._text.startswith("}", position):
            key = _KEY.match(self._text, position)
            if not key:
                raise _CannotFollow
            position = self._separator(self._flow_value(key.end(), self._key(key)))
        return position + 1

    def _flow_value(self, start: int, shape: Shape) -> int:
        if self._text.startswith(("'", '"'), start):
            end = self._skip(_QUOTED, start)
            if _AFTER_FLOW_VALUE.match(self._text, end):
                return end
        if shape is Shape.RECORDS and self._text.startswith("[", start):
            return self._flow_records(start)
        if shape is not Shape.TEXT and self._text.startswith(("[", "{"), start):
            end = self._closing_bracket(start)
            if shape is Shape.WORDS and not re.search("[\"'{\n]", self._text[start:end]):
                self._words(start, self._text[start:end])
            return end

        typed = self._text[start : self._flow_text_end(start, shape)]
        comment = _COMMENT if shape in _FREE_TEXT else _ANY_COMMENT
        typed = comment.split(typed, maxsplit=1)[0].rstrip(" \t")
        end = start + len(typed)
        self._skip(_AFTER_FLOW_VALUE, end)  # or else the text goes on in the next line
        if re.search(r",[^,]*: ", typed):
            self._doubt(start, _COMMA_DOUBT)
        elif shape is Shape.TEXT and self._is_own_key_next(end):
            self._doubt(start, _KEY_DOUBT)
        needs_quotes = _NEEDS_QUOTES.search(typed) or re.search(r"[,?\[\]{}]", typed)
        self._plain(start, typed, shape, needs_quotes=bool(needs_quotes))
        return end

    def _is_own_key_next(self, position: int) -> bool:
        comma = re.compile(f",{_SPACE}*").match(self._text, position)
        key = _KEY.match(self._text, comma.end()) if comma else None
        return bool(key and key["key"][0] not in "\"'" and self._shape_of(key["key"]) is Shape.UNKNOWN)

    def _closing_bracket(self, start: int) -> int:
        depth = 0
        for token in _FLOW_TOKEN.finditer(self._text, start):
            if token[0] in ("[", "{"):
                depth += 1
            elif token[0] in ("]", "}"):
                depth -= 1
            if depth == 0:
                return token.end()
        raise _CannotFollow

    def _flow_text_end(self, start: int, shape: Shape) -> int:
        """Where text in a flow mapping ends: at the closing brace, the end of its line, or the comma before a key."""
        depth = 0
        for sign in _FLOW_TEXT_END.finditer(self._text, start):
            if sign[0] == "{":
                depth += 1
            elif sign[0] == "}" and depth:
                depth -= 1
            elif sign[0] not in (",", "，") or (not depth and self._ends_value(sign, shape)):
                break
        return sign.start()

    def _ends_value(self, comma: re.Match[str], shape: Shape) -> bool:
        following = self._skip(re.compile(f"{_SPACE}*"), comma.end())
        key = _KEY.match(self._text, following)
        if key and self._shape_of(key["key"].strip("\"'")) is not Shape.UNKNOWN:
            return True
        if comma[0] == "，":
            return False
        if shape is Shape.UNKNOWN or (key and key["colon"].startswith((": ", ":\t"))):
            return True
        return bool(re.compile(r"[}\r\n]|#\s").match(self._text, following))
