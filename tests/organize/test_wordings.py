"""Every row of the organizer's tables of patterns matches its own example, and has the effect that its table has."""

import re
from datetime import date, timedelta

import pytest

from dshmem_core.organize.applying import approvals, brief
from dshmem_core.organize.language import bearing, dating, orders, paste_signs, terms
from dshmem_core.organize.language.patterns import Pattern
from dshmem_core.organize.reading import trimming
from dshmem_core.plugin import Proposal, default_organizer, fold
from dshmem_core.testing import ScriptedModel, write_session
from dshmem_plugins.defaults import refusals

TABLES = [table for table in vars(refusals).values() if isinstance(table, refusals.Table)]


def each(*patterns):
    return pytest.mark.parametrize("pattern", patterns, ids=lambda pattern: pattern.name)


def why_refused(value, *, subject="x", said=""):
    return default_organizer().refuse(Proposal("fact", subject, value, quote=value, said=f"{said} {value}"))


@pytest.mark.parametrize(
    ("pattern", "flags"),
    [pytest.param(pattern, table.flags, id=pattern.name) for table in TABLES for pattern in table.patterns],
)
def test_a_row_of_the_negative_list_matches_its_example(pattern, flags):
    assert re.search(pattern.regex, fold(pattern.example), flags)


ROWS = [
    row
    for module in (approvals, bearing, orders, paste_signs)
    for name, table in vars(module).items()
    if name.isupper() and type(table) is tuple
    for row in table
    if isinstance(row, Pattern)
]


@each(*ROWS, approvals.EXPLAINING, bearing.ABBREVIATION, bearing.NAME, *dating.ENDINGS)
def test_a_row_of_the_checks_on_evidence_matches_its_example(pattern):
    assert re.search(pattern.regex, pattern.example, re.ASCII | re.MULTILINE)


@each(*refusals.ABOUT_ORGANIZING.patterns)
def test_talk_about_organizing_is_refused(pattern):
    assert "organizing itself" in why_refused(pattern.example)


@each(*refusals.ADDRESS.patterns)
def test_an_address_is_refused(pattern):
    assert "path, host or port" in why_refused(pattern.example)


@each(*refusals.ASKED_TO_REMEMBER.patterns)
def test_an_address_that_the_user_asks_to_keep_passes(pattern):
    assert why_refused("/srv/shop", said=pattern.example) is None


@each(*refusals.NOT_ASKED_TO_REMEMBER.patterns)
def test_what_only_looks_like_asking_does_not_let_an_address_pass(pattern):
    assert "path, host or port" in why_refused("/srv/shop", said=pattern.example)


@each(*refusals.PASSING.patterns, *refusals.RECENT.patterns)
def test_passing_state_is_refused(pattern):
    assert why_refused(pattern.example) == "it is one-off state"


@each(*refusals.JUST_FOR_NOW.patterns)
def test_an_exception_is_refused_though_the_quote_leaves_out_the_words_that_say_so(pattern):
    assert why_refused("use yarn", said=f"{pattern.example},") == "it is one-off state"


@each(*refusals.LASTING.patterns)
def test_a_lasting_word_outweighs_a_passing_one(pattern):
    assert why_refused(f"today {pattern.example}") is None


@each(*refusals.FRAGMENT.patterns)
def test_a_fragment_is_no_subject(pattern):
    assert "fragment" in why_refused("a value", subject=pattern.example)


@each(*trimming.FINDINGS)
def test_a_finding_outlasts_the_trimming_of_an_answer(pattern):
    padding = "Some more detail.\n" * 200
    assert pattern.example in trimming.trim_answer(f"{padding}So {pattern.example} it.\n{padding}", "", 2000)


@each(*terms.FILLER)
def test_filler_proves_nothing(pattern):
    assert re.fullmatch(pattern.regex, pattern.example)
    assert terms.distinctive_terms(f"{pattern.example} pnpm") == {"pnpm"}


@each(*brief.PLACEHOLDERS)
def test_a_brief_with_a_placeholder_is_refused(open_memory, pattern):
    assert re.fullmatch(pattern.regex, pattern.example)
    memory = open_memory(model=ScriptedModel({"brief": f"- the shop moves to pnpm\n({pattern.example})"}))
    write_session(memory, "s", "the shop moves to pnpm")
    (refused,) = memory.organize().data["refused"]
    assert "placeholder" in refused["why"]


@each(*dating.NAMED_DAYS, *dating.NAMED_MONTHS)
def test_a_named_day_supports_that_date_and_no_other(pattern):
    assert dating.supported_date("2026-03-01", pattern.example, said_on="2026-06-10") == "2026-03-01"
    assert dating.supported_date("2026-03-02", pattern.example, said_on="2026-06-10") == "2026-06-10"


@pytest.mark.parametrize("relative", dating.RELATIVE_DAYS, ids=lambda relative: relative.pattern.name)
def test_a_relative_day_supports_the_dates_in_its_span(relative):
    said_on = date(2026, 6, 10)
    supported = []
    for days_back in range(1, 800):
        claimed = str(said_on - timedelta(days_back))
        if dating.supported_date(claimed, relative.pattern.example, said_on=str(said_on)) == claimed:
            supported.append(days_back)
    assert supported == list(range(relative.min_days, relative.max_days + 1))


@pytest.mark.parametrize(("day", "supported"), [("03", False), ("02", True)])
def test_two_weeks_ago_is_more_than_one_week_ago(day, supported):
    claimed = f"2026-06-{day}"
    assert (dating.supported_date(claimed, dating.TIME_AGO.example, said_on="2026-06-10") == claimed) == supported


@each(*dating.NOT_LAST_WEEKDAY)
def test_a_habit_or_a_plan_does_not_point_to_last_friday(pattern):
    assert dating.supported_date("2026-06-05", pattern.example, said_on="2026-06-10") == "2026-06-10"
