"""A record that a person typed is read as it was meant, or else the reply names the line and the cause."""

import re

import pytest
from ruamel.yaml import YAML
from support import cli, history, values, write

from dshmem_core.store.fields import FACT_FIELDS, VERSION_FIELDS
from dshmem_core.testing import ScriptedModel

SHOP = "example.org/team/shop"
BLOG = "example.org/team/blog"
LONG = "- fact: ci\n  history:\n    - date: 2026-03-02\n      value: Jenkins\n"


def hit(memory, subject="ci"):
    found = memory.recall(subject, all_projects=True).data
    assert found["warnings"] == []
    return found["hits"][0]


def stored(root):
    """What a strict YAML reader, which refuses a repeated key, finds in the file."""
    return YAML(typ="base", pure=True).load((root / "facts.yaml").read_bytes())


TEXTS = [
    "post in #deploys", "#fff", "see ticket #12", "发到 #发布 频道", "Monday, Tuesday and Friday", "周一，周二, 周五",
    "rule: test first", "[WIP] fix it", "[a, b]", "{{name}}", "{a}", "*.log", "**never** force", "!important x",
    "!!urgent call", "@team", "`make test`", "> 5 GB", "- 1", '"fast" mode', "ends with:", "why? because", "50%, or so",
]  # fmt: skip
LAYOUTS = {
    "short": "- fact: ci\n  value: TEXT\n  note: TEXT\n",
    "with comments": "- fact: ci # why\r\n  value: TEXT  #mine\r\n  note: TEXT # mine too\r\n",
    "long": "- fact: ci\n  history:\n  - value: TEXT\n    note: TEXT\n",
    "flow version": "- fact: ci\n  history:\n  - {date: 2026-03-02, value: TEXT, note: TEXT}\n",
    "flow": "- {fact: ci, history: [{note: TEXT, value: TEXT}]}\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_text_is_read_as_typed_and_survives_a_write(root, memory, layout):
    for text in TEXTS:
        path = write(root / "facts.yaml", LAYOUTS[layout].replace("TEXT", text))
        assert hit(memory)["value"] == text
        memory.note("ci", "later")
        first = stored(root)[0]["history"][0]
        assert (first["value"], first["note"]) == (text, text)
        assert all(comment in path.read_text("utf-8") for comment in re.findall(r"#[^\r]*", LAYOUTS[layout]))


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("blue # 12 is a comment", "blue"),
        ("blue  #comment", "blue"),
        ('"blue" #comment', "blue"),
        ("!!str 12", "12"),
        ("|\n    tags：a, b #c\n    Value:x", "tags：a, b #c\nValue:x\n"),
        ('"one\n    note：two"  # c', "one note：two"),
        ("# comment\n    one\n    two", "one two"),
    ],
)
def test_real_comments_and_yaml_of_several_lines_keep_their_meaning(root, memory, typed, value):
    write(root / "facts.yaml", f"- fact: ci\n  value: {typed}\n  owner: me\n")
    assert hit(memory)["value"] == value


@pytest.mark.parametrize(
    "typed",
    [
        f"- Fact: ci\n  VALUE: Jenkins\n  Tags: [构建, git]\n  Project: {SHOP}\n",
        f"- fcat: ci\n  vaule: Jenkins\n  tag: 构建, git\n  projects: [{SHOP}]\n",
        f"- fact：ci\n  value：Jenkins\n  tags：构建，git\n  project：{SHOP}\n",
        f"- 事实：ci\n  值：Jenkins\n  标签：[构建、git]\n  项目：{SHOP}\n",
        f"- fact:ci\n  value:\xa0Jenkins\n  tags: #构建 #git\n  project:{SHOP}\n",
        f"- {{fact:ci，value：Jenkins, tags: 构建, git, porject: {SHOP}}}\n",
        f"- fact: ci\n  tags: 构建\n  value: Jenkins\n  tags: [git]\n  project: {SHOP}\n  Project: {SHOP}\n",
        f"- fact: ci\n  tags: 构建\n  histroy:\n  - Value: Jenkins\n    tags: git\n    project: {SHOP}\n",
    ],
)
def test_keys_are_read_as_meant_and_a_write_puts_them_right(root, memory, typed):
    write(root / "facts.yaml", typed)
    found = hit(memory)
    assert (found["value"], list(found["tags"]), found["project"]) == ("Jenkins", ["构建", "git"], SHOP)
    assert values(memory.view(project=BLOG)) == {}
    memory.view(project=SHOP).note(id=found["id"], value="Travis")
    (record,) = stored(root)
    assert record.keys() == {"id", "fact", "tags", "project", "history", "updated_at"}
    assert [version["value"] for version in record["history"]] == ["Jenkins", "Travis"]
    assert (record["tags"], record["project"]) == (["构建", "git"], SHOP)


@pytest.mark.parametrize("line", ["  retired: true", "  Retire: yes", "      Retired：是", "  retired:true"])
def test_a_fact_with_a_history_is_retired_at_either_level_until_it_is_noted_again(root, memory, line):
    write(root / "facts.yaml", f"{LONG}{line}\n")
    assert hit(memory)["retired"] and "Jenkins" not in memory.brief().text
    memory.note("ci", "Travis")
    assert not hit(memory)["retired"] and history(memory, "ci") == ["Jenkins", "Travis"]


@pytest.mark.parametrize("field", [*FACT_FIELDS, *VERSION_FIELDS], ids=lambda field: field.key)
def test_an_optional_key_of_another_shape_is_a_remark_and_is_kept(root, memory, field):
    if field.is_essential or field.key == "literal":
        return
    write(root / "facts.yaml", f"- fact: ci\n  value: Jenkins\n  {field.key}:\n    mine: 我的\n")
    assert f'facts.yaml, line 3: "{field.key}" must be' in memory.recall("ci").text
    memory.note("ci", "Travis", tags=["new"], source="a test")
    assert history(memory, "ci") == ["Jenkins", "Travis"] and "我的" in (root / "facts.yaml").read_text("utf-8")


@pytest.mark.parametrize(
    ("typed", "line", "cause"),
    [
        (LONG + "    - value: Travis\n      date: 2026-02-30\n", 6, "not a date"),
        (LONG + "    - {value: Travis,\n       date: 01/02/2026}\n", 6, "day or month first"),
        (LONG + "  date: 2026-04-01\n", 5, '"date" is given twice'),
        (LONG + "      fact: editor\n", 5, "start a new record"),
        (LONG + "      note: a\n      note: b\n", 6, "given twice"),
        (LONG + "  retire: someday\n", 5, 'may mean "retired"'),
        ("- fact: ci\n  value: Jenkins\n  Value: Travis\n", 3, "given twice"),
        ("- fact: ci\n  value: Jenkins #old\n", 2, "may start a comment"),
        ("- {fact: ci, value: Jenkins, due date: Friday}\n", 1, "may be a key"),
        ("- fact: ci\n  value: Jenkins\n  notes: [a, b]\n", 3, 'may mean "note"'),
        ("- fact: ci\n  due date: Friday\n  value: Jenkins #old\n", 3, "may start a comment"),
        (LONG + "  scope: project\n", 5, "applies everywhere"),
        (LONG + "  status: retired\n", 5, "retired: true"),
        ("- {fact: ci, value: Monday, then: x}\n", 1, "a key of your own"),
        ("- fact: ci\n  value: Jenkins\n    tags：构建\n", 3, "read as a key"),
        (LONG + "        备注：旧的\n", 5, "read as a key"),
        ("- fact: ci\n  value: &mut self\n", 2, "anchor"),
        ("- fact: ci\n  value: # Title\n", 2, "only a comment"),
        ("- fact: ci\n  value: post\n    in #deploys\n", 3, "start of a comment"),
    ],
)
def test_a_doubt_names_its_line_in_every_reply_and_blocks_nothing(root, memory, typed, line, cause):
    path = write(root / "facts.yaml", "- fact: first\n  value: one\n" + typed)
    assert re.search(f"facts.yaml, line {line + 2}: .*{cause}", memory.recall("ci").text)
    assert "ci" in values(memory)

    noted = memory.note("first", "two")
    lines_above = path.read_text("utf-8").partition("fact: ci")[0].count("\n")
    for result in (noted, memory.note("new", "fact"), memory.recall("first"), memory.brief()):
        assert f"facts.yaml, line {line + lines_above}: " in result.text

    write(path, b"# a line more\n" + path.read_bytes())
    assert f"facts.yaml, line {line + lines_above + 1}: " in memory.recall().text
    assert memory.note("ci", "newest").data["warnings"] == memory.recall().data["warnings"]
    assert values(memory)["ci"] == "newest"


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        (LONG + "      retired: perhaps\n", 5),
        (LONG + "    - date: 2026-04-01\n", 5),
        (LONG + "      value: Travis\n", 5),
        (LONG + "  project: [a, b]\n", 5),
        (LONG + "  Project: {name: a}\n", 5),
    ],
)
def test_damage_is_named_by_its_own_line(root, memory, typed, line):
    write(root / "facts.yaml", typed)
    assert f"facts.yaml, line {line}: " in memory.recall().text and values(memory) == {}


def test_a_fact_for_several_projects_stays_out_of_the_others(root, memory):
    write(root / "facts.yaml", f"{LONG}  projects: [{SHOP}, {BLOG}]\n")
    assert values(memory.view(project=BLOG)) == {} and values(memory.view(project=SHOP)) == {"ci": "Jenkins"}
    assert "facts.yaml, line 5" in cli("doctor", ok=False).stdout


def test_keys_of_ones_own_get_no_remark_and_stay(root, memory):
    own = dict.fromkeys(("owner", "data", "name", "node", "quota", "protect", "file", "state", "负责人"), "a, b")
    write(root / "facts.yaml", LONG + "".join(f"  {key}: {text} #c\n" for key, text in own.items()))
    assert not memory.note("ci", "Travis").data["warnings"]
    assert stored(root)[0].items() >= own.items()


def test_a_candidate_is_read_as_meant(root, memory):
    write(root / "candidates.yaml", "- Fact：频道\n  vaule: post in #deploys\n- fact: b\n  status: rejcted\n")
    listed = memory.candidates()
    assert "post in #deploys" in listed.text and "candidates.yaml, line 4: status" in listed.text


@pytest.mark.parametrize("indent", ["", "  "])
def test_records_with_slips_are_sharded_with_their_comments(root, open_memory, indent):
    typed = "- fact：ci\n  value: [WIP] a: b  # why\n  tag: git\n# next\n- Fact: b\n  value: c\n  tags: x\n  tags: y\n"
    write(root / "facts.yaml", re.sub("(?m)^(?=.)", indent, typed))
    memory = open_memory(shard_threshold=1, model=ScriptedModel([]))
    memory.organize()
    assert not (root / "facts.yaml").exists()
    assert values(memory) == {"ci": "[WIP] a: b", "b": "c"} and values(memory, tags=["y"]) == {"b": "c"}
    shards = "".join(path.read_text("utf-8") for path in root.glob("facts/*.yaml"))
    assert "# why" in shards and "# next" in shards


@pytest.mark.parametrize("colon", ["：", ":"])
def test_a_project_that_is_indented_too_far_keeps_the_fact_out_of_others(root, memory, colon):
    write(root / "facts.yaml", f"- fact: ci\n  value: Jenkins\n    project{colon}{SHOP}\n")
    assert values(memory.view(project=SHOP)) == {"ci": "Jenkins"}
    assert values(memory.view(project=BLOG)) == {}
