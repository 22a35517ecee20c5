"""The three parts of BM25, the standard formula on which the scores of facts and of messages are built."""

from collections.abc import Sequence
from math import log

from dshmem_core.plugin import Document

_SATURATION = 1.2  # BM25's k1: the lower it is, the sooner repeats of a term stop adding to a score
_LENGTH_PENALTY = 0.25  # BM25's b: 0 ignores a document's length, and 1 divides by it


def rarity(document_count: int, corpus_size: int) -> float:
    """The inverse document frequency of a term that so many documents hold. It is always above 0."""
    return log(1 + (corpus_size - document_count + 0.5) / (document_count + 0.5))


def saturate(frequency: float) -> float:
    """What a term's frequency is worth: 1 for one occurrence, and ever less for each further one."""
    return frequency * (1 + _SATURATION) / (frequency + _SATURATION)


def length_factors(documents: Sequence[Document]) -> dict[int, float]:
    """A factor for each document's id: above 1 if it is shorter than the mean, and below 1 if it is longer."""
    lengths = {document.id: len(document.subject) + len(document.value) for document in documents}
    mean = sum(lengths.values()) / len(lengths)
    return {id: 1 / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * length / mean) for id, length in lengths.items()}
