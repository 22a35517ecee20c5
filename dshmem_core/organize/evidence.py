"""Whether what was said bears out what the model proposes."""

import re

from dshmem_core.base.printable import printable
from dshmem_core.base.text import fold, is_word, split_terms
from dshmem_core.organize.batches import Batch, MessageChunk
from dshmem_core.organize.patterns import Pattern, any_of

MIN_QUOTE_LETTERS = 6  # a letter outside ASCII, such as a Chinese character, counts as two
MIN_QUOTE_TERMS = 2
STEM_LETTERS = 5  # words that start with so many of the same letters count as one
VALUE_STEM_LETTERS = 4  # the same, but more lenient, between a value and the message that it comes from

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
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_AROUND_A_QUOTE = "\"'「」 "


class Refused(Exception):
    """A proposal must not be stored. The message is the reason that the report gives."""


def _comparable(text: str) -> str:
    return fold(printable(text)).translate(_STRAIGHT_QUOTES)


def _content_terms(text: str) -> list[str]:
    """The terms of a text, without filler and punctuation."""
    terms = split_terms(_FILLER.sub(" ", fold(text)))
    return [term for term in terms if term.isalnum()]


def distinctive_terms(text: str) -> set[str]:
    """The terms by which a statement is recognized in other words: no filler, no single letters, and crude stems."""
    return {term[:STEM_LETTERS] for term in _content_terms(text) if len(term) > 1}


class Evidence:
    """The messages of one batch, in which quotes are looked up."""

    def __init__(self, batch: Batch) -> None:
        one_for_each_message = {chunk.ref: chunk for chunk in batch.chunks}.values()
        self._chunks = sorted(one_for_each_message, key=lambda one: (one.message.role == "user", one.message.time))
        self._chunks.reverse()
        self._texts = [_comparable(chunk.message.text) for chunk in self._chunks]

    def find(self, quote: str) -> MessageChunk:
        """A chunk of the latest message that has the quote; the user's before the assistant's. Raises Refused."""
        words = _comparable(quote).strip(_AROUND_A_QUOTE)
        if not words:
            raise Refused("it has no quote")
        if _is_too_short(words):
            raise Refused("its quote is too short to prove anything")
        for chunk, text in zip(self._chunks, self._texts, strict=True):
            if words in text:
                return chunk
        raise Refused("its quote is not in the sessions")


def _is_too_short(quote: str) -> bool:
    letters = [character for character in quote if character.isalnum()]
    weight = sum(1 if letter.isascii() else 2 for letter in letters)
    terms = [term for term in split_terms(quote) if term.isalnum()]
    return weight < MIN_QUOTE_LETTERS or len(terms) < MIN_QUOTE_TERMS or not _content_terms(quote)


def bears_out(said: str, subject: str, value: str) -> bool:
    """Whether a message has some of a value; or has nothing in its script, since a translation cannot be checked.

    For a value that is all filler, such as "yes", the subject is looked for.
    """
    claimed = _value_stems(value) or _value_stems(subject)
    spoken = _value_stems(said)
    if claimed & spoken:
        return True
    claimed_scripts = {_script(term) for term in claimed}
    spoken_scripts = {_script(term) for term in spoken}
    return claimed_scripts.isdisjoint(spoken_scripts)


def _value_stems(text: str) -> set[str]:
    return {term[:VALUE_STEM_LETTERS] for term in _content_terms(text)}


def _script(term: str) -> str:
    """What a term is written in: the letters or the digits of a script with spaces, or of one without."""
    spacing = "spaced" if is_word(term) else "unspaced"
    symbols = "digits" if term.isdigit() else "letters"
    return f"{spacing} {symbols}"
