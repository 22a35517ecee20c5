"""The fields of facts, versions and candidates, one row for each.

Reading, writing, limits, masking, searching, merging and a reply's data all come from these rows. To add a field, give
the record in hookspecs/facts.py an attribute with a default, and add its row here. The cache rebuilds itself.

A record's `id`, its subject and a fact's `history` are its frame, which codec.py reads.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Annotated, Any

import msgspec

from dshmem_core.store.formats import COUNT, DATE, FLAG, KIND, OPT_IN, PROJECT, STATUS, TEXT, TEXTS, TIME, Format
from hookspecs.constraints import MaxLength

MAX_SUBJECT = 1_000  # characters, also of a tag or a source
MAX_VALUE = 20_000  # characters, also of a note or a quote
MAX_TAGS = 32
MAX_CUES = 64

ShortText = Annotated[str, MaxLength(MAX_SUBJECT)]
LongText = Annotated[str, MaxLength(MAX_VALUE)]
Tags = Annotated[Sequence[ShortText], MaxLength(MAX_TAGS)]
Cues = Annotated[Sequence[ShortText], MaxLength(MAX_CUES)]


class Merge(Enum):
    """What becomes of a field that has two values: from two machines, or from a record and a note that repeats it."""

    CONFLICT = auto()
    """A note's replaces the record's. In a sync the remote's stays, and that is reported."""

    UNION = auto()
    """A list that gets the items of both."""

    LATEST = auto()
    """The later date or time stays."""

    EARLIEST = auto()
    """The earlier date or time stays."""

    CUSTOM = auto()
    """The code that merges this kind of record has a rule of its own for it."""


class Field(msgspec.Struct, frozen=True):
    """One field. A value that is the record's default is not written."""

    key: str
    """Its name in the file, in the record and in a reply's data."""

    format: Format

    limits: Any = None
    """An annotation that what we write must fit. Longer text that a person has typed is still read."""

    is_masked: bool = False
    """Whether it is text that may hold a secret."""

    is_searched: bool = False
    """Whether recall finds a record by it."""

    merge: Merge = Merge.CONFLICT

    is_essential: bool = False
    """Whether a record is damaged if this cannot be read. Otherwise it is read without it, with a remark."""

    is_bookkeeping: bool = False
    """Whether dshmem keeps it for itself. Such a field of a fact is not in a hit, and sync need not archive it."""

    keeps_latest: int = 0
    """For a list: past this many items the oldest go. With 0, a note that would make it too long is refused."""


_SOURCE = Field("source", TEXTS, Sequence[ShortText], is_masked=True, merge=Merge.UNION)
_TAGS = Field("tags", TEXTS, Tags, is_masked=True, is_searched=True, merge=Merge.UNION)
_PROJECT = Field("project", PROJECT, is_essential=True)
_VALUE = Field("value", TEXT, LongText, is_essential=True, is_masked=True, is_searched=True)
_NOTE = Field("note", TEXT, LongText, is_masked=True, is_searched=True)
_AT = Field("at", TIME, is_bookkeeping=True)
_REF = Field("ref", TEXT, is_masked=True)
_QUOTE = Field("quote", TEXT, LongText, is_masked=True, is_searched=True)
_LITERAL = Field("literal", OPT_IN)
_UNDONE_BY = Field("undone_by", TEXT, is_bookkeeping=True)

# Each table is in the order in which a new record is written.

FACT_FIELDS = (
    _SOURCE,
    _TAGS,
    Field("kind", KIND),
    Field("cues", TEXTS, Cues, is_masked=True, is_searched=True, merge=Merge.UNION, keeps_latest=MAX_CUES),
    _PROJECT,
    Field("confirmed_at", TIME, merge=Merge.LATEST, is_bookkeeping=True),
    Field("former_subjects", TEXTS, is_masked=True, is_searched=True, merge=Merge.UNION),
    Field("former_ids", TEXTS, merge=Merge.UNION, is_bookkeeping=True),
    Field("forgotten_at", TIME, merge=Merge.LATEST, is_essential=True, is_bookkeeping=True),
    Field("imported_from", TEXTS, merge=Merge.UNION, is_bookkeeping=True),
)

VERSION_FIELDS = (
    Field("date", DATE, is_bookkeeping=True),
    _VALUE,
    _NOTE,
    _AT,
    _REF,
    _QUOTE,
    Field("by", TEXT),
    Field("proposal", TEXT, LongText, is_masked=True, is_searched=True),
    Field("proposal_ref", TEXT, is_masked=True),
    Field("retired", FLAG, is_essential=True),
    Field("until", DATE, merge=Merge.LATEST),
    Field("add", FLAG),
    Field("disputed", FLAG),
    Field("noted_at", TIME, merge=Merge.LATEST, is_bookkeeping=True),
    Field("saved_at", TIME, merge=Merge.LATEST, is_bookkeeping=True),
    Field("saved_before", TIME, merge=Merge.EARLIEST, is_bookkeeping=True),
    Field("check", TEXT, merge=Merge.CUSTOM, is_bookkeeping=True),
    Field("imported_as", TEXT, is_bookkeeping=True),
    Field("files", TEXTS, is_masked=True, merge=Merge.UNION, is_bookkeeping=True),
    _LITERAL,
    _UNDONE_BY,
)

CANDIDATE_FIELDS = (
    Field("first_seen", DATE, merge=Merge.EARLIEST, is_bookkeeping=True),
    Field("last_seen", DATE, merge=Merge.LATEST, is_bookkeeping=True),
    Field("count", COUNT, merge=Merge.CUSTOM, is_bookkeeping=True),
    _SOURCE,
    _TAGS,
    Field("status", STATUS, merge=Merge.CUSTOM, is_bookkeeping=True),
    _VALUE,
    _PROJECT,
    _NOTE,
    _AT,
    _REF,
    _QUOTE,
    Field("rejected_at", TIME, merge=Merge.LATEST),
    _LITERAL,
    _UNDONE_BY,
)

# Keys that are no field of a record, but that sync meets in the files. The dates are for people and for dsh-memory.
_OTHER_KEYS = (
    Field("id", TEXT, is_essential=True, merge=Merge.CUSTOM, is_bookkeeping=True),
    Field("history", TEXT, is_essential=True, merge=Merge.CUSTOM),
    Field("since", DATE, merge=Merge.EARLIEST, is_bookkeeping=True),
    Field("updated_at", TIME, merge=Merge.LATEST, is_bookkeeping=True),
)

BY_KEY = {field.key: field for field in (*FACT_FIELDS, *VERSION_FIELDS, *CANDIDATE_FIELDS, *_OTHER_KEYS)}


def merge_rule(key: str) -> Merge:
    """How a key merges. One that a person has made up is like ordinary text."""
    return BY_KEY[key].merge if key in BY_KEY else Merge.CONFLICT


def is_bookkeeping(key: str) -> bool:
    return key in BY_KEY and BY_KEY[key].is_bookkeeping
