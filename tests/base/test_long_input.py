"""Input that makes a careless pattern or loop take quadratic time.

Each is so long that quadratic work on it would take many minutes, and linear work well under a second.
"""

import pytest
from support import write

from dshmem_core.base.projects import find_project
from dshmem_core.base.text import escape_tags
from dshmem_core.store.brief import GENERAL, Brief
from dshmem_core.yamltext.list_file import YamlListFile

SPACES = " " * 1_000_000


def test_a_tag_is_told_from_a_bracket_before_many_spaces():
    assert escape_tags(f"<{SPACES}x") == f"<{SPACES}x"
    assert escape_tags(f"<{SPACES}/{SPACES}DSHMEM>") == f"&lt;{SPACES}/{SPACES}DSHMEM>"


@pytest.mark.parametrize("line", [f"## plans{SPACES}x", f"## project:{SPACES}"], ids=["other", "project"])
def test_a_long_line_that_is_almost_a_heading_stays_in_its_section(line):
    assert [section.key for section in Brief.parse(line.encode()).sections] == [GENERAL]


def test_the_date_of_a_brief_is_found_after_a_long_comment():
    header = f"<!-- {'updated ' * 200_000} -->\n<!-- 2020-01-01 -->\n<!-- 更新 2026-03-02 -->\n"
    assert Brief.parse(header.encode()).date == "2026-03-02"


def test_the_origin_is_found_after_many_blank_lines(home, root):
    write(home / "app/.git/config", "[core]" + "\n" * 500_000 + 'x = y\n[remote "origin"]\nurl = git@example.org:app\n')
    assert find_project(str(home / "app"), root).name == "example.org/app"


def test_the_line_of_every_record_of_a_large_file_is_found():
    file = YamlListFile(b"- a record that is only some text, as every one of this file is\n" * 100_000)
    assert [file.line(position) for position in range(100_000)] == list(range(1, 100_001))
