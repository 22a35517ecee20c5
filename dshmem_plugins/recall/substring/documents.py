"""What the steps of the ranker share about documents: their folded fields, and a shortlist with its scores."""

from collections.abc import Sequence

from msgspec import Struct

from dshmem_core.plugin import Document


class ScoredDocuments(Struct, frozen=True):
    """The documents that become hits, and how well each fits the query."""

    documents: Sequence[Document]
    scores: dict[int, float]
    """The score for each document's id, on the scale of the terms' weights."""


def folded_subject(document: Document) -> str:
    """A fact's subject, or a message's speaker, after `fold`."""
    return document.folded.partition("\n")[0]


def folded_value(document: Document) -> str:
    """A fact's current value, or a message's text, after `fold`."""
    return document.folded.split("\n", 2)[1]


def folded_cues(document: Document) -> str:
    """A fact's cues after `fold`, one on each line. They are among its extras, which are folded already."""
    extras = zip(document.extra, document.folded.split("\n")[2:], strict=True)
    return "\n".join([folded for extra, folded in extras if extra in document.cues])
