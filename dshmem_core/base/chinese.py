"""Traditional Chinese characters in their simplified forms, so that either script finds the other."""

from collections.abc import Callable
from functools import cache

_FIRST_HAN = "\u3400"
_LAST_HAN = "\u9fff"
_HAN_LEAD_BYTES = range(0xE3, 0xEA)  # in UTF-8, every character between those two starts with one of these
# The national character set for simplified Chinese has these few traditional forms too.
_TRADITIONAL_IN_GB2312 = {"後": "后", "於": "于", "麽": "么", "著": "着", "乾": "干", "徵": "征", "夥": "伙"}


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC  # here, since it is slow to load and simplified text never needs it

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


class _SimplifiedForms(dict[int, str]):
    """A table for `str.translate`, which learns each character when it first meets it.

    Characters are converted one by one, never by phrase, so that a part of a text is a part of the converted text.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _FIRST_HAN <= character <= _LAST_HAN and not character.encode("gb2312", errors="ignore"):
            character = _converter()(character)
        self[code] = _TRADITIONAL_IN_GB2312.get(character, character)
        return self[code]


_FORMS = _SimplifiedForms()


def simplified(text: str) -> str:
    """`text` with each traditional character replaced by its simplified form."""
    if text.isascii():
        return text
    encoded = text.encode(errors="replace")
    if not any(byte in encoded for byte in _HAN_LEAD_BYTES):  # as for English with a dash; translating is slow
        return text
    return text.translate(_FORMS)
