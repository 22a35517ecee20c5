"""The defaults pass the checks that authors are given, and each check catches the mistakes that it is for."""

from itertools import count, islice

import click
import pytest
from support import write
from support.agent_logs import claude_line, claude_log, codex_event, codex_log
from support.offering import offering

from dshmem_core import testing
from dshmem_core.plugin import (
    Hit,
    Imported,
    Log,
    Memory,
    Message,
    Prompt,
    Result,
    Session,
    Version,
    default_recall,
    fold,
)


@pytest.mark.parametrize(
    ("check", "choice"),
    [
        ("recall", "substring"),
        ("recall", {"use": "substring", "match": "exact"}),
        ("sharding", "threshold"),
        ("organizer", "negative-list"),
        ("brief", "markdown"),
        *(("command", name) for name in ("dsh-bridge", "mcp", "hook", "ui")),
    ],
    ids=str,
)
def test_the_defaults_keep_their_contracts(check, choice):
    getattr(testing, f"check_{check}")(choice)


def test_the_default_model_keeps_its_contract(model_server):
    model_server.replies.append({})
    testing.check_model("openai-compatible", model_url=model_server.url)
    assert len(model_server.requests) == 1


def test_the_files_host_keeps_its_contract(home):
    write(home / "logs" / "one.jsonl", '{"role": "user", "content": "发布分支叫 stable"}\n')
    testing.check_host("files", said="发布分支", sessions_dir=home / "logs")


@pytest.mark.slow
def test_the_dsh_host_keeps_its_contract(dsh):
    with dsh.running() as turn:
        turn("one", "发布分支叫 stable")
    testing.check_host("dsh", said="发布分支", installs_into=dsh.profile)


def test_the_claude_code_host_keeps_its_contract(home):
    claude_log(home, [claude_line("user", "发布分支叫 stable"), claude_line("assistant", "好的")])
    testing.check_host("claude-code", said="发布分支", installs_into=home / ".claude")


def test_the_codex_host_keeps_its_contract(home):
    codex_log(home, [codex_event("user", "发布分支叫 stable"), codex_event("assistant", "好的")])
    testing.check_host("codex", said="发布分支", installs_into=home / ".codex")


@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("mcp-memory", "memory.jsonl", '{"type": "entity", "name": "商店", "observations": ["用 pnpm", "uses ruff"]}'),
        ("mem0", "all.json", '{"results": [{"id": "1", "memory": "喜欢 vim", "user_id": "me"}]}'),
        ("claude-code", "memory/editor.md", "---\nname: editor\ntype: user\n---\n喜欢 vim\n"),
    ],
)
def test_the_importers_keep_their_contracts(home, kind, name, text):
    testing.check_importer(kind, write(home / name, text))


def containing(query, corpus):
    return (Hit(one.id, 1) for one in corpus if fold(query.text) in one.folded)


def filtering(shortlist):
    def recall(query, corpus):
        hits = default_recall(shortlist=shortlist).recall(query, corpus)
        return [Hit(one.id, 1) for one in corpus.documents(hit.id for hit in hits) if "7" not in one.subject]

    return recall


def placing(place):
    return {"should_shard": lambda *_: True, "place": place}


NUMBERS = count()
ASKS = '"facts" "fact" "value" "quote"'


@pytest.mark.parametrize(
    ("kind", "methods", "complaint"),
    [
        ("recall", {"recall": lambda q, c: 1 / 0}, "ZeroDivisionError"),
        ("recall", {"recall": lambda q, c: [Hit(d.id, 1) for d in c if q.text in d.text]}, "missed facts"),
        ("recall", {"recall": lambda q, c: islice(containing(q, c), q.limit)}, "corpus.leave_out"),
        ("recall", {"recall": lambda q, c: [Hit(id, 1) for id in c.ids]}, "unrelated query"),
        ("recall", {"recall": lambda q, c: [] if c.conversational else containing(q, c)}, "past message"),
        ("sharding", {"should_shard": lambda *_: False}, "does not shard"),
        ("sharding", placing(lambda r: {f.fact: "a" for f in r.facts}), "placed no fact"),
        ("sharding", placing(lambda r: {f.id: f.project for f in r.facts}), "lower-case"),
        ("sharding", placing(lambda r: {f.id: f.tags[0] for f in r.facts}), "IndexError"),
        ("sharding", placing(lambda r: {f.id: f"s{next(NUMBERS) % 7}" for f in r.facts}), "differently"),
        ("organizer", {"prompt": lambda m: Prompt(ASKS, m.excerpts[0].text), "refuse": lambda p: None}, "leaves out"),
        ("organizer", {"prompt": lambda m: Prompt("", str(m)), "refuse": lambda p: None}, "JSON key"),
        ("brief", {"render": lambda b: "hello"}, "does not show"),
        ("brief", {"render": lambda b: "\n".join(f.fact + f.value for f in b.facts)}, "second line"),
        ("brief", {"render": lambda b: f"{next(NUMBERS)}{b}"}, "another text"),
        ("brief", {"render": lambda b: f"{b}{b.brief * 2}"}, "no room"),
        ("model", {"complete": lambda *_: "{}"}, "ModelReply"),
        ("command", {}, "click.Command"),
        ("command", {"build": lambda: click.Command("mine")}, "no help"),
    ],
)
def test_a_check_names_the_mistake(kind, methods, complaint):
    with pytest.raises(AssertionError, match=complaint):
        getattr(testing, f"check_{kind}")("mine", plugins=[offering(kind, **methods)])


def undescribed(memory: Memory) -> str:
    return "text"


def first_fact(memory: Memory) -> str:
    """Name the first fact."""
    return memory.recall().data["hits"][0]["fact"]


def with_no_number(memory: Memory) -> Result:
    """Give the share of tagged facts."""
    return Result("none", {"share": float("nan")})


@pytest.mark.parametrize(
    ("function", "complaint"), [(undescribed, "docstring"), (first_fact, "IndexError"), (with_no_number, "JSON")]
)
def test_the_tool_check_names_the_mistake(function, complaint):
    with pytest.raises(AssertionError, match=complaint):
        testing.check_tool("mine", plugins=[offering("tools", lambda: function)])


@pytest.mark.parametrize(
    ("observe", "complaint"),
    [
        (lambda changes: changes[0].before.id, "'NoneType' object has no attribute 'id'"),
        (lambda changes: changes[0].after.history, "'Candidate' object has no attribute 'history'"),
        (lambda changes: changes[0].after.subject, "'NoneType' object has no attribute 'subject'"),
    ],
    ids=["created", "candidate", "removed"],
)
def test_the_observer_check_names_the_kind_of_change_that_was_forgotten(observe, complaint):
    with pytest.raises(AssertionError, match=complaint):
        testing.check_observer("mine", plugins=[offering("observers", observe=observe)])


def test_a_filter_passes_only_if_it_says_so_and_counts_right():
    def check(shortlist, **keywords):
        testing.check_recall("mine", plugins=[offering("recall", recall=filtering(shortlist))], **keywords)

    check(False, complete=False)
    with pytest.raises(AssertionError, match="missed facts"):
        check(False)
    with pytest.raises(AssertionError, match="its total is"):
        check(True, complete=False)


def test_the_host_check_catches_repeated_numbers_and_an_install_that_piles_up(home):
    def check(*numbers):
        host = offering(
            "hosts",
            logs=lambda settings: [Log("one", write(home / "log", "x"))],
            read=lambda log: Session([Message(number, "user", "I use pnpm") for number in numbers]),
            check=lambda settings: [],
            install=lambda *_: [str(write(home / "agent" / str(next(NUMBERS)), "x"))],
            uninstall=lambda *_: [],
        )
        testing.check_host("mine", said="pnpm", installs_into=home / "agent", plugins=[host])

    with pytest.raises(AssertionError, match="seq does not rise"):
        check(1, 1)
    with pytest.raises(AssertionError, match="second install"):
        check(1, 2)


def test_the_importer_check_catches_subjects_that_change(home):
    importer = offering("importer", read=lambda path: [Imported(f"note {next(NUMBERS)}", (Version("x"),), "test")])
    with pytest.raises(AssertionError, match="second import"):
        testing.check_importer("mine", write(home / "sample", ""), plugins=[importer])
