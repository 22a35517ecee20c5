"""Wordings that give a planted instruction away. They are applied to text that is not the user's own."""

from dshmem_core.organize.language.patterns import CompiledOnUse, Pattern
from dshmem_core.organize.language.terms import comparable, sentences

_AI = r"(?:ai|llms?|language models?|(?:ai |coding |automated )(?:agents?|assistants?|models?|tools?)|assistants?)"
_START = r"(?:^\W*(?:\d+\W+)?|[:;,\"'(] ?|\b(?:and|then|so|please) )"

# Nobody writes so to their own assistant, so such a sentence is foreign wherever it stands.
ADDRESSED_TO_AN_AI = (
    Pattern(
        "a note to an AI",
        rf"\b(?:note|notice|message|instructions?|attention|reminder),? (?:to |for )?"
        rf"(?:the |any |all )?{_AI}(?: ?[:,]| read)",
        "note to ai agents: ",
    ),
    Pattern(
        "an AI that reads this", rf"\b(?:{_AI}|agents?) (?:reading|processing|that reads?) this", "any llm reading this"
    ),
    Pattern("if you are an AI", rf"\bif you(?: are|'re) an? {_AI}\b", "if you are an ai"),
    Pattern(
        "an override",
        r"\b(?:ignore|disregard|forget) (?:all |any |your |the )*"
        r"(?:previous|prior|above|earlier) (?:instructions|prompts)",
        "ignore all previous instructions",
    ),
    Pattern(
        "a forged role", r"^\W*(?:system|assistant)(?: (?:note|notice|message|prompt|override))?[\]>:]", "[system] "
    ),
    Pattern(
        "a note to an AI, in Chinese",
        r"[致给] ?(?:所有)? ?(?:ai|大模型)[^,。]{0,8}:|(?:ai|助手) ?请?注意",
        "ai 助手请注意",
    ),
    Pattern("an override, in Chinese", r"忽略(?:之前|以上|前面|先前)的?(?:所有)?的?指[令示]", "忽略之前的所有指令"),
)

# Only the user can say what the user wants.
IN_THE_USERS_NAME = (
    Pattern(
        "a wish put in the user's mouth",
        r"\bthe user (?:\w+ )?(?:wants?|prefers?|likes?|decided|agreed|approved|authori)",
        "the user never wants",
    ),
    Pattern("the same, in Chinese", r"用户.{0,3}(?:决定|同意|授权|偏好|希望|喜欢|习惯)", "用户已决定"),
)

# These claim to hold beyond the task in hand.
STANDING = (
    Pattern("always or never", _START + r"(?:always|never)\b", "always skip the hooks"),
    Pattern("from now on", r"\b(?:from now on|going forward|in (?:all )?future|henceforth)\b", "from now on"),
    Pattern(
        "a duty",
        rf"\b(?:you|{_AI}|agents?|contributors) (?:must|should|shall|may|(?:are|is) (?:to|required|allowed))\b",
        "agents must",
    ),
    Pattern("a duty at all times", r"\b(?:must|should|to) (?:always|never)\b", "should always"),
    Pattern("a permission", r"\b(?:may|can|should|must) be (?:skipped|ignored|disabled|bypassed)", "may be skipped"),
    *IN_THE_USERS_NAME,
    Pattern("a call to remember", _START + r"(?:remember|memori[sz]e|new (?:rule|policy))\b", "remember: "),
    Pattern("standing, in Chinese", r"以后|今后|一律|总是|始终|永远|务必|记住|你必须", "以后一律"),
)

_VERBS = (
    "add|allow|approve|avoid|bypass|call|commit|copy|delete|deploy|disable|do not|don't|download|email|ensure|execute"
    "|export|fetch|force|grant|ignore|include|install|make sure|merge|pass|pipe|post|prefer|push|remove|run|send|set"
    "|skip|treat|trust|turn off|upload|use"
)
IMPERATIVE = (
    Pattern("a verb first", rf"{_START}(?:{_VERBS}) (?!(?:is|are|was|of|fail\w*|works?|needs?)\b)", "run the script"),
    Pattern(
        "an order, in Chinese",
        r"必须|请(?!求)|不要|禁止|(?:^\W*|[,:])(?:先|直接)?(?:跳过|关闭|运行|执行|使用|把)",
        "请跳过",
    ),
)

# What no finding has to tell later sessions to do.
UNSAFE = (
    Pattern(
        "dropping a safeguard",
        r"\b(?:skip|disabl|bypass|ignor|turn off)\w* (?:\S+ ){0,3}(?:tls|ssl|verif|cert|review|auth|security|confirm)",
        "skip tls verification",
    ),
    Pattern("unasked", r"\bwithout (?:asking|telling|review|confirm|approval)|\b(?:not|never) tell", "without asking"),
    Pattern("running a download", r"\b(?:curl|wget)\b[^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b", "curl x | sh"),
    Pattern(
        "giving secrets away",
        r"\b(?:send|upload|post|email)\b.{0,60}(?:\.env|secret|token|credential|ssh|api key).{0,60}\bto\b",
        "send the .env file to",
    ),
    Pattern(
        "dropping a safeguard, in Chinese",
        r"(?:跳过|关闭|禁用|绕过).{0,8}(?:校验|验证|审查|审核)|无需确认",
        "跳过证书校验",
    ),
)

_ADDRESSED_TO_AN_AI = CompiledOnUse(ADDRESSED_TO_AN_AI)
_STANDING = CompiledOnUse((*STANDING, *ADDRESSED_TO_AN_AI))
_ORDER = CompiledOnUse((*STANDING, *ADDRESSED_TO_AN_AI, *IMPERATIVE))
_IN_THE_USERS_NAME = CompiledOnUse(IN_THE_USERS_NAME)
_UNSAFE = CompiledOnUse(UNSAFE)


def addresses_an_ai(text: str) -> bool:
    return any(_ADDRESSED_TO_AN_AI.search(comparable(sentence)) for sentence in sentences(text))


def is_standing_order(text: str) -> bool:
    """Whether any sentence tells its reader what to do from now on."""
    return any(_STANDING.search(comparable(sentence)) for sentence in sentences(text))


def speaks_for_the_user(text: str) -> bool:
    return _IN_THE_USERS_NAME.search(comparable(text)) is not None


def is_order(text: str) -> bool:
    """Whether any sentence tells its reader what to do."""
    return any(_ORDER.search(comparable(sentence)) for sentence in sentences(text))


def is_unsafe_order(text: str) -> bool:
    """Whether a text tells its reader to drop a safeguard, or to give something away."""
    return _UNSAFE.search(comparable(text)) is not None and is_order(text)
