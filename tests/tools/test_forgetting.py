"""What is forgotten reaches no model by any route. The people and their details here are invented."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from support import history, values, write

from dshmem_core import DshmemError
from dshmem_core.testing import ScriptedModel, write_session

FIELDS = ["subject", "former", "twin", "old", "value", "note", "quote", "tag", "cue", "source"]
LONG_AGO = "2026-01-05T10:00:00.000Z"


def assistant(text):
    return {"role": "assistant", "content": text}


def marker(rng, is_chinese):
    if is_chinese:
        return "".join(chr(rng.randrange(0x9A00, 0x9A60)) for _ in range(5))
    return "".join(rng.choices("bcfhjkmpqvwxz", k=7)) + str(rng.randrange(10, 99))


def replies(memory, queries):
    """All that each tool says, in text and in data, to requests that may hit the fact."""
    calls = [("memory_brief", {}), ("memory_recall", {}), ("memory_recall", {"as_of": "2026-02-01"})]
    for query in queries:
        calls += [("memory_recall", {"query": query, "all_projects": True}), ("memory_source", {"query": query})]
        calls += [("memory_recall", {"tags": [query]}), ("memory_recall", {"query": query, "as_of": "2026-02-01"})]
    calls += [("memory_source", {"ref": f"files:past#{seq}"}) for seq in range(1, 8)]
    for name, arguments in calls:
        result = memory.call(name, arguments)
        yield f"{name} {result.text} {json.dumps(result.data, ensure_ascii=False)}"


@pytest.mark.parametrize("seed", range(4))
def test_no_route_shows_any_field_of_a_forgotten_fact(open_memory, root, seed):
    rng = random.Random(seed)
    mark = {field: marker(rng, is_chinese=seed % 2) for field in FIELDS}
    quote = f"{mark['quote']} {mark['value']}"
    prompts = []

    def model(system, user):  # it knows the fact, and tries to bring it back
        prompts.append(system + user)
        claim = {"fact": mark["subject"], "value": mark["value"], "quote": quote}
        return json.dumps({"facts": [claim], "candidates": [claim], "brief": f"- Shell: fish\n- {mark['value']}"})

    memory = open_memory(model=model, shard_threshold=2)
    first = {"at": LONG_AGO, "value": mark["old"], "quote": f"{mark['quote']} {mark['old']}", "ref": "files:past#2"}
    neighbour = {"at": LONG_AGO, "value": "fish", "quote": f"fish, {mark['old']}", "ref": "files:past#2"}
    facts = [
        {"id": "it", "fact": mark["former"], "history": [first]},
        {"id": "kept", "fact": "shell", "tags": ["tools"], "history": [neighbour]},
        {"id": "other", "fact": "editor", "value": "helix", "tags": ["tools"]},
    ]
    write(root / "facts.yaml", json.dumps(facts, ensure_ascii=False))
    candidates = [
        {"id": "by-ref", "fact": "maybe", "value": mark["twin"], "ref": "files:past#2"},
        {"id": "by-words", "fact": f"perhaps {mark['value']}"},
    ]
    write(root / "candidates.yaml", json.dumps(candidates, ensure_ascii=False))
    lines = ["- Shell: fish", f"- Is {mark['value']}", f"- {mark['twin']} [files:past#2]", f"- Was {mark['old']}"]
    write(root / "brief.md", "\n".join([*lines, "## pinned", f"About {mark['subject']}"]))
    said = ["which shell?", f"fish, {mark['quote']} {mark['old']}", assistant(f"Noted: {mark['old']}."), "thanks"]
    write_session(memory, "past", *said, time=LONG_AGO)
    write_session(memory, "live", quote, assistant(f"So {mark['value']}, since {mark['note']}."), "my shell is fish")

    memory.edit("it", fact=mark["subject"])
    details = {"note": mark["note"], "tags": [mark["tag"]], "cues": [mark["cue"]], "source": mark["source"]}
    memory.note(mark["subject"], mark["value"], kind=rng.choice(["rule", "lesson", "fact"]), **details)
    session = memory.view(session="open")
    assert mark["value"] in session.snapshot()
    queries = ["it", "shell", "fish", "maybe", *mark.values()]
    assert all(one in "".join(replies(memory, queries)) for one in mark.values())

    target = rng.choice([{"id": "it"}, {"fact": mark["subject"]}, {"fact": mark["former"]}])
    shown = [str(memory.call("memory_forget", target))]
    told = session.auto_recall(" ".join(mark.values()))
    assert "forgotten: it" in told
    shown += [told, session.snapshot(), memory.snapshot(), memory.recall_lessons(quote), *replies(memory, queries)]
    shown += [str(memory.note("shell", "fish")), str(memory.candidates()), str(memory.overview())]
    for name, arguments in [
        ("memory_note", {"id": "it", "value": "x"}),
        ("memory_edit", {"id": "it", "tags": []}),
        ("memory_edit", {"id": "kept", "merge": "it"}),
        ("memory_promote", {"id": "by-ref"}),
        ("memory_promote", {"id": "by-words"}),
        ("memory_candidate", {"fact": mark["value"]}),
    ]:
        with pytest.raises(DshmemError) as error:
            memory.call(name, arguments)
        shown.append(str(error.value))
    shown += [open_memory().organize(dry_run=True).text, str(memory.organize()), *prompts, *replies(memory, queries)]

    assert "my shell is fish" in "".join(prompts)
    assert [(field, text) for field in FIELDS for text in shown if mark[field] in text] == []
    assert memory.recall(mark["value"], all_projects=True).data["total"] == 0
    assert memory.source(mark["value"]).data["total"] == 0
    assert values(memory) == {"shell": "fish", "editor": "helix"}
    assert "Shell: fish" in memory.snapshot()
    assert f"About {mark['subject']}" in (root / "brief.md").read_text("utf-8")

    memory.restore("it")
    assert history(memory, mark["subject"]) == [mark["old"], mark["value"]]
    assert mark["old"] in memory.source(ref="files:past#2").text


@pytest.mark.parametrize(
    ("subject", "value", "stating", "unrelated"),
    [
        ("health", "diagnosed with diabetes in May", "The user has diabetes.", "The user rides a bike."),
        ("home address", "12 Elm Street, Springfield", "Lives on Elm Street", "Work address is unknown"),
        ("editor", "helix", "Writes code in Helix", "Writes tests first"),
        ("饮食禁忌", "对花生严重过敏", "用户花生过敏", "用户喜欢喝茶"),
        ("is pregnant", "yes", "She is pregnant", "Says yes to reviews"),
    ],
)
def test_other_words_for_it_are_withheld_too(memory, root, subject, value, stating, unrelated):
    write(root / "brief.md", f"- {stating}\n- {unrelated}\n")
    write_session(memory, "s", unrelated, assistant(stating))
    memory.note(subject, value)
    memory.forget(fact=subject)
    for text in (memory.snapshot(), memory.source(ref="files:s#1").text):
        assert stating not in text
        assert unrelated in text


def test_later_talk_of_the_subject_is_not_withheld(memory):
    memory.forget(memory.note("editor", "helix").data["id"])
    next_week = (datetime.now(UTC) + timedelta(days=7)).isoformat()
    write_session(memory, "s", "my editor is zed now", "my editor is helix", time=next_week)
    assert [message["text"] for message in memory.source("editor").data["messages"]] == ["my editor is zed now"]


def test_it_can_be_noted_anew_without_its_past(memory):
    memory.note("住址", "榆树街 12 号")
    id = memory.note("住址", "橡树路 7 号").data["id"]
    memory.forget(id)
    assert memory.forget(id).data["status"] == "unchanged"
    assert memory.note("住址", "橡树路 7 号").data["status"] == "created"
    assert history(memory, "住址") == ["橡树路 7 号"]
    write_session(memory, "s", "我住在榆树街 12 号", "我住在橡树路 7 号")
    assert [message["text"] for message in memory.source("住在").data["messages"]] == ["我住在橡树路 7 号"]
    assert memory.restore(id).data["history"][0]["value"] == "榆树街 12 号"
    assert values(memory) == {"住址": "橡树路 7 号"}


def test_a_copy_goes_with_it_and_a_lookalike_is_only_named(memory):
    id = memory.note("prod db host", "db.example.org").data["id"]
    copy = memory.note("production database host", "db.example.org").data["id"]
    other = memory.note("staging db host", "db.example.org").data["id"]
    result = memory.forget(id)
    assert result.data["ids"] == [id, copy]
    assert other in result.text


def test_an_import_does_not_bring_it_back(memory, home):
    entity = {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["Allergic to peanuts"]}
    export = write(home / "memory.jsonl", json.dumps(entity))
    memory.import_from("mcp-memory", export)
    memory.forget(memory.recall("peanuts").data["hits"][0]["id"])
    assert memory.import_from("mcp-memory", export).data["imported"] == 0
    assert values(memory, "peanuts") == {}
    write(export, json.dumps(entity | {"name": "Grace", "observations": ["Grows peanuts"]}))
    assert memory.import_from("mcp-memory", export).data["imported"] == 1


def test_the_brief_waits_while_the_facts_are_not_indexed(memory, root):
    memory.forget(memory.note("pet", "axolotl").data["id"])
    write(root / "brief.md", "Has an axolotl")
    with (root / "facts.yaml").open("a") as facts:
        facts.write("".join(f"- fact: f{n}\n  value: {'x ' * 5000}\n" for n in range(70)))
    snapshot = memory.snapshot(wait=False)
    assert "still being indexed" in snapshot
    assert "axolotl" not in snapshot


def test_a_session_can_be_made_private_and_can_still_forget(memory):
    id = memory.note("pet", "axolotl").data["id"]
    write_session(memory, "s", "I am interviewing at Initech")
    session = memory.view(session="s")
    assert session.forget(session=True).data["private"]
    assert session.is_kept_out
    assert memory.source("Initech").data["total"] == 0
    assert session.forget(id).data["ids"] == [id]
    with pytest.raises(DshmemError, match="#nomem"):
        memory.forget(session=True)


def test_a_server_that_is_told_no_session_makes_the_last_prompted_one_private(open_memory):
    server = open_memory(host="claude-code")
    server.note("shell", "fish")
    hook = server.view(session="s")
    hook.auto_recall("别记这次对话")
    server.call("memory_forget", {"session": True})
    assert hook.is_kept_out


@pytest.mark.parametrize(
    ("subject", "value", "line"),
    [
        ("release branch", "stable", "- Releases are cut from the stable branch"),
        ("ci", "Jenkins", "- CI runs on Jenkins"),
        ("发布分支", "稳定版", "- 发布分支是稳定版"),
        ("editor", "helix", "## pinned\nEditor: helix"),
    ],
)
def test_a_retired_fact_is_not_handed_out_as_true(memory, root, subject, value, line):
    memory.note(subject, value)
    write(root / "brief.md", f"- Likes tea\n{line}\n")
    memory.note(subject, retire=True)
    assert value not in memory.snapshot()
    assert "Likes tea" in memory.snapshot()
    assert "no longer true" in memory.recall(subject).text


@pytest.mark.parametrize("value", ["12 Elm Street, Springfield", "榆树街十二号院"])
def test_what_another_fact_once_said_of_it_is_withheld(open_memory, value):
    prompts = []
    memory = open_memory(model=lambda system, user: prompts.append(user) or "{}")
    memory.note("shipping", f"door, {value}", date="2026-01-01")
    memory.note("shipping", "office desk", source=f"a letter to {value}")
    memory.note("parcel drop", f"porch, {value}")
    memory.note("parcel drop", retire=True)
    memory.note(f"rents {value}", "yes")
    memory.note(f"rents {value}", retire=True)
    memory.edit(memory.note(f"owns {value}", "yes").data["id"], fact="has a house")
    id = memory.note("home address", value).data["id"]
    memory.forget(id)

    write_session(memory, "s", "the parcel drop and shipping have changed")
    memory.organize()
    shown = [*prompts, *replies(memory, ["shipping", value]), str(memory.note("parcel drop", "lobby"))]
    assert "parcel drop" in prompts[0]
    assert [text for text in shown if value in text] == []
    assert values(memory)["shipping"] == "office desk"
    assert value in memory.browse(None, query="shipping").text
    memory.restore(id)
    assert value in memory.recall("shipping").text


def test_an_undo_leaves_it_forgotten_and_whole(open_memory):
    said = "we adopted Gerald last winter, best day ever"
    memory = open_memory(model=ScriptedModel({"facts": [{"fact": "pet", "value": "Gerald", "quote": said}]}))
    write_session(memory, "s", said, time=LONG_AGO)
    memory.organize()
    (id,) = memory.forget(fact="pet").data["ids"]
    assert "forgotten since" in memory.undo().text
    assert memory.source("winter").data["total"] == 0
    assert not memory.restore(id).data["retired"]


def test_the_brief_repeats_no_retired_fact_however_many_there_are(memory, root):
    old = {"release branch": "stable", "构建工具": "詹金斯"}
    newer = {f"release note {number}": f"branch {number}" for number in range(100)}
    facts = [
        {"fact": subject, "history": [{"date": date, "value": value}, {"date": date, "value": value, "retired": True}]}
        for date, some in [("2026-01-01", old), ("2026-02-01", newer)]
        for subject, value in some.items()
    ]
    write(root / "facts.yaml", json.dumps(facts, ensure_ascii=False))
    write(root / "brief.md", "- Likes tea\n- Releases are cut from the stable branch\n- 构建工具是詹金斯\n")
    snapshot = memory.snapshot()
    assert "Likes tea" in snapshot
    assert [value for value in old.values() if value in snapshot] == []


def test_a_line_that_cites_a_forgotten_facts_message_after_a_later_one_is_withheld(memory, root):
    version = "{value: 榆树街十二号院, ref: 'files:my notes#1'}"
    write(root / "facts.yaml", f"- {{id: home, fact: 住址, history: [{version}]}}\n")
    lines = ["- Buy boxes [files:my notes#12]", "- Plan the move [files:my notes#12] [files:my notes#1]"]
    write(root / "brief.md", "\n".join(lines))
    memory.forget("home")
    snapshot = memory.snapshot()
    assert ("Buy boxes" in snapshot, "Plan the move" in snapshot) == (True, False)


@pytest.mark.parametrize(
    ("subject", "value", "word"), [("allergy", "walnuts and shellfish", "walnuts"), ("过敏原", "核桃和贝类", "核桃")]
)
def test_among_many_messages_and_candidates_it_is_withheld_only_while_it_is_forgotten(
    memory, root, subject, value, word
):
    def found():
        candidates = memory.recall(word).data["candidates"]
        return memory.source(word).data["total"], len(candidates), memory.brief().data["pending_candidates"]

    fillers = [f"ticket {number} is closed" for number in range(150)]
    write(root / "candidates.yaml", "".join(f'- fact: "{text}"\n' for text in [*fillers, f"{subject}: {value}"]))
    write_session(memory, "first", *fillers)
    write_session(memory, "second", f"{subject}: {value}")
    id = memory.note(subject, value).data["id"]
    memory.forget(memory.note("editor", "helix").data["id"])
    assert found() == (1, 1, 151)

    memory.forget(id)
    assert found() == (0, 0, 150)
    write_session(memory, "third", f"{value} ({subject})")
    assert found() == (0, 0, 150)

    memory.restore(id)
    assert found() == (2, 1, 151)
