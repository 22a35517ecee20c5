"""Arguments as hosts and models really send them."""

import pytest
from support import contents, values
from support.offering import offering

from dshmem_core import InputError
from dshmem_core.plugin import Memory
from dshmem_core.testing import write_session


@pytest.mark.parametrize(
    ("limit", "hits"), [(2.0, 2), ("2", 2), (" 2.0", 2), (0, 3), (0.0, 3), ("0", 3), ("", 3), ("null", 3)]
)
def test_a_number_in_another_spelling_is_understood_and_zero_is_not_given(memory, limit, hits):
    for subject in ("发布分支", "editor", "shell"):
        memory.note(subject, "x")
    assert len(memory.call("memory_recall", {"limit": limit, "as_of": 0, "tags": 0}).data["hits"]) == hits


@pytest.mark.parametrize(
    ("given", "tags"),
    [('["git", "发布"]', ["git", "发布"]), ('["\\u53d1"]', ["发"]), ("[]", []), ("git", ["git"]), ("[wip]", ["[wip]"])],
)
def test_a_list_may_come_as_json_text(memory, given, tags):
    assert memory.call("memory_note", {"fact": "a", "value": "b", "tags": given}).data["tags"] == tags


@pytest.mark.parametrize(
    ("retire", "status"),
    [("true", "retired"), ("True", "retired"), (1, "retired"), ("false", "unchanged"), (0, "unchanged")],
)
def test_true_and_false_may_come_as_text(memory, retire, status):
    memory.note("a", "b")
    assert memory.call("memory_note", {"fact": "a", "value": "b", "retire": retire}).data["status"] == status


def test_text_stays_as_it_is_and_a_whole_number_becomes_text(memory):
    given = {"端口": 8080, "retries": 0, "flag": "true", "list": '["a"]', "nothing": "null"}
    for fact, value in given.items():
        memory.call("memory_note", {"fact": fact, "value": value, "wait_for_previous": True})
    assert values(memory) == {fact: str(value) for fact, value in given.items()}


def test_the_reply_to_an_organize_request_may_be_an_object(memory):
    write_session(memory, "s", "以后用 pnpm 安装依赖")
    ticket = memory.call("memory_organize", {"scan_sessions": 0}).data["ticket"]
    reply = {"facts": [{"fact": "包管理器", "value": "pnpm", "quote": "以后用 pnpm 安装依赖"}]}
    memory.call("memory_organize", {"ticket": ticket, "reply": reply})
    assert values(memory) == {"包管理器": "pnpm"}


def test_a_plugins_tool_gets_the_same_and_keeps_a_zero_that_it_allows(open_memory):
    def echo(memory: Memory, count: int = 7, share: float = 1, ids: list[int] = (), by: dict[str, int] | None = None):
        """Repeat the arguments."""
        return repr((count, share, ids, by))

    memory = open_memory(plugins=[offering("tools", lambda: echo)], tools=["mine"])
    given = {"count": 0, "share": "0.5", "ids": '[1.0, "2"]', "by": '{"a": 1}', "wait_for_previous": False}
    assert memory.call("mine", given).text == "(0, 0.5, [1, 2], {'a': 1})"


@pytest.mark.parametrize(
    ("tool", "name", "value"),
    [
        *[
            ("recall", "limit", value)
            for value in (2.5, "2.5", True, "true", -1, "NaN", "1e999", "五", [2], "[" * 9999)
        ],
        *[("note", "value", value) for value in (3.10, 3.0, True, 2**60, {"a": 1}, ["a"])],
        *[("note", "tags", value) for value in ('["a", "b"', "['a', 'b']", '["a", 1.5]', {"a": 1})],
        *[("note", "retire", value) for value in (2, "maybe", [])],
        ("note", "wait_for_previus", True),
        ("recall", "limt", 0),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_ambiguous_or_misspelt_is_refused_by_name(memory, root, tool, name, value):
    others = {"fact": "a", "value": "b"} if tool == "note" else {}
    with pytest.raises(InputError, match=name):
        memory.call(f"memory_{tool}", others | {name: value})
    assert contents(root) == {}


@pytest.mark.parametrize("tags", [[2026, "发布"], '[2026, "发布"]'])
def test_a_whole_number_in_a_list_of_texts_is_text(memory, tags):
    assert memory.call("memory_note", {"fact": "a", "value": "b", "tags": tags}).data["tags"] == ["2026", "发布"]
