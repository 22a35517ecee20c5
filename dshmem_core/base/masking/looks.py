"""Judging a value by its looks: whether it is more than a word, and whether several words are a statement."""

from dshmem_core.base.masking import words
from dshmem_core.base.masking.records import Proof, compiled

MIN_MIXED = 6  # characters
MIN_RANDOM = 10  # characters
MIN_LONG_RANDOM = 16  # characters

# What has digits or symbols in it, and is read as something other than a secret unless its label is beyond doubt.
_READABLE = r"""
      [a-z][a-z0-9]{0,11} (?: [-_./:]{1,2} (?:[a-z]{1,20}+(?:\d{1,4}[a-z]?)?|\d{1,8}[a-z]{0,2}) )++  # shop-tls-2026
    | [(*`]* [A-Za-z_]++ (?: [-./:'’]++[A-Za-z_]++ )*+ [.,:!?)\]*`"']*  # words, and names in code
    | [a-z_-]{4,} = (?: ["'\[].* | [A-Za-z_/=)]* )  # an attribute, or an argument
    | [A-Z][A-Z0-9]* (?: _[A-Z0-9]+ )+  # S3_BUCKET
    | [A-Z]{2,10}-\d+ | \#\d+  # a ticket
    | v?\d+ (?: [-.:/,]\d+ )+ [%Z]? | \d+[a-zA-Z%]{1,4} | \d{1,5}  # a version, a date, an amount
    | [\w.+-]*@[a-z][a-z0-9.-]+  # somebody's address
    | 0x[0-9a-fA-F]{1,40}  # a number, or an account on a blockchain
    | (?i: ctrl|cmd|alt|shift ) [+-].+  # keys on a keyboard
    | [\[({*`<-]* [A-Za-z_][\w.]{0,60}? [a-z_]
      (?: [(\[] [\w.,'"\[\]():-]* | =[A-Za-z_.'"]* | [\])}*`>'":,]+ )  # a piece of code
    | \[?--?[a-z][\w=-]* | /[\w/{}:.-]*[a-z]{4}[\w/{}:.-]{0,4}  # an option, a route
    | \w+(?:Key|Token|Secret)T?  # a class
    | \W+
"""
_NAME_IN_WORDS = r"[a-z]* (?: [A-Z][a-z]{2,} | [A-Z]{2,5} | V?\d+ ){0,8}+"  # createdAtEpoch2026
_RUN = r"[a-z]+ | [A-Z][a-z]* | \d+"
_DESCRIBING_WORD = r"""
    \w{4,} (?: ous | ive | less | able | ible | dant | rtant | ific | istic | eral | rary | ified | ized | ised | ated )
    | (?:per|non|self|auto)-\w+"""
# How a Chinese remark on a password starts or ends: "问张三", "不能外传", "老王设的".
_CHINESE_REMARK = r"""
    \A (?: [见问找看在用由同从请和每没无已待必需要按] | 不[能要会是对知可得一变用再需] ) | [的了吗呢啥么位个空] \Z"""
_PLAIN_WORD = r"[A-Za-z][a-z]* (?: ['’-][a-z]+ )* | [A-Z]+"


def meets(proof: Proof, value: str) -> bool:
    """Whether a value looks as much like a secret as `proof` asks."""
    if proof <= Proof.NOT_PROSE:
        return True
    if proof is Proof.DIGITS:
        return compiled(r"\d{4,12}[\#*]?").fullmatch(value) is not None
    if len(value) < MIN_MIXED or " " in value:
        return False
    pieces = compiled("[A-Za-z0-9]+").findall(value)
    if value.startswith("0x") and len(value) <= 42:
        return False
    if any(len(piece) >= 12 and _is_random(piece) for piece in pieces):
        return proof < Proof.LONG_RANDOM or len(value) >= MIN_LONG_RANDOM
    if proof is Proof.LONG_RANDOM:
        return len(value) >= 2 * MIN_LONG_RANDOM and sum(map(_is_random, pieces)) >= 2
    if compiled(_READABLE).fullmatch(value) or not pieces:
        return False
    if proof is Proof.MIXED:
        return True
    return len(value) >= MIN_RANDOM and any(map(_is_random, pieces))


def _is_random(piece: str) -> bool:
    """Whether letters and digits alternate as they do in no name."""
    if piece.endswith(("Key", "Token", "Secret")):
        return False  # a class, such as Ed25519PrivateKey
    runs = compiled(_RUN).findall(piece)
    if piece.isalpha():
        short_runs = sum(len(run) <= 2 for run in runs)
        return not piece.isupper() and short_runs >= 6 and short_runs * 2 > len(runs)
    if len(piece) >= MIN_LONG_RANDOM and len(runs) * 3 >= len(piece):
        return True
    if len(piece) < 3 or piece.isdigit():
        return False
    if piece.islower() or piece.isupper():
        return len(compiled(r"\d+|\D+").findall(piece)) >= 4
    return compiled(_NAME_IN_WORDS).fullmatch(piece.replace("At", "").replace("Id", "")) is None


def is_plain_word(word: str) -> bool:
    """Whether `word` could stand in an English sentence."""
    return compiled(_PLAIN_WORD).fullmatch(word) is not None


def is_statement(phrase: list[str], *, is_prose: bool) -> bool:
    """Whether English words after a label say something about the secret, where they might have been a passphrase."""
    lowered = [word.lower().strip("()`\"'") for word in phrase]
    first = lowered[0]
    head = lowered[: count_before_connective(lowered)]
    if first in words.OPENERS:
        return True
    if first.count("-") >= 2:
        return not words.OPENERS.isdisjoint(first.split("-")) and len(lowered) > 1  # "end-to-end encrypted"
    if first in words.ARTICLES:
        return len(lowered) <= 3 or not (words.DESCRIPTIONS | words.OPENERS).isdisjoint(lowered)
    if len(lowered) > 2 and lowered[-1] == "it" and lowered[-2].endswith("s"):
        return True  # "Dana in IT manages it"
    if len(head) < 3 and phrase[0].islower() and any(map(compiled(_DESCRIBING_WORD).fullmatch, head)):
        return True  # "redundant with passkeys", "tenant specific"
    if len(lowered) > 3 and phrase[0].istitle() and phrase[1].islower() and phrase[1].endswith("s"):
        return True  # "Redis runs without one"
    if len(lowered) == 3 and lowered[1] == "the":
        return True  # "prefer the latter"
    if len(lowered) > 2 and lowered[1] in words.PREPOSITIONS:
        return True  # "split between two envelopes"
    is_participle = phrase[0].islower() and first.endswith(("ed", "able", "ible"))
    if len(lowered) == 1:
        return first in words.DESCRIPTIONS or (is_prose and is_participle)
    if len(lowered) > 2 and lowered[1].endswith("s") and lowered[2] in ("it", "them", "the", "a", "one"):
        return True  # "Terraform generates it"
    if is_participle and lowered[1] in words.OPENERS:
        return True  # "created per customer"
    if len(head) <= 2 and (is_participle or first.endswith(("ed", "ing", "ally", "tly", "ely"))):
        return True
    if not words.GRAMMAR.isdisjoint(head[1:]) and (is_participle or not phrase[0].islower()):
        return True  # "Priya set it up"
    descriptions = words.DESCRIPTIONS.intersection(head)
    if len(head) >= 3:
        return bool(descriptions - words.WEAK_DESCRIPTIONS)
    return bool(descriptions)


def count_before_connective(phrase: list[str]) -> int:
    """How many words of a phrase come before the sentence goes on, with "and", "for" or the like."""
    for count, word in enumerate(phrase):
        if count and word.lower() in words.CONNECTIVES:
            return count
    return len(phrase)


def is_chinese_statement(phrase: str) -> bool:
    """Whether Chinese text after a label says something about the secret."""
    return any(word in phrase for word in words.CHINESE_DESCRIPTIONS.split())


def is_chinese_passphrase(phrase: str) -> bool:
    """Whether Chinese text that is set apart as a value is one. A common character inside it proves nothing."""
    if compiled(_CHINESE_REMARK).search(phrase):
        return False
    if not compiled("[0-9]").search(phrase) and any(word in phrase for word in words.CHINESE_REMARKS.split()):
        return False
    return not any(word in phrase for word in words.CHINESE_DESCRIPTIONS.split() if len(word) > 1)
