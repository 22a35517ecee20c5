"""The types of the arguments that several tools have."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from dshmem_core.base.dates import parse_date
from dshmem_core.store import fields
from hookspecs.constraints import Between, MaxLength, Parse
from hookspecs.tools import Help, OnCommandLine

MAX_QUERY = 10_000  # characters
MAX_HITS = 100


def _split_at_commas(cues: Sequence[str]) -> tuple[str, ...]:
    """Models and people often give a list as one text."""
    return _without_blanks([part for cue in cues for part in re.split("[,，、]", cue)])


def _without_blanks(tags: Sequence[str]) -> tuple[str, ...]:
    return tuple(tag.strip() for tag in tags if tag.strip())


Date = Annotated[str, MaxLength(fields.MAX_SUBJECT), Parse(parse_date), OnCommandLine(placeholder="DATE")]
Limit = Annotated[int, Between(1, MAX_HITS)]
QueryText = Annotated[str, MaxLength(MAX_QUERY), OnCommandLine(joins_words=True)]
AllProjects = Annotated[bool, Help(person="Search the other projects too.")]
Reason = Annotated[fields.LongText, Help("Why", "The reason, kept with this version.")]
Source = Annotated[fields.ShortText, Parse(str.strip), Help(person="Where it came from.")]
AsTyped = Annotated[bool, Help("Not a secret", 'Store it as typed, though a word such as "password" is near.')]

Kind = Literal["rule", "lesson", "fact"]
Cues = Annotated[fields.Cues, Parse(_split_at_commas), OnCommandLine("--cue", "WORDS")]

Reach = Literal["user", "project"]

ADD_TAG = "A tag to add; repeat it for more."
Tags = Annotated[fields.Tags, Parse(_without_blanks), OnCommandLine("--tag", "TAG"), Help(person=ADD_TAG)]
