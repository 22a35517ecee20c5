"""`dshmem erase` on one machine. The people and their data are invented."""

import json
import os
import subprocess
import sys
from fnmatch import fnmatchcase

import pytest
from support import DSHMEM, cli, cli_json, contents, history, repository, values, write
from support.erasing import CANARY, LEARNED, SAID, holding, id_of, learn

from dshmem_core import DshmemError
from dshmem_core.store import layout, sync_marks
from dshmem_core.store.erasing.places import PLACES, WITHOUT_TEXT, place_of
from dshmem_core.sync import paths
from dshmem_core.testing import ScriptedModel, write_session


def test_every_file_of_the_layout_is_listed_as_holding_text_or_not():
    names = [*paths.SYNCED_FILES, *paths.SYNCED_FOLDERS, *paths.LOCAL_FILES]
    for module in (layout, sync_marks):
        names += [name for key, name in vars(module).items() if key.isupper() and isinstance(name, str)]
    folders = {pattern.partition("/")[0] for pattern in (*WITHOUT_TEXT, *(place.pattern for place in PLACES))}
    unlisted = {name for name in names if not (place_of(name) or name in WITHOUT_TEXT or name in folders)}
    assert unlisted == {"config.yaml"}  # which only a person writes; erase names it if it has the text


def test_the_text_is_in_no_file_and_no_reply_afterwards(root, home, open_memory):
    model = ScriptedModel(LEARNED, {}, {"brief": LEARNED["brief"] + "\nTests come first."})
    memory = open_memory(model=model, shard_threshold=1)
    memory.note("branch", "stable", tags=["git"])
    write_session(memory, "s", SAID, {"role": "assistant", "content": f"Noted: {CANARY.lower()} it is."})
    memory.organize()
    write_session(memory, "s", "Tests come first.")
    memory.organize()
    memory.note("codename", "SPARROW")
    other_process = open_memory(session="open")
    assert other_process.snapshot() and other_process.source(CANARY).data["messages"]
    folders = {name.partition("/")[0] for name in holding(root)}
    assert folders == {"facts", "candidates.yaml", "brief.md", "log", ".archive"} and holding(home / "cache")
    for name in contents(root):
        assert place_of(name) or any(fnmatchcase(name, pattern) for pattern in WITHOUT_TEXT), name

    fact, (candidate,) = id_of(memory, "codename"), memory.candidates().data["candidates"]
    before = contents(root)
    plan = memory.erase(fact, dry_run=True).data
    assert contents(root) == before
    assert {place["file"] for place in plan["places"]} >= holding(root) - {"candidates.yaml"}
    assert [record["id"] for record in plan["other_records"]] == [candidate["id"]]

    result = memory.erase(fact, candidate["id"])
    assert "git's history" in result.text and "hosts' own logs" in result.text and ".state/" in result.text
    assert not holding(root) and not holding(home / "cache") and not holding(root, "SPARROW")
    assert "codename" not in (root / "erased.jsonl").read_text()
    for one in (other_process, memory):
        shown = (
            one.snapshot() + one.recall().text + one.source("noted codename").text + one.source(ref="files:s#1").text
        )
        assert CANARY.lower() not in shown.lower() and "Tests come first" in shown
    assert not holding(home / "cache")
    assert values(memory) == {"branch": "stable"} and "We ship weekly" in memory.brief().text
    assert len(memory.runs()) == 2 and memory.organize().ok and not holding(root)


@pytest.mark.parametrize(
    ("subject", "value", "line"),
    [
        ("家庭住址", "青石巷十二号", "用户住在青石巷十二号。"),
        ("病史", "糖尿病", "用户有糖尿病。"),
        ("condition", "diabetes", "The user has Diabetes."),
        ("phone", "call 555-0142-998 after six", "Reach them on 555-0142-998."),
        ("door pin", "4821", "The door PIN is 4821."),
        ("plan", 'Leave "Acme" in March.\nTell nobody before then.', "- Tell nobody before then"),
    ],
)
def test_a_line_of_the_brief_goes_in_whatever_words_surround_the_text(root, memory, subject, value, line):
    id = memory.note(subject, value, literal=True).data["id"]
    write(root / "brief.md", f"Keep this.\n{line}\n## pinned\n{line}\n保留这行\n")
    memory.erase(id)
    assert (root / "brief.md").read_text("utf-8") == "Keep this.\n## pinned\n保留这行\n"


@pytest.mark.parametrize("value", ["true", "8080", "main", "是", "postgres"])
def test_records_and_lines_that_only_share_a_short_or_common_value_stay(root, home, memory, value):
    shop = memory.view(cwd=repository(home / "shop", "git@example.org:team/shop.git"))
    id = shop.note("alpha", value).data["id"]
    memory.note("beta", value, note=f"it is {value} there", tags=[value])
    memory.view(cwd=repository(home / "blog", "git@example.org:team/blog.git")).note("alpha", value)
    memory.candidate("gamma", note=value)
    write(root / "brief.md", f"Beta is {value}.\n")
    before = contents(root)
    others = memory.erase(id).data["other_records"]
    after = contents(root)
    assert {name for name in before if before[name] != after[name]} == {"facts.yaml"}
    assert before["facts.yaml"].endswith(after["facts.yaml"][after["facts.yaml"].index(b"- id") :])
    assert len(others) == (3 if value == "postgres" else 0)


def test_a_record_from_the_same_sentence_loses_only_the_text_from_its_quote(root, open_memory):
    facts = [{"fact": "codename", "value": CANARY, "quote": SAID}, {"fact": "ship", "value": "weekly", "quote": SAID}]
    memory = open_memory(model=ScriptedModel({"facts": facts}))
    write_session(memory, "s", SAID)
    memory.organize()
    memory.erase(id_of(memory, "codename"))
    (hit,) = memory.recall().data["hits"]
    assert hit["value"] == "weekly" and "codename is [erased]" in hit["history"][0]["quote"] and not holding(root)


def test_a_record_that_says_the_same_elsewhere_is_named_and_stays_whole(home, memory):
    rule = "always run the tests before a commit"
    shop = memory.view(cwd=repository(home / "shop", "git@example.org:team/shop.git"))
    id = shop.note("testing", rule).data["id"]
    other = memory.note("habits", rule, note=f"they said to {rule}").data["id"]
    assert [record["id"] for record in memory.erase(id).data["other_records"]] == [other]
    assert memory.recall().data["hits"][0]["history"][0]["note"] == f"they said to {rule}"


def test_typed_records_go_with_their_comments_secrets_and_edit_times(root, memory):
    typed = (
        f"# about {CANARY}\n- &first {{fact: codename, value: {CANARY}, tags: &t [ops]}}\n"
        "- fact: db password\n  value: butterfly-lantern  # from Ada\n# mine\n"
        "- {fact: 编辑器, value: helix, tags: *t}\n"
    )
    write(root / "facts.yaml", typed)
    write(root / "facts.yaml~", typed)
    memory.note("other", "thing")
    result = memory.erase(id_of(memory, "codename"), id_of(memory, "db password"))
    assert "butterfly" not in result.text + str(result.data) and result.data["other_files"] == ["facts.yaml~"]
    assert holding(root) == holding(root, "butterfly") == holding(root, "Ada") == {"facts.yaml~"}
    assert memory.recall("helix").data["hits"][0]["tags"] == ["ops"] and b"# mine" in contents(root)["facts.yaml"]
    assert len(contents(root)["edits.jsonl"].splitlines()) == 1


def test_forgotten_merged_and_promoted_records_go_with_all_their_copies(root, memory):
    kept = memory.promote(memory.candidate("codename").data["id"], value=CANARY).data["id"]
    merged = memory.note("项目代号", "OSPREY-41").data["id"]
    memory.edit(kept, merge=merged)
    memory.forget(kept)
    assert len(memory.erase(merged).data["records"]) == 3
    assert not holding(root) and not holding(root, "OSPREY") and not holding(root, "项目代号")


@pytest.mark.parametrize("when", ["pending", "read again", "said again", "open ticket"])
def test_the_organizer_does_not_bring_it_back(root, open_memory, when):
    model = ScriptedModel()
    memory = open_memory(model=model)
    if when in ("pending", "open ticket"):
        write_session(memory, "s", SAID)
        memory.note("codename", CANARY)
    else:
        learn(memory, model, candidates=[])
    agent = open_memory()
    ticket = agent.organize().data["ticket"] if when == "open ticket" else ""
    memory.erase(id_of(memory, "codename"))
    if when == "read again":
        (root / ".sessions.json").unlink()
    if when == "said again":
        write_session(memory, "later", SAID)
    if ticket:
        with pytest.raises(DshmemError, match="stale"):
            agent.organize(ticket=ticket, reply=json.dumps(LEARNED))

    renamed = {"fact": "project name", "value": CANARY, "quote": f"the codename is {CANARY}"}
    model.replies, model.prompts = [LEARNED | {"facts": [*LEARNED["facts"], renamed]}], []
    assert memory.organize().ok and not holding(root)
    assert (CANARY in str(model.prompts)) == (when == "said again")

    memory.note("codename", CANARY)
    assert history(memory, "codename") == [CANARY]


def test_a_second_import_leaves_it_out(root, home, memory):
    export = write(
        home / "mem0.json",
        json.dumps([{"id": "1", "memory": f"Codename is {CANARY}"}, {"id": "2", "memory": "喜欢喝茶"}]),
    )
    memory.import_from("mem0", export)
    memory.erase(memory.recall(CANARY).data["hits"][0]["id"])
    again = memory.import_from("mem0", export)
    assert again.ok and (again.data["imported"], again.data["erased"]) == (0, 1) and not holding(root)


def test_nothing_is_erased_with_an_unknown_id_a_damaged_file_or_a_run_under_way(root, open_memory):
    def erase_meanwhile(system, prompt):
        with pytest.raises(DshmemError, match="under way"):
            open_memory().erase(id)
        return "{}"

    memory = open_memory(model=erase_meanwhile)
    id = memory.note("codename", CANARY).data["id"]
    write_session(memory, "s", SAID)
    assert memory.organize().ok
    with pytest.raises(DshmemError, match="has the id mem-0"):
        memory.erase(id, "mem-0")
    with pytest.raises(DshmemError, match="Give the id"):
        memory.erase()
    write(root / "candidates.yaml", '- fact: "open\n')
    with pytest.raises(DshmemError, match=r"candidates\.yaml.*mend it first"):
        memory.erase(id)
    assert values(memory) == {"codename": CANARY}


def test_it_is_no_tool(memory):
    assert not [tool for tool in memory.tools if "erase" in tool["name"] or "undo" in tool["name"]]


@pytest.mark.slow
def test_the_command_erases_nothing_without_a_terminal_or_yes(root, memory):
    id = memory.note("codename", CANARY).data["id"]
    refused = cli("erase", id, input="y\n", ok=False)
    assert "facts.yaml, line 2" in refused.stdout and "--yes" in refused.stderr and holding(root)
    assert cli_json("erase", id, "--dry-run")["dry_run"] and holding(root)
    assert "Erased:" in cli("erase", id, "--yes").stdout and not holding(root)
    assert "erased before" in cli("erase", id, "--yes").stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal")
@pytest.mark.parametrize("answer", ["y", "n", ""])
def test_the_command_asks_at_a_terminal(root, memory, answer):
    id = memory.note("codename", CANARY).data["id"]
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    done = subprocess.run([DSHMEM, "erase", id], stdin=theirs, capture_output=True, text=True, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert "facts.yaml, line 2" in done.stderr and "Erase?" in done.stderr
    assert (done.returncode == 0) == (not holding(root)) == (answer == "y")


@pytest.mark.parametrize(
    ("subject", "value", "sentence"),
    [
        ("salary", "91000 EUR gross", "Their salary is 91000 EUR gross"),
        ("住址", "榆树街十二号", "用户的住址是榆树街十二号"),
    ],
)
def test_a_candidate_that_states_it_in_a_sentence_goes_too(memory, root, subject, value, sentence):
    memory.candidate(sentence)
    memory.candidate(f"{subject} may change")
    memory.erase(memory.note(subject, value).data["id"])
    left = (root / "candidates.yaml").read_text("utf-8")
    assert value not in left
    assert f"{subject} may change" in left
