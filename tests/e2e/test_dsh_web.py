"""dshmem inside the server of the real dsh's `web` profile, judged by the requests that reach the model."""

import pytest
from support import cli, values, write
from support.dsh_web import serving
from support.model_server import Call, texts

from dshmem_core.tools.table import BUILT_IN

pytestmark = pytest.mark.slow

NOTE = Call("memory_note", {"fact": "发布分支", "value": "stable"})


@pytest.fixture
def page(dsh):
    dsh.command("--profile", "web", "--dump-default-config")
    cli("install", "dsh", "--profile", "web")
    with serving(dsh) as page:
        yield page


def test_a_note_reaches_the_next_session_which_recalls_and_organizes(page, memory):
    first, _ = page.turn("one", "发布分支叫 stable。顺便说一句，周报周五下午发。", NOTE)
    assert set(BUILT_IN) <= {tool["name"] for tool in first["tools"]}
    assert "Memories go stale" in texts(first["system"])

    (second,) = page.turn("two", "hello")
    assert "- 发布分支: stable" in texts(second["messages"])

    memory.note("灰度发布", "周四晚上")
    (recalled,) = page.turn("two", "灰度发布是什么时候？")
    assert "灰度发布: 周四晚上" in texts(recalled["messages"][-1])

    reply = {"facts": [{"fact": "周报", "value": "周五下午发", "quote": "周报周五下午发"}]}
    page.turn("two", "整理一下", Call("memory_organize", {}), reply)
    assert values(memory, "周报") == {"周报": "周五下午发"}


def test_the_first_request_after_a_compaction_has_what_the_session_noted(page):
    page.turn("one", "记一下", NOTE)
    page.turn("one", "go on " * 2_000)
    page.command("one", "/compact", "SUMMARY")
    (after,) = page.turn("one", "thanks")
    assert "SUMMARY" in texts(after["messages"])
    assert "- 发布分支: stable" in texts(after["messages"])
    assert "No facts yet" not in texts(after["messages"])


def test_an_imported_rule_arrives_once_whether_or_not_the_preset_loads_its_file(page, dsh, memory):
    memory.import_from("markdown", write(dsh.cwd / "AGENTS.md", "- Never rebase `zanzibar` 分支\n"))
    for preset in ("standard", "minimal"):
        (request,) = page.turn(preset, "hello", preset=preset)
        assert texts(request["messages"]).count("`zanzibar` 分支") == 1, preset


def test_the_minimal_preset_gets_all_but_the_guide(page, memory):
    memory.note("发布分支", "stable")
    (first,) = page.turn("one", "hello", preset="minimal")
    assert set(BUILT_IN) <= {tool["name"] for tool in first["tools"]}
    assert "- 发布分支: stable" in texts(first["messages"])
    assert "Memories go stale" not in texts(first["system"])

    memory.note("灰度发布", "周四晚上")
    (recalled,) = page.turn("one", "灰度发布是什么时候？", preset="minimal")
    assert "灰度发布: 周四晚上" in texts(recalled["messages"][-1])
