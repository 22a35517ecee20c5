"""Reading the value after a label: where it ends, and whether it is a secret.

Only a bounded stretch of text around the value is judged, so that a text full of labels still takes linear time.
"""

from typing import NamedTuple

from dshmem_core.base.masking import looks
from dshmem_core.base.masking.harmless import starts_harmless
from dshmem_core.base.masking.records import MASK, Proof, Secret, compiled

WINDOW = 400  # characters on each side of a value's start
MAX_WORD = 16  # letters in a word of a sentence
MIN_LENGTH = 3  # characters; anything shorter is punctuation, or a variable
MIN_CHINESE_LENGTH = 4  # characters of a password that has no others

_CLOSERS = {"“": "”", "‘": "’", "「": "」", "『": "』", "【": "】", "（": "）"}
_OPENING_QUOTE = (
    r"""(?:[bruLN@](?=["']))? (?P<quote> \"{3} | \\{0,3}["'] | `{1,3} | \*\* | [“‘「『【] | （(?=[!-~]{6,100}）) )"""
)
# A quote inside a password is followed by more password. One that closes it is followed by one of these.
_AFTER_CLOSING_QUOTE = r"""
    (?: [,;.:!?)\]}>/\\"'`*|]{0,8}+ (?![!-~]) | [)\]}]{0,4}[,;]\{?\\?["']?[A-Za-z_]\w{1,40}\\?["']?[:=] | ,\\?["']\w{2}
      | \)\.[a-z]{3} | /?></?\w | \\n )"""
_UNBROKEN = r"[^\s\u2018-\u201f\u3000-\u9fff\uff00-\uffef]*+"  # up to white space or Chinese text
_NEXT_SETTING = r"""
    [;&,] (?: [A-Za-z][a-z_]{2,20} (?:[ _]?[A-Z][A-Za-z]{1,20}){0,3} | [A-Z_]{4,30} ) = | </\w+> | \]\]> | @tcp\("""
_NEXT_WORDS = r"(?: \ (?![-\#/|&])[^\W_][\w'’-]{0,30}+ (?![^\s,.;!?)\"'`\x80-\U0010ffff]) ){0,24}+"
_USER_AND_SLASH = r"[A-Za-z][\w.@-]{0,40}+ (?: \ ?[/／]\ ? | :(?=[^\s/]) )"
_BASE64 = r"(?![a-z]++[\d_]{0,4}/) [A-Za-z0-9+/]{32}"  # its slash parts no user from a password
_FORMATTED_STRING = r"""
    f["'][\w :/.-]{0,40}\{[a-z_] | ""\.join\( | \"{3}\\?\Z
    | ["'] (?: %s | \{\w{0,30}\} ) (?: [:/ ](?:%s|\{\w{0,30}\}) )+ ["']
"""
_WRAPPER = r"""(?i: String::from | new\ String | SecretStr | Some | md5 | password | crypt ) \( (?=["'])
    | (?: !!str | &[a-z_]{2,20} | --(?:value|body) )\ (?=\S)"""
_AFTER_A_NAME = r"""
    \ ?[来去做]?(?: 加密 | 解密 | 处理 | 哈希 | 管 | 存 | 生成 | 传 | 编码 | 校验 | 签 | 保护 | 托管 | 注入 | 加盐 )
    | \ ?(?: 那边 | 配置 | 平台 | 控制台 | 团队 | 后台 | 负责 | 接口 | 字段 | 类型 | 方法 | 函数 | 动态 | 自动
           | 账号[那的] )"""
_CHINESE_PASSWORD = r"""
    [^\x00-\x7f，。；：、（！？]{1,12}+ (?P<tail> [!-~]{3,60}+ )? (?= [，。；！\r] | \Z | (?<=[!-~])\s )"""
_ANNOUNCING = r"[是为為成了:：=] \ ?\Z"
_NAME_IN_CODE = r"\(? [A-Za-z_][A-Za-z_.]*+ (?: (?:(?:16|32|64|256)[a-z]*)? [(\[] (?!\d{2}) .* | [,)\]}:;]* )"


class Slot(NamedTuple):
    """A place in a text where a secret may start, and what the text before it says of it."""

    start: int
    proof: Proof
    is_prose: bool = False  # the sentence goes on after the value
    is_one_word: bool = False  # a space ends the value
    is_pair: bool = False  # a user's name may come first


def read_secret(text: str, slot: Slot) -> Secret | None:
    """The secret that starts at `slot`, or None if something else stands there."""
    rest = text[slot.start : slot.start + WINDOW].partition("\n")[0]
    if len(rest) < MIN_LENGTH or rest.startswith(MASK):
        return None
    if slot.is_pair and not starts_harmless(rest) and not compiled(_BASE64).match(rest):
        user = compiled(_USER_AND_SLASH).match(rest)
        if user:
            proof = _proof_after_user(user[0], slot.proof)
            return read_secret(text, Slot(slot.start + user.end(), proof, slot.is_prose, is_one_word=True))
    if compiled(_FORMATTED_STRING).match(rest):
        return None
    wrapper = compiled(_WRAPPER).match(rest)
    if wrapper:
        slot = slot._replace(start=slot.start + wrapper.end())
        rest = text[slot.start : slot.start + WINDOW].partition("\n")[0]
    before = text[max(slot.start - WINDOW, 0) : slot.start].rpartition("\n")[2]
    opening = compiled(_OPENING_QUOTE).match(rest)
    if opening:
        quote = opening["quote"]
        if quote == _open_quote(before) and compiled(_AFTER_CLOSING_QUOTE).match(rest, opening.end()):
            return None  # the label ends a string, as in input("Password: ")
        end = _closing_quote(rest, _CLOSERS.get(quote, quote), opening.end())
        if end is not None:
            if not _is_quoted_secret(rest[opening.end() : end], slot):
                return None
            return Secret(slot.start + opening.end(), slot.start + end, by_label=True)
        if starts_harmless(rest[opening.end() :]):
            return None
    length = _bare_secret_length(rest, before, slot)
    if not length:
        return None
    if length == WINDOW:
        return Secret(slot.start, _unbroken_end(text, slot.start + length), by_label=True)
    return Secret(slot.start, slot.start + length, by_label=True)


def _proof_after_user(user: str, proof: Proof) -> Proof:
    """What the second of a pair must look like. `user` is the first, with the slash or colon that follows it."""
    if user.lower().startswith(("admin", "root", "test", "guest")) or "@" in user:
        return Proof.NONE
    if user.endswith(" ") or proof <= Proof.MIXED:
        return min(proof, Proof.NOT_PROSE)
    return Proof.MIXED


def _unbroken_end(text: str, start: int) -> int:
    found = compiled(_UNBROKEN).match(text, start)
    return found.end() if found else start


def _open_quote(before: str) -> str:
    """The quote that was opened in `before` and is not yet closed, or ""."""
    opened = ""
    for found in compiled(r"""\\. | ["`] | (?<![A-Za-z])' | '(?![a-z])""").finditer(before):
        if found[0] == opened:
            opened = ""
        elif not opened and len(found[0]) == 1:
            opened = found[0]
    return opened


def _closing_quote(rest: str, quote: str, start: int) -> int | None:
    """Where the quote stands that closes a string, which may have the same quote inside it."""
    position = rest.find(quote, start)
    while position >= 0:
        if compiled(_AFTER_CLOSING_QUOTE).match(rest, position + len(quote)):
            while rest.startswith(quote, position + 1) and position > start and rest[position - 1] == "\\":
                position += 1  # that one was escaped, and the next closes the string
            return position
        position = rest.find(quote, position + 1)
    return None


def _is_quoted_secret(value: str, slot: Slot) -> bool:
    if len(value) < MIN_LENGTH or value[0] in " \t" or starts_harmless(value):
        return False
    if not looks.meets(slot.proof, value):
        return False
    if not _unbroken_end(value, 0):
        return looks.is_chinese_passphrase(value) if slot.is_prose else not looks.is_chinese_statement(value)
    phrase = value.rstrip(".:!? ").split()
    if len(phrase) > 1 and looks.is_plain_word(phrase[0]):
        return not looks.is_statement(phrase, is_prose=False)
    return value != "Password"  # the caption of a field


def _bare_secret_length(rest: str, before: str, slot: Slot) -> int:
    """The length of the unquoted secret with which `rest` starts, or 0."""
    if not _unbroken_end(rest, 0):
        return _chinese_secret_length(rest, before, slot)
    word = _first_word(rest, before, slot)
    if not word or not looks.meets(slot.proof, word) or starts_harmless(rest) or starts_harmless(word):
        return 0
    if _is_code(word, rest, before):
        return 0
    following = rest[len(word) :]
    if slot.proof is Proof.NONE and compiled(r"\ ?[^\x00-\x7f，。；！（]").match(following) and word.isalpha():
        clause = compiled(r"[，。；！（,;]").split(following)[0]
        is_about_word = word.isupper() or "里" in clause or ("的" in clause and not clause.lstrip().startswith("不"))
        if compiled(_AFTER_A_NAME).match(clause):
            return 0  # "jasypt 处理"
        if is_about_word and looks.is_chinese_statement(clause):
            return 0  # "LDAP 统一管理的"
    if slot.proof is Proof.NOT_PROSE and word.isalpha() and len(word) < MAX_WORD:
        return 0
    if not looks.is_plain_word(word.lstrip("(")) and not word.isdigit():
        return len(word) if len(word) >= MIN_LENGTH else 0
    return _phrase_length(word, following, before, slot)


def _phrase_length(word: str, following: str, before: str, slot: Slot) -> int:
    """The length of a secret that starts with a plain word and may have more of them, or 0 for a statement."""
    more = compiled(_NEXT_WORDS).match(following)
    phrase = [word, *(more[0].split() if more else [])]
    if slot.is_one_word and not slot.is_prose:
        phrase = [word]
    is_assigned = before.endswith("=")
    if is_assigned and len(phrase) == 1:
        return len(word) if len(word) >= MIN_LENGTH else 0
    if slot.proof is Proof.NOT_PROSE and word.count("-") < 2 and not word.isdigit() and len(word) < MAX_WORD:
        return 0
    is_sentence = not before and len(phrase) > 1 and word.istitle() and phrase[1].islower()
    if is_sentence and compiled(r"[.;,]").match(following, len(" ".join(phrase)) - len(word)):
        return 0  # a whole value such as "Nobody remembers."
    if looks.is_statement(phrase, is_prose=slot.is_prose):
        return len(word) if is_assigned and not looks.is_statement([word], is_prose=False) else 0
    if slot.is_one_word or slot.proof is not Proof.NONE or word.count("-") >= 2:
        phrase = [word]
    count = looks.count_before_connective(phrase)
    if slot.is_prose or count == 1:
        phrase = phrase[:count]
    length = len(" ".join(phrase))
    return length if length >= MIN_LENGTH else 0


def _chinese_secret_length(rest: str, before: str, slot: Slot) -> int:
    """The length of a password that starts with Chinese characters, or 0."""
    found = compiled(_CHINESE_PASSWORD).match(rest)
    if not found or slot.proof is not Proof.NONE or slot.is_one_word or MASK in found[0]:
        return 0
    has_digit = compiled("[0-9]").search(found[0]) is not None
    is_announced = compiled(_ANNOUNCING).search(before) is not None
    if not has_digit and (not is_announced or found["tail"] or len(found[0]) < MIN_CHINESE_LENGTH):
        return 0
    is_set_apart = is_announced and before.endswith((" ", "=")) and not before.endswith(": ")
    if not (has_digit or is_set_apart) and looks.is_chinese_statement(found[0]):
        return 0
    return found.end() if looks.is_chinese_passphrase(found[0]) else 0


def _first_word(rest: str, before: str, slot: Slot) -> str:
    """The unbroken text with which `rest` starts, less what belongs to the syntax around it."""
    word = rest[: _unbroken_end(rest, 0)].removesuffix('"""')
    next_setting = compiled(_NEXT_SETTING).search(rest, 1)
    if next_setting and next_setting.start() < len(word):
        return word[: next_setting.start()]
    quote = _open_quote(before)
    if quote:
        end = _closing_quote(rest, quote, 0)
        word = word[:end].partition("\\n")[0] if looks.is_plain_word(word.partition("\\n")[0]) else word[:end]
        if end is not None and end <= len(word):
            return word.removesuffix(";") if ";" in before else word
    if not before.endswith("=") or ";" in before or rest[len(word) :].startswith(" "):
        word = word[:-1] if word.endswith((".", ",", ";")) else word
    if word.endswith(("?", "!", ":")) and looks.is_statement([word[:-1]], is_prose=slot.is_prose):
        word = word[:-1]
    for opener, closer in ("{}", "[]", "()"):
        if before.count(opener) > before.count(closer):
            word = word.removesuffix(closer)
    return word


def _is_code(word: str, rest: str, before: str) -> bool:
    """Whether an unquoted value is a name or an expression in source code, where a secret would be in quotes."""
    if not compiled(_NAME_IN_CODE).fullmatch(word):
        return False
    statement = before.lstrip()
    following = rest[len(word) :]
    if statement.startswith(("self.", "this.", "const ", "let ", "var ", "def ", "return ", "if ", ":param ")):
        return statement.rstrip().endswith(("=", ":"))
    names_a_secret = compiled(r"(?i: pass | pw | secret | token | key )").search(word) is not None
    is_argument = following.startswith((",", ")")) or word.endswith((")", ","))
    if before.endswith("=") and is_argument and (before.count("(") > before.count(")") or before.startswith("  ")):
        return True
    if before.endswith(" = "):
        is_expression = compiled(r"\ (?:or|if|and|\+|%|\|\|)\ ").match(following) is not None
        is_indented_name = before.startswith("    ") and not word.isalpha()
        return is_expression or is_indented_name or (word.islower() and (names_a_secret or "input" in word))
    return names_a_secret and is_argument and word[0].islower() and not before[-12:].isupper()
