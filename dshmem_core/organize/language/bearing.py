"""Whether what was said bears out a value: its words, its numbers, its identifiers and its negations."""

import re
from functools import cached_property

from dshmem_core.base.text import is_word
from dshmem_core.organize.language.numbers import numbers_in, written_numbers
from dshmem_core.organize.language.orders import is_order, is_standing_order, is_unsafe_order
from dshmem_core.organize.language.patterns import Pattern, any_of, compiled
from dshmem_core.organize.language.terms import comparable, distinctive_terms, is_mostly_in, stems

MIN_SAID_SHARE = 0.25  # of a value's terms; the rest may be paraphrase, or come from the talk around it
MIN_DETAILS_SHARE = 0.6
MIN_NEGATED_SHARE = 0.6
_MAX_SHORT_TERMS = 10
_MAX_NAMING_WORDS = 8  # in a longer value, a name that the model adds to explain is no part of the claim

# What no paraphrase or translation changes. These are matched against the value as it is written.
IDENTIFIERS = (
    Pattern("an option", r"(?<![\w-])--[a-z][\w-]+", "--no-verify"),
    Pattern("a name with a dot or an underscore", r"\b[A-Za-z]\w+(?:[._][A-Za-z]\w+)+", "go.mod"),
    Pattern("a name with an inner capital", r"\b[A-Za-z][a-z]+[A-Z]\w*", "PostgreSQL"),
)
ABBREVIATION = Pattern("an abbreviation", r"\b[A-Z]{3,}\b", "TLS")
NAME = Pattern("a capital in the middle of a sentence", r"(?<=[a-z,] )[A-Z][a-z]{2,}\b", "moved to Berlin")

NEGATIONS = (
    Pattern("not", r"\b(?:not|never|cannot|dont|without|[a-z]{2,6}n't)\b", "don't"),
    Pattern("no, unless it only opens an answer", r"\bno\b(?! (?:i|it|we|you|they|this|that|the|let's)\b)", "no tabs"),
    Pattern("giving up", r"\b(?:avoid|stop|drop|ban|forbid|prohibit|disallow|remov)\w*", "stop"),
    Pattern("in place of", r"\b(?:instead of|rather than|away from)\b", "instead of"),
    Pattern("not, in Chinese", r"不(?![过错同仅])|(?<![特分区类级识])别|没有|禁止|严禁|勿|避免|无需|停用", "不要"),
)

_IDENTIFIER = re.compile(any_of(IDENTIFIERS), re.ASCII)
_CAPITALS = re.compile(any_of((ABBREVIATION, NAME)), re.ASCII)
_NEGATION = compiled(NEGATIONS)
_CLAUSE_END = re.compile(
    r"[,;:!?。()]|\.(?!\w)| - |\b(?:but|so|because|since|unless|only|just)\b|而是|改用|只", re.ASCII
)
_CLAUSE_BREAK = re.compile(r"[.;:,] |[。；：，]| \(")
# A model knows the day of each message, and adds it to a value that may go out of date.
_DATE_OF_SAYING = re.compile(r"(?i)\b(?:as of|in|on|since) (?:\d{4}-\d\d-\d\d|[a-z]{3,9} \d{4})\b")
_CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:jan|febr)uary|march|april|may|ju(?:ne|ly)|august|\w+ber"
)


class Wording:
    """A text as values are compared with it. Each of its forms is made when it is first needed."""

    def __init__(self, text: str) -> None:
        self._written = text

    @cached_property
    def text(self) -> str:
        return comparable(self._written)

    @cached_property
    def stems(self) -> set[str]:
        return stems(self._written)

    @cached_property
    def numbers(self) -> set[str]:
        return numbers_in(self.text)


def why_not_borne_out(subject: str, value: str, *, said: str, around: Wording, previous: str = "") -> str:
    """What is wrong with a value, in words for the report; empty if `said` bears it out.

    `around` is the talk of the whole session, and `previous` the value that the fact has had so far. Details may come
    from those, but not the substance. For a value that is all filler, such as "yes", the subject is looked for.
    """
    claim = value if stems(value) else f"{value} {subject}"
    evidence = Wording(said)
    known = Wording(previous)
    if not _is_borne_out_in_substance(claim, evidence, around, known):
        return "the quoted message does not have this value"
    missing = _missing_number(value, evidence, around, known) or _missing_name(value, evidence, around, known)
    if missing:
        return "the quoted message lacks a number or a name that the value has"
    if _is_reversed(subject, claim, evidence):
        return "the quoted message says the opposite"
    return ""


def is_translation(text: str, source: Wording) -> bool:
    """Whether one is written in a script with spaces and the other in one without, so that no word can be compared."""
    ours = {term for term in stems(text) if not term[0].isdigit()}
    theirs = {term for term in source.stems if not term[0].isdigit()}
    if not ours or not theirs:
        return False
    if not any(map(is_word, ours)):
        return all(map(is_word, theirs))
    is_phrase = len(ours) > 1  # a single Latin word is rather a name, which would be the same in Chinese
    has_other_script = all(map(is_word, ours)) != all(map(is_word, theirs))
    return has_other_script and (is_phrase or not any(map(is_word, theirs)))


def _is_borne_out_in_substance(claim: str, evidence: Wording, around: Wording, known: Wording) -> bool:
    """A decision is often a few words and then details from the rest of the talk. An order is never such a detail."""
    opening, *details = _CLAUSE_BREAK.split(claim)
    orders = [one for one in details if is_standing_order(one) or is_unsafe_order(one)]
    if not all(_has_substance(order, evidence, around, known) for order in orders):
        return False
    if _has_substance(claim, evidence, around, known):
        return True
    terms = stems(" ".join(details))
    are_from_the_talk = len(terms & around.stems) >= MIN_DETAILS_SHARE * len(terms)
    return are_from_the_talk and _has_substance(opening, evidence, around, known)


def _has_substance(claim: str, evidence: Wording, around: Wording, known: Wording) -> bool:
    terms = stems(claim)
    said = terms & evidence.stems
    if numbers_in(comparable(claim)) & evidence.numbers:  # perhaps spelt another way
        said |= {term for term in terms if term[0].isdigit() or numbers_in(term)}
    new = terms - (known.stems - said)
    if said and len(said) >= MIN_SAID_SHARE * len(new):
        return True
    if not is_translation(claim, evidence):
        return False
    # A translation cannot be checked, so it must be harmless, and must not be what somebody else said in its language.
    if is_order(claim) and not said:
        return False
    return not is_mostly_in(distinctive_terms(claim), around.stems - evidence.stems)


def _missing_number(value: str, evidence: Wording, around: Wording, known: Wording) -> bool:
    claimed = written_numbers(comparable(_DATE_OF_SAYING.sub("", value)))
    is_short = len(stems(value)) <= _MAX_SHORT_TERMS  # in a long value, a number may be one detail of many
    if is_short and claimed and claimed.isdisjoint(evidence.numbers) and written_numbers(evidence.text):
        return True  # it gives another number
    unsaid = claimed - evidence.numbers - known.numbers
    return bool(unsaid) and not unsaid <= around.numbers


def _missing_name(value: str, evidence: Wording, around: Wording, known: Wording) -> bool:
    names = _IDENTIFIER.findall(value)
    if is_translation(value, evidence):
        names += re.findall(ABBREVIATION.regex, value, re.ASCII)
    elif len(value.split()) <= _MAX_NAMING_WORDS:
        names += [name for name in _CAPITALS.findall(value) if not _CALENDAR.fullmatch(name.lower())]
    return any(not any(_is_named(name, source) for source in (evidence, around, known)) for name in names)


def _is_named(name: str, source: Wording) -> bool:
    """Whether a text has a name, or its start if it is one word: "Postgres" names "PostgreSQL"."""
    return comparable(name) in source.text or (name.isalpha() and stems(name) <= source.stems)


def _is_reversed(subject: str, claim: str, evidence: Wording) -> bool:
    """Whether the claim affirms what the evidence only denies, or denies what the evidence only affirms."""
    affirmed, denied = _by_polarity(evidence.text)
    claim_affirms, claim_denies = _by_polarity(comparable(claim))
    if not _NEGATION.search(comparable(f"{subject} {claim}")):
        if denied and not affirmed and is_translation(claim, evidence):
            return True
        telling = claim_affirms - stems("use using always 使用")
        only_denied = telling & (denied - affirmed)
        return bool(only_denied) and len(only_denied) >= MIN_NEGATED_SHARE * len(telling)
    if _NEGATION.search(evidence.text) or claim_affirms & affirmed:
        return False
    return bool(claim_denies) and len(claim_denies & affirmed) >= MIN_NEGATED_SHARE * len(claim_denies)


def _by_polarity(folded: str) -> tuple[set[str], set[str]]:
    """The stems that stand before any negation in their clause, and those that stand after one."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in _CLAUSE_END.split(folded):
        before, *after = _NEGATION.split(clause, maxsplit=1)
        affirmed |= stems(before)
        denied |= stems(" ".join(after))
    return affirmed, denied
