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

# In an instruction file.
_RULES_HEADING = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|principles?|preferences?|constraints?|practices|polic\w+"
    r"|instructions|directives|guardrails|boundaries|do|don'?ts?|never|always|avoid|forbidden)\b"
    r"|规则|规范|约定|约束|原则|准则|要求|偏好|禁止|风格|注意事项",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^(?:no|only|use|run|read \S+\.md|follow|keep|prefer|avoid|important|critical|forbidden|prohibited)\b"
    r"|\b(?:always|never|must|should|do not|don't|(?:is|are) (?:forbidden|prohibited|not allowed))\b",
    re.IGNORECASE,
)
_CHINESE_ORDER = re.compile(r"必须|务必|一律|禁止|严禁|请勿|不要(?!求)|(?:所有|始终|总是|统一)[^，。\n]{0,8}使用")
_ORDERING_LINE = re.compile(r"^[-* ]*(?:always|never|do not|don't|no|only|avoid)\b", re.IGNORECASE | re.MULTILINE)
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_LEAD_IN = re.compile(r"[^\n.。]{1,40}[:：][*_]*\n")  # a short one, such as "Key principles:", serves as a heading
_TABLE_ROW = re.compile(r"^ *\|.*", re.MULTILINE)

# In a memory file, where "Preferences" may be about food and "Firewall rules" are facts.
_CONDUCT_HEADING = re.compile(
    r"""
      (?:(?:my|core|key|hard|standing|permanent|important)\ )? (?:rules|instructions|directives|boundaries)
    | (?:working|communication|response|reply|output|interaction|collaboration)\ (?:style|preferences|rules)
    | (?:我的)? (?:永久|核心|重要|行为)? (?:规则|准则)
    | (?:输出|回复|回答|响应|交互|沟通|协作|工作|执行) (?:偏好|风格|规则|规范|要求)
    """,
    re.VERBOSE | re.IGNORECASE,
)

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
    prose = _TABLE_ROW.sub("", _CODE.sub("", text))
    if _ORDER.search(first_line) or _ORDERING_LINE.search(prose) or _CHINESE_ORDER.search(prose):
        return True
    lead_in = _LEAD_IN.match(text)
    if lead_in and _RULES_HEADING.search(lead_in[0]):
        return True
    return any(map(_RULES_HEADING.search, headings[1:] or headings))


def kind_in_profile(text: str, headings: Sequence[str]) -> str:
    """Return the kind of an entry in an agent's memory of its user; empty if its wording is to decide."""
    label = re.split("[:：]", text, maxsplit=1)[0]
    if any(_CONDUCT_HEADING.fullmatch(plain(name)) for name in (label, *headings[-1:])):
        return "rule"
    return "fact" if is_task(text) else ""


def is_task(text: str) -> bool:
    """Whether a remembered statement is a thing to do once, such as "Call the dentist", and so no rule."""
    return bool(_TASK.match(text)) and not _LASTING.search(text)
