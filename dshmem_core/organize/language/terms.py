"""The terms by which a statement is recognized in other words, in English and in Chinese."""

import re

from dshmem_core.base.printable import printable
from dshmem_core.base.text import fold, split_terms
from dshmem_core.organize.language.patterns import Pattern, any_of

STEM_LETTERS = 4  # words that start with so many of the same letters count as one

# One text repeats another if it has this many of its distinctive terms, and this share of them.
MIN_REPEATED_TERMS = 2
MIN_REPEATED_SHARE = 0.6

# Words that any message may have, and that therefore prove nothing.
FILLER = (
    Pattern("articles", r"\b(?:an?|the|this|that)\b", "the"),
    Pattern("pronouns", r"\b(?:i|me|my|we|our|you|it)\b", "our"),
    Pattern("prepositions", r"\b(?:as|at|by|for|in|of|on|to|with)\b", "with"),
    Pattern("conjunctions", r"\b(?:and|but|or|so)\b", "but"),
    Pattern("auxiliary verbs", r"\b(?:are|be|do|is)\b", "are"),
    Pattern("yes and no", r"\b(?:yes|no|not|true|false|ok|okay|sure)\b", "okay"),
    Pattern("courtesies", r"\b(?:thanks?|please)\b", "thanks"),
    Pattern("go-aheads", r"\b(?:go ahead|go on|continue|(?:sounds|looks) good)\b", "looks good"),
    Pattern("Chinese assent and courtesies", r"好的|是的|可以|继续|谢谢|没问题|收到", "没问题"),
    Pattern("Chinese particles", r"[嗯吧啊呀呢的了是否]", "吧"),
)
_FILLER = re.compile(any_of(FILLER), re.ASCII)
_PLAIN_SIGNS = str.maketrans("‘’“”–—", "''\"\"--", "*`")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=\w\d[.!?])\s+|(?<=[。！？])|\n")


def comparable(text: str) -> str:
    """Folded text without the marks that a model drops or changes when it copies: emphasis, curly quotes, dashes."""
    return fold(printable(text).translate(_PLAIN_SIGNS))


def content_terms(text: str) -> list[str]:
    """The terms of a text, without filler and punctuation."""
    terms = split_terms(_FILLER.sub(" ", fold(text)))
    return [term for term in terms if term.isalnum()]


def stems(text: str) -> set[str]:
    """The content terms, with words cut to their start. Numbers stay whole."""
    return {term if term.isdigit() else term[:STEM_LETTERS] for term in content_terms(text)}


def distinctive_terms(text: str) -> set[str]:
    """The stems, without single letters and characters."""
    return {term for term in stems(text) if len(term) > 1}


def is_mostly_in(terms: set[str], others: set[str]) -> bool:
    shared = len(terms & others)
    return shared >= MIN_REPEATED_TERMS and shared >= MIN_REPEATED_SHARE * len(terms)


def sentences(text: str) -> list[str]:
    """The sentences of a text, as written. A line's end is the end of one too."""
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]
