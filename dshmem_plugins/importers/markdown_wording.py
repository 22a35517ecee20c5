"""What an entry's wording shows: its label and tags, and whether it is a rule or only a template's text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_CATEGORY = re.compile(r"\[([^\W\d][\w -]{1,30})\] +(?=\S)")  # basic-memory's "[decision] "
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_RELATION = re.compile(r"(?:\w[\w ]{0,40} )?\[\[[^\]\n]+\]\]")  # "relates_to [[Search]]"
_LABEL = re.compile(r"\*\*([^*\n]{1,60}?)(?:[:：]\*\*|\*\* ?[:：])[ \t]*")  # "**Name:** " or "**Name**: "
_DECORATION = re.compile(r"[*`\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]|^\d+[.)] ")

# What stands in a file because its template had it.
_FILLER = re.compile(
    r"""
      \W*
    | [_*]\(.*\)[_*] | \((?:optional|none|empty|tbd)\)
    | @\S+
    | This\ file\ provides\ guidance\ to\ [^\n]*\ repository\.
    | [_*]Learn\ about\ the\ person\ you're\ helping.* | The\ more\ (?:you|I)\ know,\ the\ better\ .*
    """,
    re.VERBOSE | re.DOTALL,
)
_RULES_HEADING = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|principles?|preferences?|constraints?|practices|polic\w+"
    r"|instructions|boundaries|do|don'?ts?|never|always)\b|规则|规范|约定|原则|准则|要求|偏好|禁止|风格",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^(?:no|only|use|run|keep|prefer|avoid|important|critical)\b|\b(?:always|never|must|should|do not|don't)\b",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    """An entry, taken apart."""

    text: str
    """Its text, without the category and tags."""

    tags: tuple[str, ...]

    label: str
    """The words in bold with which it opens, if a colon follows them."""

    value: str
    """What follows the label; with none, all the text."""


def statement_of(text: str) -> Statement:
    """Return an entry's parts. Only an entry with a category has tags, since elsewhere #ops may be a channel."""
    tags = []
    category = _CATEGORY.match(text)
    if category:
        words = text[category.end() :].split(" ")
        tags = [category[1], *(word[1:] for word in words if _TAG.fullmatch(word))]
        while len(words) > 1 and _TAG.fullmatch(words[-1]):
            words.pop()
        text = " ".join(words).strip()
    if _RELATION.fullmatch(text):
        tags.append("relation")
    label = _LABEL.match(text)
    if label and not _ORDER.search(label[1]):  # "**Never:** push to main" means nothing without its label
        return Statement(text, tuple(tags), plain(label[1]), text[label.end() :].strip())
    return Statement(text, tuple(tags), "", text)


def plain(heading: str) -> str:
    """Return a heading or label as one would type it: with no emphasis, emoji or number."""
    return " ".join(_DECORATION.sub("", heading).split()).rstrip(":：")


def is_filler(statement: Statement) -> bool:
    """Whether an entry is a blank to fill in, a template's own words, or a line that includes another file."""
    return _FILLER.fullmatch(statement.value) is not None


def is_rule(text: str, headings: Sequence[str]) -> bool:
    """Whether an entry of an instruction file tells the agent what to do, by its own words or by its heading."""
    first_line = plain(text.partition("\n")[0])
    return bool(_ORDER.search(first_line) or any(map(_RULES_HEADING.search, headings[1:] or headings)))
