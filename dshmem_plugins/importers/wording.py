"""What a statement's wording shows: its label and tags, and whether it is only a template's text."""

import re
from typing import NamedTuple

# basic-memory's "[decision] ", perhaps after a checkbox
_CATEGORY = re.compile(r"(?P<checkbox>\[[ xX]\] )?\[(?P<name>[^\W\d][\w -]{1,30})\] +(?=\S)")
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_RELATION = re.compile(r"(?:\w[\w ]{0,40} )?\[\[[^\]\n]+\]\](?: \(.*\))?")  # "relates_to [[Search]]"
_LABEL = re.compile(r"\*\*([^*\n]{1,60}?)(?:[:：]\*\*|\*\* ?[:：])[ \t]*")  # "**Name:** " or "**Name**: "
_EMOJI = re.compile(r"[\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]")
_DECORATION = re.compile(rf"[*`]|{_EMOJI.pattern}|^\d+[.)] ")

# What stands in a file because its template had it.
_FILLER = re.compile(
    r"""
      \W*
    | \((?:optional|none|empty|tbd)\)
    | @\S+
    | This\ file\ provides\ guidance\ to\ [^\n]*\ repository\.
    | (?:[\w\ >]{1,60}:\ )?  # Hermes puts the headings before each entry that it takes over from OpenClaw
      (?: --- | [_*]\(.*\)[_*] | \[Agent\ workspace\]\(\S+\)
        | [_*]Learn\ about\ the\ person\ you're\ helping.* | The\ more\ (?:you|I)\ know,\ the\ better\ .* )
    """,
    re.VERBOSE | re.DOTALL,
)

# A label such as "Never" is part of what its entry says.
_ORDERING_LABEL = re.compile(
    r"^(?:no|only|use|run|follow|keep|prefer|avoid|important|critical|forbidden|prohibited)\b"
    r"|\b(?:always|never|must|should|do not|don't)\b",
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
        tags = [category["name"], *(word[1:] for word in words if _TAG.fullmatch(word))]
        while len(words) > 1 and _TAG.fullmatch(words[-1]):
            words.pop()
        text = (category["checkbox"] or "") + " ".join(words).strip()
    if _RELATION.fullmatch(text):
        tags.append("relation")
    label = _LABEL.match(text)
    if label and not _ORDERING_LABEL.search(label[1]):
        return Statement(text, tuple(tags), plain(label[1]), text[label.end() :].strip())
    return Statement(text, tuple(tags), "", text)


def plain(heading: str) -> str:
    """Return a heading or label as one would type it: with no emphasis, emoji or number."""
    return " ".join(_DECORATION.sub("", heading).split()).rstrip(":：")


def is_filler(statement: Statement) -> bool:
    """Whether an entry is a blank to fill in, a template's own words, or a line that includes another file."""
    if statement.label and _EMOJI.match(statement.value):  # as in "**Emoji:** 🦊"
        return False
    return _FILLER.fullmatch(statement.value) is not None
