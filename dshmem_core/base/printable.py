"""Making stored text harmless to show: nothing in it steers a terminal, reorders a line or hides words from a reader.

The files keep such characters. The joiners, direction marks and selectors that scripts and emoji need are shown.
"""

import json
import re
from functools import cache

REPLACEMENT = "\ufffd"

# The flag of a region, such as Scotland, is a black flag and then the region's code in invisible tag characters.
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
_NEEDED_SINGLY = "\u061c\u200b-\u200f\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef"

HARMFUL = {
    "control characters, but for tabs and line ends": "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]",
    "a carriage return that would overwrite its line": "\r(?!\n)",
    "embeddings, overrides and isolates of direction": "[\u202a-\u202e\u2066-\u2069]",
    "invisible operators, annotations and obsolete formatting": "[\u2061-\u2064\u206a-\u206f\ufeff\ufff9-\ufffb]",
    "tag characters, which spell text that only a model sees": "[\U000e0000-\U000e007f]",
    "a space of no width that splits an ASCII word": "(?<=[!-~])[\u200b\u2060](?=[!-~])",
    "more joiners or selectors in a row than any script has": f"[{_NEEDED_SINGLY}]{{4,}}",
}
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")  # of all those, only these pass `str.isprintable`


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(f"(?P<flag>{_FLAG})|(?:{'|'.join(HARMFUL.values())})++")


def printable(text: str) -> str:
    """`text` with one replacement character for each run of harmful ones."""
    if _is_plain(text):
        return text
    return _pattern().sub(lambda found: found["flag"] or REPLACEMENT, text)


def printable_json(encoded: str) -> str:
    """JSON that has the same values, with the harmful characters written as escapes."""
    if _is_plain(encoded):
        return encoded
    return _pattern().sub(lambda found: found["flag"] or json.dumps(found[0])[1:-1], encoded)


def _is_plain(text: str) -> bool:
    """A quick test that spares most texts the pattern."""
    return text.replace("\n", "").isprintable() and (text.isascii() or not _SELECTORS.search(text))
