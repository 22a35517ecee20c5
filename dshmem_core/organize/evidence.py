"""Whether what was said bears out what the model proposes."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from dshmem_core.base.text import fold, is_word, split_terms
from dshmem_core.organize.batches import Piece

_QUOTE_MARKS = str.maketrans("‘’“”", "''\"\"")
# Words that any message may have, and that therefore prove nothing.
_FILLER = (
    r"\b(?:an?|and|are|as|at|be|but|by|do|for|i|in|is|it|me|my|no|not|of|on|or|our|so|that|the|this|to|we|with|you"
    r"|yes|true|false|ok|okay|sure|thanks?|please|go ahead|go on|continue|(?:sounds|looks) good)\b"
    r"|好的|是的|可以|继续|谢谢|没问题|收到|[嗯吧啊呀呢的了是否]"
)
_SPELLINGS = ("一 二 三 四 五 六 七 八 九 十", "a 两", "one two three four five six seven eight nine ten")
_COUNTS = {word: count for words in _SPELLINGS for count, word in enumerate(words.split(), 1)}
_UNITS = {"day": 1, "天": 1, "week": 7, "周": 7, "星期": 7, "month": 30, "个月": 30, "year": 365, "年": 365}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
# Words, and how many days before the message they can mean.
_RELATIVE = {
    r"昨[天日晚]|(?<!before )yesterday|last night": (1, 1),
    r"(?<!大)前天|day before yesterday": (2, 2),
    r"大前天": (3, 3),
    r"上个?(?:周|星期|礼拜)|last week": (1, 13),
    r"上个?月|last month": (1, 61),
    r"去年|last year": (1, 730),
}


def _plain(text: str) -> str:
    return fold(text).translate(_QUOTE_MARKS)


def _content(text: str) -> list[str]:
    return [term for term in split_terms(re.sub(_FILLER, " ", fold(text), flags=re.ASCII)) if term.isalnum()]


def telling_terms(text: str) -> set[str]:
    """The terms of more than one character, with long words cut to a crude stem."""
    return {term[:5] for term in _content(text) if len(term) > 1}


class Evidence:
    """The messages of one request."""

    def __init__(self, batch: Sequence[Piece]) -> None:
        pieces = {piece.ref: piece for piece in batch}.values()
        latest = sorted(pieces, key=lambda piece: (piece.message.role == "user", piece.message.time))
        self._texts = [(_plain(piece.message.text), piece) for piece in reversed(latest)]

    def find(self, quote: str) -> Piece | str:
        """The latest message that holds the quote, the user's first; or why the quote proves nothing."""
        plain = _plain(quote).strip("\"'「」 ")
        letters = sum(1 if letter.isascii() else 2 for letter in plain if letter.isalnum())
        if letters < 6 or sum(map(str.isalnum, split_terms(plain))) < 2 or not _content(plain):
            return "its quote is too short to prove anything" if plain else "it has no quote"
        return next((piece for text, piece in self._texts if plain in text), "its quote is not in the sessions")


def bears_on(subject: str, value: str, said: str) -> bool:
    """Whether a message has some of the value; or has nothing in its script, since a translation cannot be checked."""

    def scripts(terms: set[str]) -> set[tuple[bool, bool]]:
        return {(is_word(term), term.isdigit()) for term in terms}

    claimed, spoken = ({term[:4] for term in _content(text)} for text in (value if _content(value) else subject, said))
    return bool(claimed & spoken) or not scripts(claimed) & scripts(spoken)


def _spans(day: date, text: str) -> Iterator[tuple[int, int]]:
    """How many days before the message the words of folded text allow `day` to be."""
    yield from (span for words, span in _RELATIVE.items() if re.search(words, text))
    ago = rf"(\d{{1,4}}|{'|'.join(_COUNTS)}) ?个?({'|'.join(_UNITS)})s? ?(?:ago|[以之]?前)"
    for count, unit in re.findall(ago, text):
        days = (_COUNTS.get(count) or int(count)) * _UNITS[unit]
        yield days - _UNITS[unit] + 1, days + _UNITS[unit] - 1
    weekday = rf"{_WEEKDAYS[day.weekday()]}day\b|(?:周|星期|礼拜){'一二三四五六日'[day.weekday()]}"
    if re.search(weekday, text) and not re.search(r"every|each|will|next|每|下[周个]", text):
        yield 1, 7
    month, number, name = f"0?{day.month}", f"0?{day.day}", rf"\b{_MONTHS[day.month - 1]}[a-z]*\.?"
    named = rf"(?<!\d)(?:{month} ?[-/月]|{day.year}\.{month}\.) ?{number}(?!\d)|{name} {number}(?!\d)"
    named += rf"|(?<!\d){number}(?:st|nd|rd|th)? (?:of )?{name}"
    if re.search(named + rf"|(?<!\d){month} ?月|(?:in|since) {name}" * (day.day == 1), text):
        yield 0, 10**6 if str(day.year) in text else 366


def supported_date(claimed: str, quote: str, said_on: str) -> str:
    """The model's date if the quote names it or points to it; else the day on which the quote was said."""
    try:
        day = date.fromisoformat(claimed)
    except ValueError:
        return said_on
    ago = (date.fromisoformat(said_on) - day).days
    return day.isoformat() if any(0 <= low <= ago <= high for low, high in _spans(day, fold(quote))) else said_on
