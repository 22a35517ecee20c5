"""The numbers in folded text, however they are spelt: "75th", "seventy-five", "七十五" and "75" are one number."""

import re

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen
"""
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: number for number, word in enumerate(_SMALL.split())},
    **{word: number for number, word in enumerate(_ORDINALS.split())},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), start=2)},
    **{character: number for number, character in enumerate("零一二三四五六七八九")},
    "once": 1,
    "twice": 2,
    "dozen": 12,
    "noon": 12,
    "两": 2,
}
_UNITS = {
    "hundred": 100,
    "thousand": 1_000,
    "k": 1_000,
    "million": 10**6,
    "十": 10,
    "百": 100,
    "千": 1_000,
    "万": 10_000,
}

_DIGITS = r"\d{1,30}(?:\.\d{1,30})*"
_ENGLISH = "|".join(word for word in (*_WORDS, *_UNITS) if word.isascii())
_CHINESE = "".join(word for word in (*_WORDS, *_UNITS) if not word.isascii())
_PART = rf"{_DIGITS}|(?<![a-z])(?:{_ENGLISH})(?![a-z])|[{_CHINESE}]"
_RUN = re.compile(rf"(?:(?:{_PART})[ -]?){{1,8}}")
# A model works these out from words such as "next Friday" or "3 pm", so they need not have been said.
_WORKED_OUT = r"\d{4}-\d\d(?:-\d\d)?|(?<=\d):00\b"
_THOUSANDS_COMMA = r"(?<=\d),(?=\d{3}\b)"


def written_numbers(folded: str) -> set[str]:
    """The numbers that are written in digits, but for ISO dates. A version such as 3.10 is one number."""
    text = re.sub(_THOUSANDS_COMMA, "", re.sub(_WORKED_OUT, " ", folded))
    return {number.lstrip("0") or "0" for number in re.findall(_DIGITS, text)}


def numbers_in(folded: str) -> set[str]:
    """Every number that a text may be said to hold, in digits."""
    numbers = written_numbers(folded)
    numbers |= {number.rpartition(".")[0] for number in numbers if number.count(".") > 1}  # 1.26.2 is a 1.26
    numbers |= {str(int(hour) + 12) for hour in re.findall(r"\b(\d\d?)(?::\d\d)? ?pm\b", folded)}
    for run in _RUN.findall(folded):
        parts = re.findall(_PART, run)
        numbers |= {str(_WORDS[part]) for part in parts if part in _WORDS and len(parts) == 1}
        if all(part.count(".") <= 1 for part in parts) and not all(part[0].isdigit() for part in parts):
            numbers.add(str(_sum_of(parts)))
    return numbers


def _sum_of(parts: list[str]) -> int:
    """The value of number words in a row, such as "two hundred fifty" or "3 万"."""
    total = 0.0
    pending = 0.0
    for part in parts:
        if part not in _UNITS:
            pending += _WORDS[part] if part in _WORDS else float(part)
        elif _UNITS[part] > total > 0:
            total = (total + pending) * _UNITS[part]
            pending = 0
        else:
            total += (pending or 1) * _UNITS[part]
            pending = 0
    return round(total + pending)
