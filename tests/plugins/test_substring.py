"""The dates that the substring strategy finds in a query."""

import pytest
from support import values

from dshmem_plugins.recall.substring.dates import DATE_FORMATS, date_patterns


@pytest.mark.parametrize("date_format", DATE_FORMATS, ids=lambda date_format: date_format.name)
def test_each_date_format_reads_its_examples(date_format):
    assert date_format.examples
    assert {query: date_patterns(query) for query in date_format.examples} == date_format.examples


def test_a_year_by_itself_is_ignored_beside_a_month():
    assert date_patterns("the 2025 report, sent in june") == ["*-06-*"]


@pytest.mark.parametrize("query", ["What happened on March 2nd?", "3月2日发生了什么", "2026-03-02"])
def test_a_named_day_finds_the_fact_of_that_day_without_a_shared_word(memory, query):
    memory.note("editor", "helix", date="2026-03-02")
    memory.note("shell", "fish", date="2026-03-09")
    assert list(values(memory, query)) == ["editor"]
