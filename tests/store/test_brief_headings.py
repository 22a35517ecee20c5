"""The headings of brief.md, as people type them."""

import pytest
from support import write

from dshmem_core.store.brief import Brief

SHOP = "example.org/team/shop"
BLOG = "example.org/team/blog"


def shown(text, project):
    return Brief.parse(text.encode(), lambda: [(SHOP,), (BLOG,)]).visible([project])


@pytest.mark.parametrize(
    "heading",
    ["# project: X", "### Project - X", "## 项目：X", "**project: X**", "**Project:** X", "## Project X", "##projcet:X",
     "## X", "## project: `X` ##", "Project: X", "## Projects — shop", "## Shop", "## git@example.org:team/shop.git",
     "## shop 项目", "## Shop notes"],
)  # fmt: skip
@pytest.mark.parametrize("above", ["", "## pinned\n置顶的话\n"])
def test_a_projects_text_stays_in_that_project(heading, above):
    text = f"for all\n{above}{heading.replace('X', SHOP)}\n只给商店\n"
    assert "只给商店" in shown(text, SHOP)
    assert "只给商店" not in shown(text, BLOG) and "for all" in shown(text, BLOG)


@pytest.mark.parametrize("heading", ["## Pinned notes", "# PINNED:", "## pinend", "## 置顶", "## 📌 Pinned"])
def test_a_pinned_section_is_shown_everywhere(heading):
    assert Brief.parse(f"## project: {SHOP}\nshop\n{heading}\nmine\n".encode()).part("pinned") == "mine"


@pytest.mark.parametrize("text", [f"## pinned\n### Project - {SHOP}\nmine", f"## project: {SHOP}\n### Pinned\nmine"])
def test_text_that_is_pinned_for_one_project_survives_a_rewrite(text):
    rewritten = Brief.parse(text.encode()).with_part([f"project: {SHOP}"], "new").render("2026-03-02").decode()
    assert "mine" in shown(rewritten, SHOP) and "mine" not in shown(rewritten, BLOG)


@pytest.mark.parametrize(
    "line", ["## Project structure", "## CI/CD", "## 项目结构", f"```md\n## project: {SHOP}\n```", f"- project: {SHOP}"]
)
def test_other_headings_and_examples_are_ordinary_text(line):
    brief = Brief.parse(f"first\n{line}\nlast\n".encode())
    assert "last" in brief.visible([BLOG]) and not brief.remarks


@pytest.mark.parametrize("text", ["```\nopen\n## project: X\nshop\n", "```md\nall\n## project: X\nshop\n```\n"])
def test_a_fence_that_is_open_or_around_everything_hides_no_heading(text):
    assert "shop" not in shown(text.replace("X", SHOP), BLOG)


@pytest.mark.parametrize("text", ["all\n# Project - mystery\nhidden\n", f"## project: {SHOP}\n## General\nhidden\n"])
def test_a_doubtful_heading_is_named_and_its_text_stays_out_of_other_projects(root, memory, text):
    write(root / "brief.md", "<!-- updated 2026-03-02 -->\n" + text)
    snapshot = memory.brief().text
    assert "brief.md, line 3: " in snapshot and "hidden" not in snapshot


def test_the_short_name_of_a_folder_that_was_worked_in_heads_its_section(root, memory, open_memory, tmp_path):
    (tmp_path / "shop").mkdir()
    in_shop = open_memory(cwd=tmp_path / "shop")
    in_shop.note("ci", "Jenkins", scope="project")
    write(root / "brief.md", "all\n## Shop\n只给商店\n")
    assert "只给商店" in in_shop.brief().text
    assert "只给商店" not in memory.brief().text
