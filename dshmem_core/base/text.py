"""How text is compared, cut into terms, fitted into a budget, and marked as ours when a model is handed it."""

import re
from functools import cache, lru_cache
from unicodedata import normalize

from dshmem_core.base.chinese import simplified
from dshmem_core.base.printable import printable

# The letters, beyond ASCII, of scripts that put spaces between words: Latin, Greek, Cyrillic, Arabic, Devanagari and
# their neighbours. Listing these, not the far larger rest, keeps the patterns quick to compile.
_SPACED_LETTERS = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0dff\u1e00-\u1fff"
# A word or number in folded text, such as "café" or "8080".
WORD = re.compile(f"[0-9a-z{_SPACED_LETTERS}]+")
# In text that is not folded: a word or number, in full width too, or else one letter of a script such as Chinese.
WORD_OR_LETTER = f"[0-9A-Za-z\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\u0300-\u036f{_SPACED_LETTERS}]+|[^\\W_]"
_WORD_OR_CHARACTER = re.compile(f"{WORD.pattern}|\\S")
# Two letters in a row of any other script. The lookahead lets pairs overlap: "发布分" has "发布" and "布分".
_LETTER_PAIR = f"(?=([^\\W\\0-\u00bf{_SPACED_LETTERS}]{{2}}))"

_OPENING_TAG = "<dshmem>"
_CLOSING_TAG = "</dshmem>"
# The "<" of anything that a model could take for one of those tags, such as "< / DSHMEM".
_TAG_START = re.compile(r"<(?=\s*(?:/\s*)?dshmem)", re.IGNORECASE)

_TRUE_WORDS = ("true", "yes", "on", "y", "1", "是")
_FALSE_WORDS = ("", "false", "no", "off", "n", "0", "否")

_MAX_CHARACTER_BYTES = 4  # in UTF-8
_SHORT_TEXT = 80  # characters


def fold(text: str) -> str:
    """The form in which text is compared: NFKC, case folded, in simplified Chinese, and with white space collapsed."""
    if text.isascii():
        return " ".join(text.lower().split())
    return _fold_short(text) if len(text) <= _SHORT_TEXT else _fold(text)


def _fold(text: str) -> str:
    return " ".join(simplified(normalize("NFKC", text).casefold()).split())


_fold_short = lru_cache(maxsize=1024)(_fold)  # one call folds the same subjects and tags several times


def split_terms(folded: str) -> list[str]:
    """The terms of folded text: its words, each other character, and each pair of letters in scripts like Chinese.

    "git 分支" gives "git", "分", "支" and "分支".
    """
    terms = _WORD_OR_CHARACTER.findall(folded)
    if folded.isascii():
        return terms
    return terms + _letter_pair().findall(folded)


@cache
def _letter_pair() -> re.Pattern[str]:
    return re.compile(_LETTER_PAIR)


def is_word(term: str) -> bool:
    """Whether a term is a word or number of a script that is written with spaces."""
    return WORD.fullmatch(term) is not None


def drop_surrogates(text: str) -> str:
    """`text` with "?" for each lone surrogate. JavaScript hosts leave those when they cut a string."""
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()


def parse_bool(typed: str) -> bool:
    """The truth value of a word such as "yes", "off" or "是". Raises ValueError for any other word."""
    word = typed.strip().lower()
    if word in _TRUE_WORDS:
        return True
    if word in _FALSE_WORDS:
        return False
    raise ValueError(f'"{typed}" is neither true nor false')


def size(text: str) -> int:
    """The length of `text` in UTF-8 bytes, the unit of every budget."""
    return len(text.encode())


def first_bytes(text: str, limit: int) -> str:
    """The longest start of `text` that has whole characters and at most `limit` bytes."""
    return text.encode()[: max(limit, 0)].decode(errors="ignore")


def one_line(text: str, limit: int = 600) -> str:
    """`text` on one line, so that it cannot pass for a heading or another entry, and cut after `limit` bytes."""
    if not text.isprintable():
        text = printable(" ⏎ ".join(text.splitlines()))
    may_be_too_long = len(text) * _MAX_CHARACTER_BYTES > limit  # spares most texts the encoding
    if may_be_too_long and size(text) > limit:
        kept = first_bytes(text, limit)
        text = f"{kept}… ({len(text) - len(kept)} more characters)"
    return text


def fit_lines(text: str, limit: int, notice: str, *, per_line: int = 0) -> str:
    """`text` if it fits in `limit` bytes; otherwise as many of its first lines as fit, and then `notice`.

    `per_line` is the number of bytes that the caller will add to each line, as by indenting it.
    """
    text = printable(text)  # first, since it can change the size
    lines = text.split("\n")
    if size(text) + per_line * len(lines) <= limit:
        return text
    room = limit - size(notice) - per_line
    overhead = per_line + len("\n")
    left = room
    kept = []
    for line in lines:
        line_size = size(line)
        if line_size + overhead > left:
            start = first_bytes(line, left - overhead)
            if start and line_size > room // 2:  # a line so long would never show whole, so show its start
                kept.append(start)
            break
        kept.append(line)
        left -= line_size + overhead
    return "\n".join([*kept, notice])


def escape_tags(text: str) -> str:
    """`text` with nothing in it that could open or close a <dshmem> block."""
    return _TAG_START.sub("&lt;", text)


def wrap_block(text: str) -> str:
    """`text` inside a <dshmem> block, which marks what we add to a session."""
    return f"{_OPENING_TAG}\n{escape_tags(printable(text))}\n{_CLOSING_TAG}"


def strip_blocks(text: str) -> str:
    """`text` without its <dshmem> blocks, so that memory is never learned again from itself."""
    if _OPENING_TAG not in text:
        return text
    before_blocks, *parts = re.split(rf"(?={_OPENING_TAG}\r?\n)", text)
    kept = [before_blocks]
    for part in parts:
        _, closing_tag, after_block = part.partition(_CLOSING_TAG)
        kept.append(after_block if closing_tag else part)  # a block that is never closed is not one of ours
    return "".join(kept)
