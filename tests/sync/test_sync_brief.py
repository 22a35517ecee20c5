"""What a sync makes of a brief that two machines have changed."""

import os

import pytest
from support.sync_machines import exchange

pytestmark = pytest.mark.slow

BRIEF = "General.\n\n## project: shop\nShop.\n\n## pinned\nMine.\n"


@pytest.fixture(autouse=True)
def shared(a, b):
    a.write("brief.md", BRIEF)
    exchange(a, b)


def edit_brief(side, old, new, seconds):
    side.edit(old, new, "brief.md")
    os.utime(side.root / "brief.md", (1_700_000_000 + seconds,) * 2)


def old_briefs(side):
    return [path.read_text() for path in side.root.glob("log/brief-*.md")]


def test_different_parts_of_the_brief_merge(a, b, meet):
    edit_brief(a, "General.", "From a.", 1)
    edit_brief(b, "Shop.", "From b.", 2)
    assert meet().data["conflicts"] == []
    assert all(part in a.text("brief.md") for part in ("From a.", "From b.", "## pinned\nMine."))
    assert a.text("brief.md") == b.text("brief.md")


def test_the_newer_text_of_one_part_wins_and_the_other_goes_to_the_log(a, b, meet):
    edit_brief(a, "General.", "Newer.", 2)
    edit_brief(b, "General.", "Older.", 1)
    assert "Conflict: Both machines changed the brief (general)" in meet().text
    for side in (a, b):
        assert side.text("brief.md") == BRIEF.replace("General.", "Newer.")
        assert old_briefs(side) == [BRIEF.replace("General.", "Older.")]


def test_passing_through_a_third_machine_makes_no_brief_newer(a, b, machine):
    c = machine("c")
    c.sync()
    edit_brief(c, "Shop.", "From c.", 1)
    edit_brief(a, "General.", "Older.", 2)
    edit_brief(b, "General.", "Newer.", 3)
    for side in (a, c, b):
        side.sync()
    assert "Newer." in b.text("brief.md")
    assert "From c." in b.text("brief.md")


def test_the_dates_in_two_briefs_count_before_their_file_times(a, b, meet):
    edit_brief(a, "General.", "<!-- updated 2026-06-02 -->\nNewer.", 1)
    edit_brief(b, "General.", "<!-- updated 2026-06-01 -->\nOlder.", 2)
    meet()
    assert "Newer." in b.text("brief.md")
    assert "Older." in old_briefs(b)[0]
