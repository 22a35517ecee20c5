"""Whether what was said bears out what the model proposes."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from dshmem_core.organize.batches import Piece
from dshmem_core.text import fold, is_word, split_terms

_QUOTE_MARKS = str.maketrans("‘’“”", "''\"\"")
_COUNTS = {
    word: n
    for words in ("- 一 二 三 四 五 六 七 八 九 十", "- a 两", "- one two three four five six seven eight nine ten")
    for n, word in enumerate(words.split())
    if n
}
_UNITS = {"day": 1, "天": 1, "week": 7, "周": 7, "星期": 7, "month": 30, "个月": 30, "year": 365, "年": 365}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
# Words, and how many days before the message they can mean.
_RELATIVE = {
    r"昨[天日晚]|(?<!before )yesterday|last night": (1, 1),
    r"(?<!大)前天|day before yesterday": (2, 2),
    r"大前天": (3, 3),
    r"(?:周|星期|礼拜)[一二三四五六日天末]|(?:mon|tues|wednes|thurs|fri|satur|sun)day": (1, 13),
    r"上个?(?:周|星期|礼拜)|last week": (1, 13),
    r"上个?月|last month": (1, 61),
    r"去年|last year": (1, 730),
}


def _plain(text: str) -> str:
    return fold(text).translate(_QUOTE_MARKS)


def telling_terms(text: str) -> set[str]:
    """The terms of more than one character, with long words cut to a crude stem."""
    return {term[:5] for term in split_terms(fold(text)) if len(term) > 1}


class Evidence:
    """The messages of one request."""

    def __init__(self, batch: Sequence[Piece]) -> None:
        latest = sorted(
            {piece.ref: piece for piece in batch}.values(), key=lambda p: (p.message.role == "user", p.message.time)
        )
        self._texts = [(_plain(piece.message.text), piece) for piece in reversed(latest)]

    def find(self, quote: str) -> Piece | str:
        """The latest message that holds the quote, the user's first; or why the quote proves nothing."""
        plain = _plain(quote).strip("\"'「」 ")
        letters = sum(1 if letter.isascii() else 2 for letter in plain if letter.isalnum())
        if letters < 6 or sum(map(str.isalnum, split_terms(plain))) < 2:
            return "its quote is too short to prove anything" if plain else "it has no quote"
        return next((piece for text, piece in self._texts if plain in text), "its quote is not in the sessions")


def bears_on(claim: str, said: str) -> bool:
    """False if a claim shares nothing with a message in its own script. A translation cannot be checked this way."""
    claimed, spoken = telling_terms(claim), telling_terms(said)
    if all(map(is_word, claimed)) != all(map(is_word, spoken)):
        return True
    return not claimed or bool(claimed & spoken) or any(not c.isascii() and c.isalpha() and c in said for c in claim)


def supported_date(claimed: str, quote: str, said_on: str) -> str:
    """The model's date if the quote names it or points to it; else the day on which the quote was said."""
    try:
        day = date.fromisoformat(claimed)
    except ValueError:
        return said_on
    ago, text = (date.fromisoformat(said_on) - day) // timedelta(days=1), fold(quote)
    spans = [span for words, span in _RELATIVE.items() if re.search(words, text)]
    for count, unit in re.findall(
        rf"(\d{{1,4}}|{'|'.join(_COUNTS)}) ?个?({'|'.join(_UNITS)})s? ?(?:ago|[以之]?前)", text
    ):
        days = (_COUNTS.get(count) or int(count)) * _UNITS[unit]
        spans.append((days - _UNITS[unit] + 1, days + _UNITS[unit] - 1))
    month, number = f"0?{day.month}", f"0?{day.day}"
    name = rf"\b{_MONTHS[day.month - 1]}[a-z]*\.?"
    named = (
        rf"(?<!\d){month} ?[-/.月] ?{number}(?!\d)|{name} {number}(?!\d)|(?<!\d){number}(?:st|nd|rd|th)? (?:of )?{name}"
    )
    if day.day == 1:
        named += rf"|(?<!\d){month} ?月|(?:in|since) {name}"
    if re.search(named, text):
        spans.append((0, ago if str(day.year) in text else 366))
    return day.isoformat() if ago >= 0 and any(low <= ago <= high for low, high in spans) else said_on
