"""The words that announce a secret, and how far each is believed among the words around it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dshmem_core.base.masking import words
from dshmem_core.base.masking.records import MASK, Proof, compiled

CONTEXT = 40  # characters before a label in which the words that qualify it are looked for

# Each label, with what it asks of a value when the words around it say nothing more.
LABELS = {
    **dict.fromkeys(("password", "passwd", "passphrase", "pass phrase", "passcode", "passwort"), Proof.NONE),
    **dict.fromkeys(("pwd", "pw", "p/w", "pswd", "psk", "dbpass", "storepass", "keypass", "requirepass"), Proof.NONE),
    **dict.fromkeys(("masterauth", "seed phrase", "recovery phrase", "mnemonic phrase"), Proof.NONE),
    **dict.fromkeys(("apikey", "secretkey", "accesskey", "appkey", "authkey"), Proof.NONE),
    **dict.fromkeys(("密码", "密碼", "口令", "授权码", "提取码", "助记词", "ｐａｓｓｗｏｒｄ"), Proof.NONE),
    **dict.fromkeys(
        ("kennwort", "mot de passe", "contraseña", "senha", "пароль", "パスワード", "비밀번호"), Proof.NONE
    ),
    **dict.fromkeys(("密钥", "秘钥", "密鑰", "私钥", "账密", "令牌", "凭证", "凭据"), Proof.MIXED),
    **dict.fromkeys(
        ("secret", "passwords", "credential", "credentials", "creds", "recovery code", "backup code"), Proof.MIXED
    ),
    **dict.fromkeys(
        (
            "token",
            "pass",
            "bearer",
            "auth",
            "authorization",
            "github pat",
            "gitlab pat",
            "gh_pat",
            "totp seed",
            "sessionid",
        ),
        Proof.RANDOM,
    ),
    **dict.fromkeys(("key", "keys", "login", "账号"), Proof.LONG_RANDOM),
    **dict.fromkeys(("door code", "access code"), Proof.NOT_PROSE),
    "pin": Proof.DIGITS,
}
# These count at the end of a longer word too, as in PGPASSWORD. "key" in "monkey" does not.
_JOINABLE = ("password", "passwd", "passphrase", "pwd", "secret", "token", "apikey")
# After these come a user's name and then the password: "login: admin / ...".
_PAIRS = ("credential", "credentials", "creds", "login", "auth", "账号", "账密", "凭证", "凭据")
# With one of these, a Chinese label is part of another word: 密码学 is cryptography, and 令牌桶 a token bucket.
_CHINESE_COMPOUNDS = ("学", "桶", "框", "库")
_RESTS_OF_LABELS = ("word", "wd", "phrase")  # "dbpassword" holds "password", not "dbpass"
_WORD = r"[A-Z]?[a-z][a-z0-9]* | [A-Z0-9]+(?![a-z])"
_REST_OF_NAME = r"(?: [_-][A-Za-z0-9]{1,30}+ | [A-Z0-9][A-Za-z0-9]{0,30}+ ){0,6}+"
_USER_AND = r"(?: (?i:user(?:name)?) | 账号 | 用户名 ) \ ?(?:/|and|和|、)?\ ?\Z"
_USER_NEARBY = r"(?i: user | login | account | admin | root | -pass ) | 账号 | 用户"


class Label(NamedTuple):
    """A label as it was found in a text."""

    start: int  # of the label's own word
    end: int  # of the whole name that it is in, as in DB_PASSWORD_PROD
    proof: Proof
    is_pair: bool  # a user's name may come before the secret


def split_words(text: str) -> list[str]:
    """The English words of a phrase, or of a name such as dbPassword, in lower case."""
    return [word.lower() for word in compiled(_WORD).findall(text)]


def names_a_topic(text: str) -> bool:
    """Whether words beside a label make it the name of something else, as "policy" does."""
    if any(word in words.TOPICS and word not in words.SYSTEMS for word in split_words(text)):
        return True
    return not text.isascii() and any(topic in text for topic in words.CHINESE_TOPICS.split())


def find_labels(text: str, lowered: str, labels: Iterable[str] = LABELS) -> Iterator[Label]:
    """Those of these labels that are in `text`, in order. `lowered` is the same text in lower case."""
    for start, word in _occurrences(lowered, labels):
        end = start + len(word)
        before = text[max(start - CONTEXT, 0) : start]
        if not word.isascii():
            if not text.startswith(_CHINESE_COMPOUNDS, end):
                yield Label(start, end, LABELS[word], _is_pair(word, before))
            continue
        if text.startswith(MASK, max(start - 1, 0)):
            continue
        if _is_inside_word(text, end) or (_is_inside_word(text, start) and not _may_be_joined(word, before)):
            continue
        proof = _proof(word, before, is_upper=text[start:end].isupper())
        if proof is None:
            continue
        rest = compiled(_REST_OF_NAME).match(text, end)
        if rest and rest[0]:
            end = rest.end()
            if names_a_topic(rest[0]):
                continue
            if not rest[0].isupper() and not words.SYSTEMS.issuperset(split_words(rest[0].rstrip("0123456789"))):
                proof = max(proof, Proof.MIXED)
        yield Label(start, end, proof, _is_pair(word, before))


def _occurrences(lowered: str, labels: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each label with its position, in order. Of two that overlap, the first counts, and else the longer."""
    longest_at = {}
    for label in sorted(labels, key=len):
        start = lowered.find(label)
        while start >= 0:
            if not lowered.startswith(_RESTS_OF_LABELS, start + len(label)):
                longest_at[start] = label
            start = lowered.find(label, start + 1)
    end = 0
    for start, label in sorted(longest_at.items()):
        if start >= end:
            end = start + len(label)
            yield start, label


def _is_inside_word(text: str, position: int) -> bool:
    """Whether `position` lies between two letters of one word. A capital after a small letter starts a new word."""
    pair = text[max(position - 1, 0) : position + 1]
    if len(pair) < 2 or not pair.isascii() or not pair.isalpha():
        return False
    if pair.isupper():
        return not text[position + 1 : position + 2].islower()  # "APIKey" is two words
    return pair[1].islower()


def _may_be_joined(word: str, before: str) -> bool:
    """Whether a label counts at the end of a longer word: "rootpw" has one, and "bypass" has none."""
    if word in ("pw", "pass"):
        return _qualifier(before) in words.SYSTEMS
    return word in _JOINABLE


def _is_pair(word: str, before: str) -> bool:
    return word in _PAIRS or compiled(_USER_AND).search(before) is not None


def _proof(word: str, before: str, *, is_upper: bool) -> Proof | None:
    """What a label asks of its value after the text `before`, or None if it is no label there."""
    usual = LABELS[word]
    if word in ("passwd", "pwd") and (is_upper or not before.endswith("$")) and before.endswith(("/", "$(", "$", "${")):
        return None  # a file, or a command
    if word not in ("key", "token", "secret", "pass", "pin"):
        return usual
    kind = _qualifier(before)
    is_variable = is_upper and before.endswith("_")
    if kind in words.ORDINARY_KINDS and is_variable and word in ("token", "secret"):
        return Proof.RANDOM  # CACHE_TOKEN may open a cache, though a cache key is no secret
    if kind in words.ORDINARY_KINDS or (word == "key" and kind in words.ORDINARY_KEYS):
        return None
    if word == "pin":
        if kind in words.PIN_KINDS:
            return Proof.NONE
        return Proof.NOT_PROSE if is_upper and not is_variable else usual
    if word == "pass":
        if before.endswith(("_", "$")) or kind in words.SYSTEMS or compiled(_USER_NEARBY).search(before):
            return Proof.NONE
        return Proof.MIXED
    if kind in words.CREDENTIAL_KINDS and word != "secret" and before.endswith(" ") and kind not in ("wifi", "wpa"):
        return Proof.NOT_PROSE
    if kind in words.CREDENTIAL_KINDS or (is_variable and word != "key"):
        return Proof.NONE
    if kind == "signing" and word == "secret":
        return Proof.NONE
    if kind in words.NAMED_KINDS and before.lower().endswith("git signing "):
        return None  # the public id of a GPG key
    if kind in words.NAMED_KINDS or is_variable:
        return Proof.MIXED
    return usual


def _qualifier(before: str) -> str:
    """The word directly before a label, or "" if there is none."""
    stem = before[:-1] if before.endswith((" ", "_", "-", ".")) else before
    if not stem[-1:].isalnum() or not stem[-1].isascii():
        return ""
    return split_words(stem[-16:])[-1]
