"""How text is compared, cut into terms and fitted into a budget."""

import re
from bisect import bisect_right
from itertools import accumulate
from unicodedata import normalize

# Scripts that put spaces between words. Listing these, not the far larger rest, keeps the patterns quick to compile.
_SPACED = "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0dff\u1e00-\u1fff"
WORD = re.compile(f"[0-9a-z{_SPACED}]+")
_SINGLE = re.compile(f"{WORD.pattern}|\\S")
_PAIR = re.compile(f"(?=([^\\W\\0-\u00bf{_SPACED}]{{2}}))")
_OUR_TAG = re.compile(r"<(?=\s*/?\s*dshmem)", re.IGNORECASE)
_YES, _NO = ("true", "yes", "on", "y", "1", "是"), ("", "false", "no", "off", "n", "0", "否")


def fold(text: str) -> str:
    """The form in which text is compared: NFKC, case folded, white space collapsed."""
    return " ".join(normalize("NFKC", text).casefold().split())


def split_terms(folded: str) -> list[str]:
    """The words of folded text, its other characters singly, and each pair of letters in scripts such as Chinese."""
    singles = _SINGLE.findall(folded)
    return singles if folded.isascii() else singles + _PAIR.findall(folded)


def is_word(term: str) -> bool:
    """Whether a term is a word or number of a script that is written with spaces."""
    return WORD.fullmatch(term) is not None


def drop_surrogates(text: str) -> str:
    """`text` without lone surrogates, which JavaScript hosts leave when they cut a string."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def parse_bool(typed: str) -> bool:
    if (word := typed.strip().lower()) not in _YES + _NO:
        raise ValueError(f'"{typed}" is neither true nor false')
    return word in _YES


def size(text: str) -> int:
    """The length in UTF-8 bytes."""
    return len(text.encode())


def one_line(text: str, limit: int = 600) -> str:
    """Stored text on one line of about `limit` bytes at most, so that it cannot pass for a heading or another entry."""
    if len(text) * 4 > limit and size(text) > limit:
        kept = text.encode()[:limit].decode(errors="ignore")
        text = f"{kept}… ({len(text) - len(kept)} more characters)"
    return text if text.isprintable() else " ⏎ ".join(text.splitlines())


def fit_lines(text: str, limit: int, notice: str, *, per_line: int = 0) -> str:
    """`text` within `limit` bytes, with `per_line` more counted for each line: its first lines, and `notice` if cut."""
    lines = text.split("\n")
    sizes = list(accumulate(size(line) + 1 + per_line for line in lines))
    if sizes[-1] - 1 <= limit:
        return text
    room = limit - size(notice) - per_line
    kept = lines[: (count := bisect_right(sizes, room))]
    if size(lines[count]) > room // 2:  # a line so long that it would never show whole
        left = room - (sizes[count - 1] if count else 0) - 1 - per_line
        kept += filter(None, [lines[count].encode()[: max(left, 0)].decode(errors="ignore")])
    return "\n".join([*kept, notice])


def escape_tags(text: str) -> str:
    """`text` with nothing in it that could open or close our block."""
    return _OUR_TAG.sub("&lt;", text)


def wrap_block(text: str) -> str:
    """`text` inside the block that marks what we inject."""
    return f"<dshmem>\n{escape_tags(text)}\n</dshmem>"


def strip_blocks(text: str) -> str:
    """`text` without what we injected, so that memory is never learned again from itself."""
    first, *rest = re.split(r"(?=<dshmem>\r?\n)", text) if "<dshmem>" in text else [text]
    return first + "".join(part.partition("</dshmem>")[2] if "</dshmem>" in part else part for part in rest)
