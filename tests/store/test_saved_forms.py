"""Each kind of file, saved as Windows and its editors save it: the same result, or a message that names the cause."""

import re

import pytest
from support import values, without_last_session, write

from dshmem_core.base.errors import SettingsError
from dshmem_core.store.brief import Brief

FILES = {
    "memory/facts.yaml": "# 事实\n- fact: 发布分支\n  value: |\n    stable\n    不是 main\n  tags: git\n",
    "memory/candidates.yaml": "- fact: 偏好 tabs\n  count: 2\n  status: Pending\n",
    "memory/config.yaml": "# 设置\nshard_threshold: 7\nrecall:\n  use: substring\n",
    "memory/brief.md": "<!-- updated 2026-03-02 -->\n中文\n## pinned\n先跑测试\n## project: other\n别的项目\n",
    "sessions/s.jsonl": '{"role": "user", "content": "周报用表格写"}\n\n' * 2,
}
SAME = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed endings": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n{text}\n\n".encode(),
}


def answers(open_memory, home, encode, only=None):
    for name, text in FILES.items():
        write(home / name, encode(text) if only in (None, name) else text)
    memory = open_memory(home / "memory", hosts=["files"])
    source = memory.source("周报")
    return {
        "facts": values(memory),
        "candidates": [(one["fact"], one["count"]) for one in memory.candidates().data["candidates"]],
        "threshold": memory.settings.shard_threshold,
        "brief": without_last_session(memory.brief().text),
        "messages": sorted(message["text"] for message in source.data["messages"]),
        "warnings": source.data["warnings"],
    }


@pytest.mark.parametrize("form", SAME)
def test_line_endings_and_a_byte_order_mark_change_nothing(open_memory, home, form):
    clean = answers(open_memory, home, str.encode)
    assert clean["facts"] == {"发布分支": "stable\n不是 main\n"} and clean["candidates"] == [("偏好 tabs", 2)]
    assert clean["threshold"] == 7 and len(clean["messages"]) == 2
    assert "先跑测试" in clean["brief"] and "别的项目" not in clean["brief"]
    assert answers(open_memory, home, SAME[form]) == clean


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_named(open_memory, home, name, encoding):
    try:
        said = str(answers(open_memory, home, lambda text: text.encode(encoding), name))
    except SettingsError as error:
        said = str(error)
    assert re.search(f"{name.partition('/')[2]}, line [12]: not UTF-8", said)


@pytest.mark.parametrize(
    ("typed", "setting", "value"),
    [
        ("daily_time: 4:30", "daily_time", "04:30:00"),
        ("enable_shard: No", "enable_shard", False),
        ("shard_threshold: false", "shard_threshold", 0),
        ("shard_threshold: '120'  # more", "shard_threshold", 120),
        ("shard_threshold:", "shard_threshold", 80),
        ("organizer_model: 1.10", "organizer_model", "1.10"),
        ("---\n{scan_sessions: 3}\n...", "scan_sessions", 3),
        ("# nothing yet", "scan_sessions", 12),
    ],
)
def test_a_change_to_the_settings_is_seen_by_the_next_call(root, memory, typed, setting, value):
    write(root / "config.yaml", typed)
    assert getattr(memory.settings, setting) == value


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("\nshardThreshold: 5", 'line 2.*nearest is "shard_threshold"'),
        ("shard_threshold：5", "ASCII colon"),
        ("shard_threshold: 1,000", "line 1.*whole number"),
        ("scan_sessions: 3\nscan_sessions: 4", "twice"),
        ('sessions_dir: "C:\\Users\\me"', "line 1.*single quotes"),
        ("cache_dir: cache", "outside the memory directory"),
    ],
)
def test_a_wrong_setting_is_named(root, open_memory, monkeypatch, typed, said):
    monkeypatch.delenv("DSHMEM_CACHE_DIR")
    write(root / "config.yaml", typed)
    with pytest.raises(SettingsError, match=said):
        open_memory()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"role": "user", "content": "x",}', "line 2: not valid JSON"),
        ('{"role": "human", "content": "x"}', 'line 2: it needs a "role"'),
        ('{"role": "user", "text": "x"}', 'line 2: it needs a "content"'),
        ('{"role": "user", "content": "x", "time": "3/4/2026"}', "line 2: .*not ISO 8601"),
    ],
)
def test_a_wrong_line_of_a_session_is_named(home, memory, line, said):
    write(home / "sessions/s.jsonl", f'{{"role": "user", "content": "周报"}}\n{line}\n')
    assert re.search(f"s.jsonl, {said}", memory.source("周报").text)


@pytest.mark.parametrize(
    "heading", ["## pinned", "## Pinned ", "##pinned", "##\xa0pinned", "## pinned:", "## pinned ##"]
)
def test_rewriting_a_brief_keeps_the_pinned_part_its_comments_and_line_endings(heading):
    typed = f"<!-- updated 2026-03-02 -->\n<!-- launch is 2026-09-01 -->\nold\n\n{heading}\n  mine  \n"
    brief = Brief.parse(typed.replace("\n", "\r\n").encode())
    assert brief.date == "2026-03-02"
    expected = typed.replace("2026-03-02", "2026-04-18").replace("old", "\nnew")
    assert brief.with_part([""], "new").render("2026-04-18") == expected.replace("\n", "\r\n").encode()


def test_a_brief_with_an_impossible_date_is_still_shown(root, memory):
    write(root / "brief.md", "<!-- updated 2026-02-30 -->\n用户写中文\n")
    assert "用户写中文" in memory.snapshot()
