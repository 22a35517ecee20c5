"""Finding secrets in text and masking them."""

import re
from functools import cache

MASK = "[secret]"
MASKED_NOTICE = f"A secret was masked as {MASK}; secrets are never stored or shown."

# Most text holds none of these, and then needs none of the slower patterns.
_HINT = re.compile(
    r"pass|pwd|secret|token|key|bearer|basic |://|sk[-_]|rk_|gh[pousr]_|_pat_|glpat-|xox|akia|asia|aiza|akid|ltai|hf_"
    r"|npm_|pypi-|eyj|密码|密碼|口令|密钥|秘钥|私钥|令牌|授权码"
)
_SHAPES = r"""
    -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----.*?(?:-----END[A-Z ]{0,60}-----|\Z)
  | (?<![A-Za-z0-9]) (?:
        sk-(?=[\w-]{0,200}[A-Z0-9])[\w-]{16,} | [sr]k_(?:live|test)_\w{10,} | gh[pousr]_\w{16,} | github_pat_\w{16,}
      | glpat-[\w-]{16,} | xox[a-z]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
      | (?:AKID|LTAI)[A-Za-z0-9]{12,} | (?:hf|npm)_[A-Za-z0-9]{24,} | pypi-[\w-]{40,}
      | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]* )
"""
_IN_URL = r"(://[^\s/:@]{0,200}:|://(?=[\w-]{20,200}@))[^\s/]{1,200}(?=@)"
_LABELLED = r"""
    (?: (?P<password> pass(?:word|wd|phrase|code) | (?<![a-z])pwd | _pass | 密码 | 密碼 | 口令 | 授权码 )
      | secret | token | (?<![a-z])key | (?:api|access|secret|private)key | bearer | authorization:\ basic
      | 密钥 | 秘钥 | 私钥 | 令牌 )
    (?![a-z]) (?: \ (?:for|of|to|on)\ [\w .@-]{1,40}? (?=\ is|\ was|[:=]) )? ["'`*]{0,2}
    (?P<link> (?: [ \t]{0,4} (?: [:=：＝] | (?:is|was|now|(?:changed|set)\ to)(?![!-~])
                | 是 | 为 | 就 | 现在 | 已经? | (?:改|换|设置?)[成为]了? ) ){1,3} )?
    (?P<gap> [ \t]{0,4} (?: \r?\n )? ) [*`“‘「]{0,2}
    (?: (?P<mark>["']) (?P<quoted>[^"'\n]{4,200}) (?P=mark) | (?P<bare>[!#-&(-_a-~]{4,400}) )
"""
# What follows "the password is" or "token:" without being one: a variable, a place, or the rest of a sentence.
_HARMLESS = r"""
    \[secret\].* | \$\{?[A-Za-z_]+\}? | \$?\{\{.* | <.*> | \*+ | [A-Z]+(?:_[A-Z]+)+
  | (?:~?/|\./|\w+://).* | [\w.]+[(\[].* | \w+(?::\w+){2,}
  | (?i: [a-z]{2,}(?:ed|ing|ly) | kept|never|always|only|same|wrong|correct|empty|null|none|true|false|optional|valid
       | invalid|weak|strong|long|short|from|that|what|this|also|still|reset|unknown|secret|string|under|inside
       | 1password|bitwarden|keepass\w*|lastpass|vault|keychain|bcrypt|argon2\w*|scrypt|sha-?\d+|aes-?\d+ )
"""


@cache
def _pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(source, flags | re.VERBOSE | re.DOTALL | re.ASCII)


def _is_secret(found: re.Match[str], value: str) -> bool:
    if len(value) < 4 or _pattern(_HARMLESS).fullmatch(value):
        return False
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if found["password"]:
        return bool(found["link"] or (found["gap"] and len(value) >= 6 and (mixed or value.isdigit())))
    if found["link"]:
        return " " not in value and ((mixed and len(value) >= 10) or (value.isalnum() and len(value) >= 24))
    return bool(found["gap"]) and mixed and len(value) >= 16


def _mask_labelled(text: str) -> str:
    parts, done, position = [], 0, 0
    while found := _pattern(_LABELLED, re.IGNORECASE).search(text, position):
        group = "quoted" if found["quoted"] else "bare"
        value = found[group] if found["quoted"] else found[group].rstrip(".,;:)}*")
        position = found.start(group)  # a harmless value may itself be the next label
        if _is_secret(found, value):
            parts += [text[done:position], MASK]
            done = position = position + len(value)
    return "".join(parts) + text[done:]


def may_hold_secret(text: str) -> bool:
    """A quick test that is false for most text, and never false where `mask` would change something."""
    return _HINT.search(text.lower()) is not None


def mask(text: str) -> str:
    """`text` with keys, tokens, passwords, private keys and URL credentials replaced."""
    if not may_hold_secret(text):
        return text
    return _mask_labelled(_pattern(_IN_URL).sub(rf"\1{MASK}", _pattern(_SHAPES).sub(MASK, text)))


def mask_value(subject: str, value: str) -> str:
    """A fact's value, masked also when only its subject ("database password") shows that it is a secret."""
    value = mask(value)
    if len(value.split()) > 1 and not any(map(str.isdigit, value.split()[0])):
        return value  # a sentence about the secret, not the secret
    label = f"{subject}: "
    whole = mask(label + value)
    return whole[len(label) :] if whole.startswith(label) else whole.removeprefix(mask(label))
