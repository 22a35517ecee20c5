"""What kind a fact is: the one that it was given, or else a rule if it is worded as an instruction.

A rule goes into every snapshot as the user's own instruction, so a wrong guess costs more than a missed one. Only the
first sentence counts, since a lesson often ends with advice.
"""

import re
from functools import cache

import msgspec

from dshmem_core.base.text import fold
from hookspecs.facts import Fact

RULE = "rule"
LESSON = "lesson"
FACT = "fact"

PINNED = "pinned"  # the tag
ASSISTANT = "assistant"  # a version's `by`
FOUND_BY_ASSISTANT = "the assistant's finding, not an instruction"

_MAX_OPENING = 300  # characters of the first sentence that are looked at
_SENTENCE_END = re.compile(r"\. |! |\? |。|！|？|\n")

# Verbs that start an order. Those that as often start a noun phrase ("test database", "release day") are left out.
_VERBS = """
    add address answer apply ask assume avoid be call cite confirm create define describe discuss do ensure explain
    follow give include indent keep lead leave let mention omit pass pin prefer put refer remember reply represent
    respond run say send show skip sort speak stick stop take tell treat try update use verify wait warn wrap write
"""
_VERB = f"(?:{'|'.join(_VERBS.split())})"
_NO_VERB = r"(?!(?:\w+ed|\w+[^s\W]s|been|had|on|in|at|the|an?|late|true|false)\b)"  # as in "never been", "always eats"


class Wording(msgspec.Struct, frozen=True):
    """One way to word an instruction."""

    name: str
    pattern: str
    example: str


# The patterns see each first sentence after `fold`, on a line of its own and with ". " before it. Every English one
# starts with a space, which lets a search for them all skip to the next word.
_START = r" (?<=\. )"
_CLAUSE = " (?<=[.,:;] )"

ENGLISH = (
    Wording("order", rf"{_START}{_VERB} (?!(?:is|are|was|of|cases?|times?)\b)\S", "Use pnpm for the front end"),
    Wording("request", rf"{_START}(?:please|from now on|going forward|make sure)\b", "From now on, tabs"),
    Wording(
        "order with a condition",
        rf"{_START}(?:before|after|when|whenever|if|unless|for|during|in|on) [^,\n]+, (?:first )?{_VERB} ",
        "Before a commit, run the linter",
    ),
    Wording("always or never", rf"{_CLAUSE}(?:always|never) {_NO_VERB}\S+ \S", "Never push to main"),
    Wording("only", rf"{_CLAUSE}only (?:ever|{_VERB}) ", "Only use the replica"),
    Wording("ban", rf"{_CLAUSE}(?:do not|don't|don’t) (?!know|have|like)\w", "Do not skip the hooks"),
    Wording("duty", r" (?<!and )(?:must|should (?:always|never|not)|(?:is|are) (?:not|never) to be) ", "CI must pass"),
    Wording(
        "wish",
        r" (?:wants|expects|asked|asks|told) (?:you|the agent|the assistant) (?:not |never )?to ",
        "The user wants you to ask first",
    ),
)

CHINESE = (
    Wording("duty", "一律|必须|务必|记得|请勿", "金额一律用整数"),
    Wording("ban", "不要(?!求|紧)|不许|不准(?!确)|不得(?!不|了)|禁止|严禁|绝不", "不许直接推 main"),
    Wording("ban with 别", "[ ,;:千万时也就]别(?![的人名处])", "别改生成的代码"),
    Wording("request", f"{_START}(?:请(?![求假客])|以后|今后)", "以后回复用中文"),
    Wording("always", "[ ,;:](?:总是|始终|永远|优先|尽量|只)(?:使用|用|先|写)", "总是用中文回答"),
    Wording("order", f"{_START}(?:默认)?(?:用(?![户于来例量的])|使用|先(?![前生])|避免)", "用 pnpm 装依赖"),
    Wording("order with a condition", "[前时],?(?:要|先|都要)", "删文件前先问我"),
)


@cache
def _patterns(*, with_chinese: bool) -> list[re.Pattern[str]]:
    patterns = ["|".join(wording.pattern for wording in ENGLISH)]
    if with_chinese:  # these start in different ways, so each is quicker by itself
        patterns += [wording.pattern for wording in CHINESE]
    return [re.compile(pattern) for pattern in patterns]


def _opening(text: str) -> str:
    sentence = _SENTENCE_END.split(text[:_MAX_OPENING], maxsplit=1)[0]
    return f". {fold(sentence)}"


def is_pinned(fact: Fact) -> bool:
    return PINNED in map(fold, fact.tags)


def with_kind(fact: Fact) -> Fact:
    """The fact with its `kind` filled in. The assistant's lesson is no more than that, whatever its file says."""
    if fact.by_assistant:
        return fact._replace(kind=LESSON, tags=tuple(tag for tag in fact.tags if fold(tag) != PINNED))
    return fact if fact.kind else fact._replace(kind=kind_of(fact))


def kind_of(fact: Fact) -> str:
    """`rule`, `lesson` or `fact`."""
    if fact.by_assistant:
        return LESSON
    return fact.kind or fact.guessed_kind or _guess(fact)


def with_guessed_kind(fact: Fact) -> Fact:
    """The fact as the index keeps it, so that no reader need look at its wording."""
    guess = "" if fact.kind else _guess(fact)
    return fact if guess == fact.guessed_kind else fact._replace(guessed_kind=guess)


def _guess(fact: Fact) -> str:
    """A rule if the start of the value or of the subject tells its reader what to do, in English or Chinese."""
    openings = f"{_opening(fact.value)}\n{_opening(fact.subject)}"
    for pattern in _patterns(with_chinese=not openings.isascii()):
        if pattern.search(openings):
            return RULE
    return FACT
