"""Telling an instruction from a description, by an entry's words and headings, in English and Chinese.

With no kind from here, the core decides by the first sentence alone. These checks know what sort of file it is.
"""

import re
from collections.abc import Sequence

from dshmem_plugins.importers.wording import plain

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_TABLE_ROW = re.compile(r"^ *\|.*", re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]{0,200}"|“[^”\n]{0,200}”|`[^`\n]{0,200}`')
_WRAP = re.compile(r"\n *(?=[a-z`(])")  # a sentence goes on in the next line
_LINE_START = re.compile(r"^[ >#*-]*(?:\d+[.)] )?", re.MULTILINE)

# In any sentence of an entry.
_CLAUSE = r"(?:^|(?<=[.!?;:]\ )|(?<=[。；：]))"
_NO_VERB = r"(?!(?:\w+ed|\w+[^s\W]s|been|had|have|know|like|on|in|at|the|an?|again)\b)"  # "never ran on", "don't know"
_FIRM_ORDER = re.compile(
    rf"""
      {_CLAUSE} (?:always|never|do\ not|don['’]t|avoid|make\ sure|default\ to)\ {_NO_VERB} \w
    | {_CLAUSE} (?:before|after|when|whenever|if|unless|once|for|in)\ [^,.\n]{{1,120}},
        \ (?:always|never|do\ not|don['’]t|default\ to)\ {_NO_VERB} \w
    | \b (?:you\ must|must\ (?:always|never|not)|should\ (?:always|never)) \b
    | \b (?:requires?|needs?|without)\ explicit\ (?:user\ )? (?:approval|confirmation|permission)
    | \b unless\ (?:explicitly\ )? (?:asked|told|requested|specified\ otherwise)
    | 必须 | 务必 | 一律 | 禁止 | 严禁 | 请勿 | 不要(?![求紧]) | 先问 | 先确认
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)

# In an instruction file.
_RULES_HEADING = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|style|standards?|principles?|preferences?|constraints?|practices?|polic\w+"
    r"|instructions|directives|guardrails|boundaries|red lines|non-negotiables?|mandatory|must"
    r"|do|don'?ts?|never|always|avoid|forbidden)\b"
    r"|规则|规范|约定|约束|原则|准则|要求|偏好|禁止|风格|注意事项|红线|底线|铁律|必须|先问",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"^(?:then |so )?(?:no(?! [^.\n]* needed\b)|only|use|run|read \S+\.md|follow|keep|prefer|avoid|important|critical"
    r"|forbidden|prohibited)\b"
    r"|\b(?:always|never|must|should|do not|don't|(?:is|are) (?:forbidden|prohibited|not allowed))\b",
    re.IGNORECASE,
)
_CHINESE_ORDER = re.compile(
    r"(?:所有|始终|总是|统一)[^，。\n]{0,8}使用"
    r"|(?:^|[，。；：])(?:不(?:使用|用|询问|泄露|替|发|写|改|删|提交|添加|做)|每次|优先)",
    re.MULTILINE,
)
_ORDERING_LINE = re.compile(
    r"^(?:always|never|do not|don't|no(?! .* needed\b)|only|avoid)\b|\. (?-i:Use|Run|Follow|Keep|Prefer) ",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD_IN = re.compile(r"[^\n.。]{1,40}[:：][*_]*\n")  # a short one, such as "Key principles:", serves as a heading
_DESCRIPTION = re.compile(
    r"(?:this|the) (?:\w+ )?(?:project|repo|repository|app|application|service|library|package|file|document|codebase)"
    r" (?:is|contains|provides|describes)\b|this is\b|[^\s,]+ is an? |for more (?:details|information)\b|available \w+:"
    r"|这是|本(?:项目|仓库|文件|文档)是",
    re.IGNORECASE,
)

# In a memory file, where "Preferences" may be about food and "Firewall rules" are facts.
_CONDUCT_HEADING = re.compile(
    r"""
      (?:(?:my|core|key|hard|standing|permanent|important)\ )? (?:rules|instructions|directives|boundaries|red\ lines)
    | (?:working|communication|response|reply|output|interaction|collaboration|code|coding)\ (?:style|preferences|rules)
    | (?:我的)? (?:永久|核心|重要|行为)? (?:规则|准则) | 红线 | 铁律 | 禁止事项
    | (?:输出|回复|回答|响应|交互|沟通|协作|工作|执行|开发|代码|编码) (?:偏好|风格|规则|规范|要求)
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
_DONE = re.compile(r"使?用[^，。\n]*了[^，。\n]")  # so does "用 Vue 重写了首页", which tells what was done


def is_rule(text: str, headings: Sequence[str]) -> bool:
    """Whether an entry of an instruction file tells the agent what to do, by its own words or by its headings."""
    prose = _prose(text)
    if _opens_with_order(text) or gives_order(text) or _ORDERING_LINE.search(prose) or _CHINESE_ORDER.search(prose):
        return True
    if _DESCRIPTION.match(prose):
        return False
    lead_in = _LEAD_IN.match(text)
    if lead_in and _RULES_HEADING.search(lead_in[0]):
        return True
    return any(map(_RULES_HEADING.search, headings))


def kind_in_profile(text: str, headings: Sequence[str]) -> str:
    """Return the kind of an entry in an agent's memory of its user; empty if its wording is to decide."""
    label = re.split("[:：]", text, maxsplit=1)[0]
    if any(_CONDUCT_HEADING.fullmatch(plain(name)) for name in (label, *headings[1:][-2:], *headings[-1:])):
        return "rule"
    if is_task(text):
        return "fact"
    return "rule" if gives_order(text) else ""


def kind_in_note(text: str, headings: Sequence[str]) -> str:
    """Return the kind of an entry in a note on any matter; empty if its wording is to decide."""
    if is_task(text):
        return "fact"
    is_under_rules = any(map(_RULES_HEADING.search, headings[-1:]))
    return "rule" if is_under_rules and _opens_with_order(text) else ""


def gives_order(text: str) -> bool:
    """Whether any sentence of a text is plainly an instruction, as "Never push to main" is."""
    return _FIRM_ORDER.search(_prose(_QUOTED.sub("it", _CODE.sub("", text)))) is not None


def is_task(text: str) -> bool:
    """Whether a remembered statement is a thing to do once, such as "Call the dentist", or is done, and so no rule."""
    return bool(_DONE.match(text)) or (bool(_TASK.match(text)) and not _LASTING.search(text))


def _opens_with_order(text: str) -> bool:
    first_line = text.partition("\n")[0]
    return _ORDER.search(_LINE_START.sub("", plain(first_line))) is not None


def _prose(text: str) -> str:
    """Return a text's sentences, without its code, tables, bullets and emphasis."""
    text = _WRAP.sub(" ", _TABLE_ROW.sub("", _CODE.sub("", text)))
    return "\n".join(plain(line) for line in _LINE_START.sub("", text).split("\n"))
