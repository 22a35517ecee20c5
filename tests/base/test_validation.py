"""The validator that tools' arguments, settings and plugins' options share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import pytest

from dshmem_core.base.dates import parse_date
from dshmem_core.base.validation import Invalid, convert
from hookspecs.constraints import Between, MaxLength, Parse

Short = Annotated[str, MaxLength(3)]


@pytest.mark.parametrize(
    ("typed", "annotation", "value"),
    [
        ("是", bool, True),
        (" 12", Annotated[int, Between(1, 40)], 12),
        ("0.5", float, 0.5),
        ("一个", tuple[str, ...], ("一个",)),
        (["1", "2"], list[int], [1, 2]),
        ("a", set[str], {"a"}),
        ("a.txt", Path | None, Path("a.txt")),
        (None, int | None, None),
        ({"a": "1"}, dict[str, int], {"a": 1}),
        ("2026年3月2日", Annotated[str, Parse(parse_date)], "2026-03-02"),
    ],
)
def test_text_becomes_the_declared_type(typed, annotation, value):
    assert convert(typed, annotation, from_text=True) == value


@pytest.mark.parametrize(
    ("value", "annotation", "why"),
    [
        ("yes", bool, "must be true or false"),
        (True, int, "must be a whole number"),
        (41, Annotated[int, Between(1, 40)] | None, "from 1 to 40"),
        (1.5, str, "must be a string, not float"),
        ("\ud83d", str, "lone surrogate"),
        ("four", Short, "has 4 characters; the limit is 3"),
        (["one", "four"], Sequence[Short], "has an item that has 4 characters"),
        (["a", "b"], Annotated[list[str], MaxLength(1)], "has 2 items"),
        ([1], list[str], "list of strings"),
        ("c", Literal["a", "b"], "must be a or b"),
        ("high", float, "wrong type"),
        ("2026-02-30", Annotated[str, Parse(parse_date)], "not a date"),
    ],
)
def test_a_wrong_value_is_refused_with_its_cause(value, annotation, why):
    with pytest.raises(Invalid, match=why):
        convert(value, annotation)
