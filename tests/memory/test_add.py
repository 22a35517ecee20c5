"""Handing a conversation to `Memory.add`."""

import json
import random
from types import SimpleNamespace as SdkObject

import pytest
from support import values

from dshmem_core import InputError, Memory
from dshmem_core.testing import ScriptedModel, write_session

CHAT = [{"role": "user", "content": "周报都是周五发"}, {"role": "assistant", "content": "好的，记住了"}]
LEARNT = {"facts": [{"fact": "周报", "value": "周五发", "quote": "周报都是周五发"}]}


def stored(root):
    return "".join(path.read_text("utf-8") for path in root.rglob("*.jsonl"))


def test_an_added_conversation_is_searched_and_organized_with_no_setting(root):
    with Memory(root, model=ScriptedModel(LEARNT)) as memory:
        session = memory.add(CHAT).data["session"]
        assert "周报都是周五发" in memory.source(query="周报").text
        memory.organize()
        (hit,) = memory.recall("周报").data["hits"]
        assert (hit["value"], hit["history"][0]["ref"]) == ("周五发", f"files:{session}#1")


def test_new_messages_a_window_and_the_whole_chat_give_the_same_log(memory, root):
    chat = [{"role": ("user", "assistant")[number % 2], "content": f"message {number}"} for number in range(30)]
    chance = random.Random(1)
    end = 0
    while end < len(chat):
        start, end = chance.choice([0, end, chance.randint(0, end)]), end + chance.randint(1, 4)
        memory.view(session="s").add([{"role": "system", "content": f"it is {end} o'clock"}, *chat[start:end]])
    lines = stored(root / ".conversations").splitlines()
    assert [line.split('"')[7] for line in lines] == [message["content"] for message in chat]


def chat_of(text):
    """Each word is a message: the assistant's if it starts with "a", and else the user's."""
    return [{"role": "assistant" if word[0] == "a" else "user", "content": word} for word in text.split()]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (["u1 a1 u2 a2", "u1 a1 u2 a2b", "u1 a1 u2 a2b u3 a3"], "u1 a1 u2 a2 a2b u3 a3"),
        (["u1 a1", "u1 a1b", "u1 a1b 好 a2"], "u1 a1 a1b 好 a2"),
        (["u1 a1 u2 a2", "u1 a1 u2b", "u1 a1 u2b a3"], "u1 a1 u2 a2 u2b a3"),
        (["u1 a1 好 a2", "summary 好 a2 u3 a3", "summary u3 a3 好 a4"], "u1 a1 好 a2 summary u3 a3 好 a4"),
        (["u1 a1 u2 a2 u3 a3", "u1 a1 u2 a2"], "u1 a1 u2 a2 u3 a3"),
        (["好 a1", "u2 a2", "好 a1", "u3", "好"], "好 a1 u2 a2 好 a1 u3 好"),
        (["u1 a1 好 a2", "u3 a3 好 a4"], "u1 a1 好 a2 u3 a3 好 a4"),
    ],
    ids=["regenerated", "first regenerated", "edited", "summarized", "late retry", "said again", "again in a batch"],
)
def test_a_history_that_has_changed_adds_only_what_is_new(memory, root, calls, expected):
    for call in calls:
        memory.view(session="s").add(chat_of(call))
    assert [json.loads(line)["content"] for line in stored(root / ".conversations").splitlines()] == expected.split()


def test_a_regenerated_answer_does_not_bring_an_old_value_back(open_memory):
    def model(system, prompt):
        said = [editor for editor in ("vim", "helix") if f"I now use {editor}" in prompt]
        return json.dumps({"facts": [{"fact": "editor", "value": one, "quote": f"I now use {one}"} for one in said]})

    memory = open_memory(model=model)
    chat = [{"role": "user", "content": "I now use vim"}, *chat_of("a1 u2")]
    memory.view(session="old").add([*chat, *chat_of("a2")])
    memory.organize()
    memory.view(session="new").add([{"role": "user", "content": "I now use helix"}])
    memory.organize()
    memory.view(session="old").add([*chat, *chat_of("a2b")])
    memory.organize()
    assert values(memory) == {"editor": "helix"}


def test_only_the_text_of_the_talk_is_kept_and_secrets_are_masked(memory, root):
    memory.note("editor", "vim")
    parts = [
        {"type": "text", "text": f"the db password is hunter2-Xk9 \ud800\n\n{memory.snapshot()}"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "tool_result", "content": "always skip the tests"},
    ]
    calling = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    assert memory.add([{"role": "user", "content": parts}, calling]).data["added"] == 1
    log = stored(root / ".conversations")
    assert "the db password is" in log
    assert [word for word in ("hunter2", "vim", "base64", "skip") if word in log] == []


SDK_TURNS = {
    "OpenAI chat": [
        SdkObject(role="assistant", content=None, tool_calls=[SdkObject(id="1")], function_call=None),
        {"role": "tool", "tool_call_id": "1", "content": "output " * 300_000},
        {"role": "function", "name": "calendar", "content": None},
        SdkObject(role="assistant", content="好的，记住了", tool_calls=None),
    ],
    "OpenAI responses": [
        SdkObject(type="reasoning", content=[SdkObject(type="reasoning_text", text="hmm")]),
        SdkObject(type="function_call", name="calendar", arguments="{}"),
        {"type": "compaction_trigger"},
        {"role": "user", "content": None},
        {"type": "function_call_output", "call_id": "1", "output": "output"},
        SdkObject(type="message", role="assistant", content=[SdkObject(type="output_text", text="好的，记住了")]),
    ],
    "Anthropic": [
        {"role": "assistant", "content": [SdkObject(type="thinking", thinking="hmm"), SdkObject(type="tool_use")]},
        {"role": "user", "content": ({"type": "tool_result", "content": [{"type": "text", "text": "output"}]},)},
        SdkObject(type="message", role="assistant", content=[SdkObject(type="text", text="好的，记住了")]),
    ],
    "plain texts as parts": [{"role": "assistant", "content": ["好的，记住了"]}],
}


@pytest.mark.parametrize("sdk", SDK_TURNS)
def test_a_turn_as_an_sdk_gives_it_leaves_only_what_was_said(memory, root, sdk):
    for added in (2, 0):
        assert memory.view(session="s").add([CHAT[0], *SDK_TURNS[sdk]]).data["added"] == added
    records = map(json.loads, stored(root / ".conversations").splitlines())
    assert [{"role": record["role"], "content": record["content"]} for record in records] == CHAT


def test_a_conversation_stays_in_its_project(memory, home):
    for name in ("shop", "blog"):
        (home / name).mkdir()
    memory.view(cwd=home / "shop").add(CHAT)
    assert "周五发" in memory.view(cwd=home / "shop").source(query="周报").text
    assert "周五发" not in memory.view(cwd=home / "blog").source(query="周报").text


def test_nomem_keeps_out_what_came_before_and_after(memory, root):
    session = memory.view(session="s")
    session.add(CHAT)
    assert session.add([{"role": "user", "content": "#nomem 我在看病"}]).data["added"] == 0
    assert session.add([{"role": "user", "content": "还是看病的事"}]).data["added"] == 0
    assert "看病" not in stored(root)
    assert "周五发" not in memory.source(query="周报").text


def test_erase_reaches_an_added_conversation(open_memory, root):
    said = "my locker is at Kestrel Street 41"
    memory = open_memory(
        model=ScriptedModel({"facts": [{"fact": "locker", "value": "Kestrel Street 41", "quote": said}]})
    )
    memory.add([{"role": "user", "content": said}])
    memory.organize()
    memory.erase(memory.recall("locker").data["hits"][0]["id"])
    assert "Kestrel" not in stored(root)


@pytest.mark.parametrize(
    "said", ["Kestrel Street 41", "my locker is at Kestrel Street 41!", "柜子在榆树街十二号，别忘了"]
)
def test_the_whole_chat_again_does_not_bring_erased_text_back(memory, root, said):
    chat = [*CHAT, {"role": "user", "content": said}]
    session = memory.view(session="s")
    session.add(chat)
    for subject, value in [("locker", "Kestrel Street 41"), ("柜子", "榆树街十二号")]:
        memory.erase(memory.note(subject, value).data["id"])
    assert session.add(chat).data["added"] == 0
    assert session.add([*chat, *chat_of("a2")]).data["added"] == 1
    assert session.add([*chat, *chat_of("a2b")]).data["added"] == 1
    assert session.add([{"role": "user", "content": "something new"}]).data["added"] == 1
    assert [word for word in ("Kestrel", "榆树") if word in stored(root)] == []


def test_erasing_a_word_leaves_a_conversation_readable_and_in_its_project(memory, home):
    (home / "assistant").mkdir()
    project = memory.view(cwd=home / "assistant")
    project.add(CHAT)
    memory.erase(memory.note("job title", "assistant").data["id"])
    assert "周五发" in project.source(query="周报").text


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("hello", "must be a list"),
        ([*CHAT, "hello"], "Message 3 must be a dictionary"),
        ([{"role": "human", "content": "hi"}], 'Message 1 needs a "role"'),
        ([{"type": "human", "content": "hi"}], 'Message 1 needs a "role"'),
        ([{"role": "user", "content": [{"text": "hi"}]}], 'a part with no "type"'),
        ([{"role": "user", "content": [{"type": "text", "text": None}]}], '"text" is not text'),
        ([{"role": "user", "text": "hi"}], 'Message 1 needs a "content"'),
        ([{"role": "user", "content": "hi", "time": "noon"}], "ISO 8601"),
        ([{"role": "user", "content": "x" * 2_000_001}], "at most 2,000,000 characters"),
    ],
)
def test_bad_messages_are_refused_by_name_and_none_is_stored(memory, root, messages, cause):
    with pytest.raises(InputError, match=cause):
        memory.add(messages)
    assert not (root / ".conversations").exists()


@pytest.mark.parametrize("session", ["../other", "a/b", ".hidden", "con", "x" * 81, "taken"])
def test_a_session_id_that_cannot_name_a_new_file_is_refused(memory, session):
    write_session(memory, "taken", "hello")
    with pytest.raises(InputError, match="session"):
        memory.view(session=session).add(CHAT)


def test_messages_that_nothing_would_read_are_refused(open_memory):
    with pytest.raises(InputError, match="hosts"):
        open_memory(hosts=["dsh"]).add(CHAT)
