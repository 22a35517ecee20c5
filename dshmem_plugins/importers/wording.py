"""What a statement's wording shows: its label and tags, and whether it is a rule, a task or only a template's text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# basic-memory's "[decision] ", perhaps after a checkbox
_CATEGORY = re.compile(r"(?P<checkbox>\[[ xX]\] )?\[(?P<name>[^\W\d][\w -]{1,30})\] +(?=\S)")
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_RELATION = re.compile(r"(?:\w[\w ]{0,40} )?\[\[[^\]\n]+\]\](?: \(.*\))?")  # "relates_to [[Search]]"
_LABEL = re.compile(r"\*\*([^*\n]{1,60}?)(?:[:：]\*\*|\*\* ?[:：])[ \t]*")  # "**Name:** " or "**Name**: "
_DECORATION = re.compile(r"[*`\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]|^\d+[.)] ")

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
_RULES_HEADING = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|principles?|preferences?|constraints?|practices|polic\w+"
    r"|instructions|boundaries|do|don'?ts?|never|always)\b|规则|规范|约定|原则|准则|要求|偏好|禁止|风格",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^(?:no|only|use|run|keep|prefer|avoid|important|critical)\b|\b(?:always|never|must|should|do not|don't)\b",
    re.IGNORECASE,
)
_ORDERING_LINE = re.compile(r"^[-* ]*(?:always|never|do not|don't|no|only|avoid)\b", re.IGNORECASE | re.MULTILINE)
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)

# A thing to do once opens like an order. But it has nothing of the words that make an order last.
_TASK = re.compile(
    r"(?:\[[ xX]\] |(?:add|call|confirm|create|define|include|send|update|verify|write) )", re.IGNORECASE
)
_LASTING = re.compile(
    r"\b(?:always|never|must|should|only|not|don't|every|each|all|any|when|whenever|before|after|unless|if|instead"
    r"|in (?:english|chinese))\b",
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
    if _ORDER.search(first_line) or _ORDERING_LINE.search(_CODE.sub("", text)):
        return True
    return any(map(_RULES_HEADING.search, headings[1:] or headings))


def is_task(text: str) -> bool:
    """Whether a remembered statement is a thing to do once, such as "Call the dentist", and so no rule."""
    return bool(_TASK.match(text)) and not _LASTING.search(text)
