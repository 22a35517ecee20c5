"""Finding a secret that a sentence names before its label: "... is the access token for staging".

In a fact's value the label may be missing altogether, since the subject has it.
"""

from collections.abc import Iterator

from dshmem_core.base.masking import looks, words
from dshmem_core.base.masking.harmless import starts_harmless
from dshmem_core.base.masking.labels import Label, names_a_topic, split_words
from dshmem_core.base.masking.records import MASK, Proof, Rule, Secret, compiled

MAX_LINK = 70  # characters between a secret and its label
MAX_SECRET = 400  # characters

_WHICH = r"(?P<which> (?:[\w'-]{1,20}\ ){0,4} )"
_CHINESE_WHICH = r"(?P<which> [^，。；！？,;\n]{0,20} )"

# Each pattern is what stands between a secret and its label.
LEADS = (
    Rule("is the", rf"\ (?:is|was)\ (?:now\ |still\ )?(?:the|my|our|your)\ {_WHICH}", "«Zq7fake41Xy» is our API key"),
    Rule(
        "that is the",
        rf"\ ?(?:[,—–]|\ --?|\ <-)\ ?(?:that|this|it)(?:\ is|['’]s)\ (?:the|my|our|your)\ {_WHICH}",
        "«Zq7fake41Xy», that's the deploy token",
    ),
    Rule("as the", rf"\ as\ (?:the|my|our|your|an?)\ {_WHICH}", "send «k3j9x0q7m2z8w1v5b6n4» as a bearer token"),
    Rule("a remark in brackets", rf"\ \((?:the\ )?{_WHICH}", "«Zq7fake41Xy» (API key for prod)"),
    Rule("是", rf"\ ?，?(?:这个?|那个?)?[就才]?是{_CHINESE_WHICH}", "«Zq7fake41Xy» 是测试环境的访问令牌"),
    Rule("作为", rf"\ ?(?:作为?|当[作做成]?|做){_CHINESE_WHICH}", "用 «Zq7fake41Xy» 作为 API 密钥"),
)

# After the label, the sentence ends or says what the secret is for. "The token helper" is something else.
_LABEL_ENDS = r"""
    \ ?(?: \Z | [\n.,;:!)，。；！）（(] | [吧啊哦呀就即来去] )
    | \ (?:for|of|to|on|in|at|and|we|I|you|that|now|until)\b"""
_LAST_WORD = r"""(?<![!-~]) (?: (?P<quote>["'`]) (?P<quoted>[!-~]{6,}) (?P=quote) | (?P<bare>[!-~]{6,}+) ) \Z"""
_IN_USE = r"""
    (?: \b(?i: use | using | send | pass | paste | enter | try | (?:in|authenticate)\ with )\  | [用填传]\ ? )
    ["'`]? (?P<word> [!-~]{6,400}? ) ["'`]? [.,;]? (?![!-~])"""
_UUID = r"[0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12}"
# With one of these before the label, the sentence is about something done to the secret, or about a part of it.
_NOT_WHICH = words.OPENERS - {"one", "only"}
_CHINESE_NOT_WHICH = "修 改 加 存 放 取 查 换 提交"


def find_leading(text: str, label: Label) -> Secret | None:
    """The secret of which the words before a label say that it is one, or None."""
    if label.proof is Proof.DIGITS or not compiled(_LABEL_ENDS).match(text, label.end):
        return None
    for lead in LEADS:
        link = compiled(rf"(?:{lead.pattern})\Z").search(text, max(label.start - MAX_LINK, 0), label.start)
        if not link or not _only_says_which(link["which"]):
            continue
        word = compiled(_LAST_WORD).search(text, max(link.start() - MAX_SECRET, 0), link.start())
        if word:
            start, end = word.span("quoted" if word["quote"] else "bare")
            if _is_made_up(text[start:end], label):
                return Secret(start, end, by_label=True)
    return None


def find_in_use(value: str, label: Label) -> Iterator[Secret]:
    """The secrets that a value says to use, where its subject has this label: "use ... for the private repos"."""
    for found in compiled(_IN_USE).finditer(value):
        start, end = found.span("word")
        if _is_made_up(found["word"], label):
            yield Secret(start, end, by_label=True)


def _is_made_up(word: str, label: Label) -> bool:
    """Whether a word that is said to be the secret of a label looks it, and not like a name."""
    if MASK in word or starts_harmless(word):
        return False
    if compiled(_UUID).fullmatch(word):
        return label.proof < Proof.LONG_RANDOM
    return looks.meets(max(label.proof, Proof.RANDOM), word)


def _only_says_which(which: str) -> bool:
    if names_a_topic(which) or not _NOT_WHICH.isdisjoint(split_words(which)):
        return False
    return not any(verb in which for verb in _CHINESE_NOT_WHICH.split())
