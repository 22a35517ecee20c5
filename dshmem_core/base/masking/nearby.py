"""Finding a secret that stands near its label in no syntax that we know: "when it asks for a password, type ...".

Only its looks can give such a secret away, so more is asked of them than after `password=`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.base.masking import looks, words
from dshmem_core.base.masking.harmless import starts_harmless
from dshmem_core.base.masking.labels import Label, names_a_topic, split_words
from dshmem_core.base.masking.records import MASK, Proof, Secret, compiled

AHEAD = 120  # characters after a label in which its secret may start
BEHIND = 60  # and before it


class Look(NamedTuple):
    """A way that secrets look, and ordinary words do not."""

    name: str
    pattern: str  # in verbose syntax; it must match the whole word
    example: str  # a test runs it; the secret stands between « and »
    is_password: bool = True  # otherwise it is a token, and counts near any label
    needs_cue: bool = False  # it counts only after "is", a colon or the like, in a sentence about nothing else


LOOKS = (
    Look(
        "a word with a year",
        r"""(?! (?i: windows | win | server | office | ubuntu | sql\w* | rsa | ticket | release | backup
                   | jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
                   | sep(?:tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)? ) \d )
            [A-Za-z][a-z]{2,15} (?:[A-Z][a-z]{2,15})? [!@\#$%&*]? (?:19[5-9]|20[0-3])\d [!@\#$%&*?]{0,3}""",
        "when it asks for a password, type «Maple1990» twice",
    ),
    Look(
        "a word with digits and a symbol",
        r"[A-Za-z]{3,20} (?: [!@$%&*]\d{3,8}[!@\#$%&*]? | \d{1,8}[!@\#$%&*]{1,3} )",
        "密码忘了的话试试 «Admin@123»",
    ),
    Look(
        "letters and symbols at random",
        r"""(?= .{10,64}\Z ) (?! .*(?: [a-z]{5} | A-Z | a-z | 0-9 | ":[\d"] ) | \$\w{1,8}\$ | .{0,8}:// )
            (?! @?[A-Za-z_.]{3,}[(<\[] .* [)>\]][:;,]?\Z | @[a-z]+\.[A-Za-z]{3} )
            (?=.*[a-z]) (?=.*[A-Z]) (?= (?:[\w./:-]*+[^\w./:-]){2} )
            (?= (?:.*?(?:[a-z][A-Z\d]|[A-Z\d]\W|\W[\WA-Z\d]|\d[a-zA-Z])){2} ) .+""",
        "the password, as far as I know, «k#9Lq!v@2x» works",
    ),
    Look(
        "letters and digits at random",
        r"""(?= [A-Za-z0-9]{8,19}\Z ) (?=.*\d) (?=.*[a-z]) (?=.*[A-Z]) (?!.*[a-z]{4})
            (?: .*?(?:[a-z][A-Z\d]|\d[A-Za-z]) ){3} .*""",
        "the password, as far as I know, «Xk9mPq2vLs» works",
    ),
    Look(
        "letters with digits and symbols among them",
        r"(?=.{8,64}\Z) (?=.*[A-Z]) (?=.*[a-z]) (?=.*\d) (?=.*[!@\#$%^&*~?+]) (?!.*(?:[a-z]{6}|[Aa]-[Zz])) .+",
        "the password, since Monday, is «Tr0ub4dor&3»",
        needs_cue=True,
    ),
    Look(
        "a word with digits",
        r"[A-Z][a-z]{4,15} \d{2,8} | [a-z]{4,15} \d{3,8}",
        "the password, since Monday, is «Welcome123»",
        needs_cue=True,
    ),
    Look(
        "words joined by hyphens",
        r"[a-z]{3,12} (?: -[a-z]{3,12} ){2,7} (?:-\d{1,4})?",
        "密码昨天被小王改了，现在是 «blue-horse-lamp»",
        needs_cue=True,
    ),
    Look("six digits", r"\d{6}", "the password, since Monday, is «582047»", needs_cue=True),
    Look(
        "letters of both cases at random",
        r"(?!AAAA) (?=.*[a-z]) (?=.*[A-Z]) [\w+/-]{20,200}+ ={0,2}",
        "paste this token into the form: «x7Kq92LmPzR4tYb8Wn3Vc6Hd»",
        is_password=False,
    ),
    Look(
        "hexadecimal digits",
        r"[0-9a-f]{32,128}",
        "the token, made today, is «9f8e7d6c5b4a392817069f8e7d6c5b4a»",
        is_password=False,
        needs_cue=True,
    ),
)

_WORD = r"(?<![!-~]) (?= [!-~]{0,200}? (?:\d|[a-z][A-Z]|[a-z]-[a-z]{3,12}-|[\#$%&*@^~]) ) [!-~]{6,400}+"
_REST_OF_WORD = r"[!-~]{0,400}"
_IN_SYNTAX = r"""
      (?: [\w.\[\]()'"\#=-]{0,100}? [(=,:] )? (?P<quote>["'`]) (?P<quoted>.+) (?P=quote) [)\]},;.]{0,4}
    | (?: (?:[A-Za-z][a-z_]{3,30}|[A-Z_]{4,30})[=:] | \( )? (?P<bare>.+?) [).,;]{0,2}"""
_CUE = r"""
    (?: (?i: \b(?:is|was|be|being|it'?s|now|to|use|enter|type|try|reads|stays|value|body) ) [ :]
      | [:=>?,-]\*?\ | \.\.\.\ | \n[ -]* | [：，→是为用成输填试）]
      | 这[个里] | 那个 | 环境 | 库 | 默认 | 了 ) \ ? ["'`]? \Z"""
_CUE_AFTER = r"\ (?:as|at|for)\ (?:the|my|your)\ [\w ]{0,20} | \ ?(?:[设作改]为|这个)"
_A_NOUN_FOLLOWS = r"\ (?! (?:and|or|until|for|on|now|if|to|then|but|since|from)\b ) [a-z]"
_ID_WORDS = r"""
    I[dD]\b | (?i: (?<![a-z])id\b | appid | commit | sha | hash | fingerprint | checksum | digest | trace
                 | revision | pub | build | fixed | merged )
    | 提交 | 指纹 | 公钥 | 哈希 | 编号"""
_SENTENCE_END = r"(?<!\.\.)[.!]\s(?! It'?s | It\ is | New | Now | The\ new ) | [;。；！] | \n\s*\n | \n.*\n"
_OWN_NAME = r"""(?: (?i: (?<![a-z])(?:user(?:name)?|ssid|host|name|account|role) ) | 用户名? | 账号 | 名[称字]? )
                (?:\ is)? [ :=：是为]{0,3} ["'`]? \Z"""


def find_near(text: str, label: Label, done: int) -> Iterator[Secret]:
    """The secrets in the same sentence as a label, of those that start at `done` or later."""
    start = label.start - BEHIND if label.proof <= Proof.RANDOM else label.end
    last_word = compiled(_REST_OF_WORD).match(text, label.end + AHEAD)
    assert last_word  # it may be empty
    for word in compiled(_WORD).finditer(text, max(start, done), last_word.end()):
        is_after = word.start() >= label.end
        if not is_after and word.end() > label.start:
            continue
        between = text[label.end : word.start()] if is_after else text[word.end() : label.start]
        if compiled(_SENTENCE_END).search(between):
            continue
        if is_after:
            has_cue = _is_cued(between, text[word.end() : word.end() + 20])
        else:
            has_cue = compiled(_CUE_AFTER).fullmatch(between) is not None
        if has_cue or (is_after and "\n" not in between):
            yield from _secret_in(text, word.start(), word[0], label, between, has_cue=has_cue)


def find_in_value(value: str, label: Label, *, is_promised: bool) -> Iterator[Secret]:
    """The secrets anywhere in a value whose subject has this label. `is_promised` if the subject names no topic."""
    for word in compiled(_WORD).finditer(value):
        before = value[max(word.start() - AHEAD, 0) : word.start()]
        has_cue = is_promised and _is_cued(before, value[word.end() : word.end() + 20])
        yield from _secret_in(value, word.start(), word[0], label, before, has_cue=has_cue)


def _is_cued(between: str, following: str) -> bool:
    """Whether the words that lead up to a value announce it, and speak of no place or other thing."""
    if MASK in between or not compiled(_CUE).search(between) or compiled(_A_NOUN_FOLLOWS).match(following):
        return False
    if not words.PLACES.isdisjoint(split_words(between)):
        return False
    if any(place in between.replace("现在", "") for place in words.CHINESE_PLACES.split()):
        return False
    last_clause = compiled("[,)，）]").split(between)[-1]
    subject = last_clause.split()[-3:]  # of "is", in "the password policy is"
    return not names_a_topic(" ".join([*between.split()[:1], *subject]).replace("reset to", ""))


def _secret_in(text: str, start: int, word: str, label: Label, between: str, *, has_cue: bool) -> Iterator[Secret]:
    """The secret that a word is, or that it holds inside quotes or after a name."""
    parts = compiled(_IN_SYNTAX).fullmatch(word)
    if not parts or MASK in word or starts_harmless(word):
        return
    for first, last in (parts.span("quoted" if parts["quote"] else "bare"), (0, len(word))):
        lead = text[max(start - 30, 0) : start + first]
        if compiled(_OWN_NAME).search(lead) or starts_harmless(word[first:last]):
            return
        look = _look_of(word[first:last])
        if not look or (look.needs_cue and not has_cue):
            continue
        if look.is_password and label.proof > Proof.MIXED:
            return
        if look.is_password or not _is_an_id(between + lead, label, has_cue=has_cue):
            yield Secret(start + first, start + last, by_label=True)
        return


def _look_of(word: str) -> Look | None:
    for look in LOOKS:
        if not compiled(look.pattern).fullmatch(word):
            continue
        if not look.is_password:
            return look if looks.meets(Proof.LONG_RANDOM, word) else None
        is_a_name = look.needs_cue and not words.PARTS_OF_NAMES.isdisjoint(word.split("-"))
        return None if is_a_name else look
    return None


def _is_an_id(before: str, label: Label, *, has_cue: bool) -> bool:
    """Whether random letters are more likely a commit, a fingerprint or the like."""
    if MASK in before or (label.proof is Proof.LONG_RANDOM and not has_cue):
        return True
    return compiled(_ID_WORDS).search(before) is not None
