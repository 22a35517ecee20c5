"""Finding secrets in text and masking them: by their shape, or by the label that stands next to them."""

import re
from functools import cache
from typing import NamedTuple

MASK = "[secret]"
MASKED_NOTICE = f"A secret was masked as {MASK}; secrets are never stored or shown."

# Most text holds none of these, and then needs none of the slower patterns.
_HINT_WORDS = """pass pwd secret token key bearer authorization credential :// sk- sk_ rk_ ghp_ gho_ ghu_ ghs_ ghr_ pat_
    glpat- xox akia asia aiza akid ltai hf_ npm_ pypi- eyj curl mysql /webhooks/ /hook/ hooks. 密 钥 令 授"""
_HINTS = _HINT_WORDS.split()
_SHAPES = r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----.*?(?:-----END[A-Z ]{0,60}-----|\Z)
  | (?<![A-Za-z0-9]) (?:
        sk-(?!\d{1,5}-[a-z]+-)(?=[\w-]{0,200}[A-Z0-9])[\w-]{16,} | [sr]k_(?:live|test)_\w{10,} | gh[pousr]_\w{16,}
      | github_pat_\w{16,} | glpat-[\w-]{16,} | xox[a-z]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
      | (?:AKID|LTAI)[A-Za-z0-9]{12,} | (?:hf|npm)_[A-Za-z0-9]{24,} | pypi-[\w-]{40,}
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]* )
"""
# In each, the secret follows the first group.
_PLACES = (
    r"(://[^\s/:@]{0,200}: (?!\d+[/?]) | ://(?=[\w-]{20,200}@)) (?![$<{]) (?:[!-.0-~]{1,200}|[!-?A-~]{1,200}) (?=@)",
    r"(hooks\.slack\.com/services/ | /api/webhooks/ | /bot/v2/hook/) [\w/-]{16,}",
    r"""(\bcurl\ [^\n]{0,200}?(?:-u|--user)\ ?["']?[\w.@-]{1,60}: | \bmysql\w*\ (?:[^\n]{0,200}?\ )??-p["']?)
        (?![$<])[!#-&(-~]{3,}""",
    r"(?i)((?<![!-~])) (?=[!-~]{0,40}\d)[!-~]{6,60} (?=\ as\ (?:the|my|your|our)\ password|\ ?(?:作为|当作?)密码)",
)
_LABEL = r"""
    (?: (?P<password> pass(?:word|wd|phrase|code) | 密码 | 密碼 | 口令 | 授权码
                  | (?<![a-z])(?: pwd | (?<!s\ )pass(?=["']?\ ?[:=]) ) )
      | secret | token | (?:api|access|secret|private|licen[cs]e|app|auth|signing|encryption)[ _-]?key | bearer
      | authorization:\ basic | credentials? | 密钥 | 秘钥 | 私钥 | 令牌 | (?P<vague> (?<![a-z])key ) )
    (?-i:(?![a-z])) (?: _[a-z0-9_]{1,30} )?+
    (?: \ ?[(（][^\n()（）]{1,30}[)）] | \ (?:for|of|on)\ [\w .@-]{1,40}? (?=\ (?:is|was|to)\ |[:=]|\Z) )?
"""
_LABELLED = rf"""{_LABEL}
    (?P<gap> (?: [ \t:=：＝,，>|\]`*“‘「【是为就还也都用我已经现在改换设置成了] | \r?\n(?:```\w*\r?\n)?
               | 's\ | ["'](?=[ \]:=]) | \b(?:is|was|now|still|also|changed|set|to)(?![!-9;-~])
               | \w{{1,20}}\ /\  ){{0,16}}+ )
    (?: (?P<mark>["']) (?P<quoted>[^"'\n]{{4,200}}) (?P=mark) | (?P<bare>[!#-&(-;=?-_a-~]{{4,400}}) )
"""
# What follows "the password is" or "token:" without being one: a variable, a place, or a word about it.
_HARMLESS = r"""
    \[secret\].* | \$\{?[A-Za-z_]+\}? | \$?\{\{.* | [*x]+ | [A-Z]+(?:_[A-Z]+)+ | (?:~/|\./|\w+://).* | /[a-z._/-]+\d*
  | [A-Za-z_.]+[(\[].* | [a-z]+(?:[-._][a-z]+)+ | v?\d+(?:[-.:]\d+)+
  | (?i: [a-z]{2,}(?:ed|ly) | (?:in)?(?:correct|valid|secure) | kept|never|always|same|wrong|empty|blank|null|none|true
       | false|optional|mandatory|missing|weak|strong|long|short|that|what|this|here|there|fine|reset|unknown|secret
       | string|1password|bitwarden|keepass\w*|lastpass|vault|keychain
       | bcrypt|argon2\w*|scrypt|pbkdf2|sha-?\d+|aes-?\d+ )
"""
_CLAUSE_END = r"""[`*"”’」】)]* (?: [ \t]*(?:\Z|[\r\n.,;|<。，；]) | \ (?:and|but|so)\b )"""
_PASSPHRASE = r"(?:(?!(?:in|on|at|is|the|a|see|ask|use|via|from|by|of|to|and|not|\w+ed|\d+)\b)\w+(?:\ |\Z)){3,6}"


@cache
def _pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(source, flags | re.VERBOSE | re.DOTALL | re.ASCII)


def _is_secret(found: re.Match[str], value: str, end: int) -> bool:
    if len(value) < 4 or _pattern(_HARMLESS).fullmatch(value):
        return False
    gap = found["gap"]
    linked = any(mark in gap for mark in (":", "=", "：", "is", "was", "to", "是", "为", "成", ">", "|"))
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if found["password"]:
        if mixed or value.isdigit():
            return linked or len(value) >= 6
        return linked and bool("=" in gap or found["quoted"] or _pattern(_CLAUSE_END).match(found.string, end))
    if " " in value or not gap:
        return False
    if found["vague"]:  # of a table, a cache or a keyboard, unless it is long and unreadable
        return mixed and len(value) >= 16 and any(len(part) >= 12 for part in re.split("[-_:.]", value))
    return (mixed and len(value) >= (10 if linked else 16)) or (linked and len(value) >= 24 and "_" not in value)


def _mask_labelled(text: str) -> str:
    parts, done, position = [], 0, 0
    while found := _pattern(_LABELLED, re.IGNORECASE).search(text, position):
        group = "quoted" if found["quoted"] else "bare"
        value = found[group] if found["quoted"] else found[group].rstrip(".,;:)}*")
        position = found.start(group)  # a harmless value may itself be the next label
        if _is_secret(found, value, position + len(value)):
            parts += [text[done:position], MASK]
            done = position = position + len(value)
    return "".join(parts) + text[done:]


def may_hold_secret(text: str) -> bool:
    """A quick test that is false for most text, and never false where `mask` would change something."""
    return any(map(text.lower().__contains__, _HINTS))


def mask(text: str, *, literal: bool = False) -> str:
    """`text` with keys, tokens, passwords, private keys and URL credentials replaced."""
    if not may_hold_secret(text):
        return text
    text = _pattern(_SHAPES).sub(MASK, text)
    for place in _PLACES[:2] if literal else _PLACES:
        text = _pattern(place).sub(rf"\1{MASK}", text)
    return text if literal else _mask_labelled(text)


class Secret(NamedTuple):
    """Where a secret lies in a text."""

    start: int
    end: int
    by_label: bool  # only a label shows that it is a secret


def find_secrets(text: str) -> list[Secret]:
    """The lines of `text` that hold a secret."""
    lines = (line for line in re.finditer(".+", text) if mask(line[0]) != line[0])
    return [Secret(line.start(), line.end(), mask(line[0], literal=True) == line[0]) for line in lines]


def mask_value(subject: str, value: str, *, literal: bool = False) -> str:
    """A fact's value, masked also when only its subject ("database password") shows that it is a secret."""
    label = may_hold_secret(subject) and _pattern(_LABEL + r"\s*\Z", re.IGNORECASE).search(subject)
    if literal or not label:
        return mask(value, literal=literal)
    if label["password"] and _pattern(_PASSPHRASE, re.IGNORECASE).fullmatch(value):
        return MASK
    return mask(f"{label[0]}: {value}").removeprefix(f"{label[0]}: ")
