"""What a session is handed as it goes on: the two tiers of auto-recall, lessons, and changes to what it was told."""

from datetime import UTC, datetime

import pytest
from support import write

REDIS = "Redis said NOSCRIPT No matching script after a failover; call Script.Run, which falls back to EVAL."
NOISE = "".join(f"compiling module{number} of crate{number}\n" for number in range(500))
QUESTION = "which git branch do we release the shop from?"


def fill(memory, count=150):
    """Newer facts, so many that the snapshot has no room for those noted so far."""
    path = memory.settings.memory_dir / "facts.yaml"
    filler = "".join(f"- {{fact: filler {i}, value: {'lorem ipsum dolor ' * 6}{i}}}\n" for i in range(count))
    write(path, path.read_text("utf-8") + filler)


@pytest.fixture
def start(open_memory, home):
    """Starts a session. Every later call goes through a new `Memory`, as each of a host's hooks is a new process."""

    def start_(name="s", **keywords):
        def session():
            return open_memory(cwd=home / "shop", session=name, **keywords)

        session.snapshot = session().snapshot()
        return session

    return start_


@pytest.fixture
def shop(memory, home):
    return memory.view(cwd=home / "shop")


def test_a_strong_match_is_handed_over_once_in_each_session(shop, start):
    shop.note("release branch", "stable, in git", date="2026-01-01")
    fill(shop)
    session = start()
    assert "stable" not in session.snapshot
    assert "- release branch: stable, in git (2026-01-01)" in session().auto_recall(QUESTION)
    assert [session().auto_recall(QUESTION) for _ in range(4)] == [""] * 4
    assert "stable" in start("other")().auto_recall(QUESTION)


def test_past_three_strong_matches_the_rest_are_named_once(shop, start):
    for name in ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliet"):
        shop.note(name, f"kafka consumer rebalance storm {name}", date="2026-01-01")
    fill(shop)
    session = start()
    text = session().auto_recall("why is there a kafka consumer rebalance storm?")
    named = text.partition("memory_recall also has: ")[2].splitlines()[0].split("; ")
    assert (text.count("\n- "), len(named)) == (3, 5)
    again = session().auto_recall("why is there a kafka consumer rebalance storm?")
    assert not any(name in again.partition("also has")[2] for name in named)


def test_a_long_procedure_is_never_cut_and_can_reach_the_model(shop, start):
    steps = " ".join(f"Step {n}: drain the queue and check the replica lag once more, carefully." for n in range(1, 13))
    shop.note("failover procedure", f"{steps} Warning: fence the old primary.", kind="fact")
    assert "Warning: fence the old primary." in start("small").snapshot
    fill(shop)
    shop.note("failover procedure", f"{steps} Warning: fence the old primary first.")
    session = start()
    assert "Step 1" not in session.snapshot
    assert "fence the old primary first." in session().auto_recall("walk me through the failover procedure")


@pytest.mark.parametrize(
    "message",
    [
        "ok, go ahead",
        "try again",
        "no, the other one",
        "继续",
        "好的，再试试",
        f"<task-notification>\n{QUESTION}\n</task-notification>",
        f'<environment_context a="b">{QUESTION}</environment_context>\n<system-reminder>x</system-reminder>',
    ],
)
def test_a_follow_up_and_the_hosts_own_text_get_nothing(shop, start, message):
    shop.note("release branch", "stable, in git", date="2026-01-01")
    shop.note("retry", "go ahead and try the other one again; 继续，再试试", kind="fact", date="2026-01-01")
    fill(shop)
    assert start()().auto_recall(message) == ""


def test_a_lesson_returns_with_its_error_and_nothing_else_does(shop, start):
    shop.note("Lua script lost", REDIS, kind="lesson", date="2026-01-01")
    shop.note("redis script", "NOSCRIPT No matching script is in the runbook", date="2026-01-01")
    fill(shop)
    session = start()
    assert session().recall_lessons("bash: pnpm: command not found") == ""
    output = f"{NOISE}redis.exceptions.NoScriptError: NOSCRIPT No matching script. Please use EVAL.\n{NOISE}"
    text = session().recall_lessons(output)
    assert f"{REDIS} (lesson, 2026-01-01)" in text
    assert "runbook" not in text
    assert session().recall_lessons(output) == ""


@pytest.mark.parametrize("auto_recall", [True, False])
def test_a_session_is_told_once_of_each_change_to_its_snapshot(shop, start, root, auto_recall):
    for subject in ("发布分支", "timeout", "editor", "shell"):
        shop.note(subject, "old")
    session = start(auto_recall=auto_recall)
    assert session().auto_recall("ok") == ""

    shop.note("发布分支", "stable")
    shop.note("timeout", retire=True)
    shop.note("shell", "old", tags=["same"])
    shop.note("unrelated", "new")
    text = session().auto_recall("ok")
    assert "- 发布分支: stable" in text
    assert "No longer true, or retired: timeout\n" in text
    assert [word for word in ("editor", "shell", "unrelated") if word in text] == []
    assert session().auto_recall("ok") == ""

    write(root / "facts.yaml", (root / "facts.yaml").read_text("utf-8").replace("stable", "trunk"))
    assert "- 发布分支: trunk" in session().auto_recall("ok")


def test_it_is_told_of_what_it_recalled_or_was_handed_later_but_not_of_its_own_notes(shop, start):
    shop.note("release branch", "stable, in git", date="2026-01-01")
    shop.note("editor", "vim", date="2026-01-01")
    fill(shop)
    session = start()
    session().auto_recall(QUESTION)
    session().recall("editor")
    shop.note("release branch", "trunk")
    shop.note("editor", "helix")
    text = session().auto_recall(QUESTION)
    assert (text.count("trunk"), text.count("helix")) == (1, 1)

    session().note("editor", "zed")
    session().note("release branch", retire=True)
    assert session().auto_recall("ok") == ""


def test_it_is_told_when_a_project_shadows_a_value_and_when_one_expires(memory, shop, start):
    now = [datetime(2030, 1, 1, tzinfo=UTC)]
    memory.note("indent", "tabs")
    memory.note("freeze", "on", until="2030-01-01")
    session = start(clock=lambda: now[0])
    shop.note("indent", "spaces")
    assert "- indent: spaces" in session().auto_recall("ok")
    now[0] = datetime(2030, 1, 2, tzinfo=UTC)
    assert "retired: freeze" in session().auto_recall("ok")


def test_a_host_that_sends_the_snapshot_again_is_not_told_twice(shop):
    shop.note("editor", "vim")
    session = shop.view(session="s")
    session.snapshot()
    shop.note("editor", "helix")
    assert "helix" in session.snapshot()
    assert session.auto_recall("ok") == ""


def test_after_a_compaction_the_snapshot_has_what_the_session_noted_however_full_the_memory(shop):
    for number in range(120):
        shop.note(f"rule {number}", f"Never do the thing that has the number {number} without asking first.")
    session = shop.view(session="s")
    first = session.snapshot()
    session.note("发布分支", "stable, since the team renamed it last week after the incident")
    assert session.snapshot() == first
    assert "发布分支: stable" in session.snapshot(compacted=True)


def test_twins_come_together_newest_first_by_every_route(shop, start):
    shop.note("deploy day", "Tuesday after the standup", date="2026-01-01")
    shop.note("deploy tool", "make", date="2026-02-01")
    shop.note("deployment day", "Thursday", date="2026-03-01")
    shop.note("editor", "vim", date="2026-02-02")
    assert "Thursday (2026-03-01, this project)\n- deploy day: Tuesday" in start("small").snapshot
    assert [hit["value"][:3] for hit in shop.recall("deploy day").data["hits"]] == ["Thu", "Tue", "mak"]
    assert "noted later: deployment day: Thursday" in shop.recall("standup").text
    fill(shop)
    text = start()().auto_recall("are we deploying on Tuesday after the standup?")
    assert "Thursday (2026-03-01)\n- deploy day: Tuesday" in text


def test_a_request_that_tells_twins_apart_gets_its_own_first(shop):
    shop.note("staging db host", "one", date="2026-01-01")
    shop.note("prod db host", "two")
    assert shop.recall("staging db host").data["hits"][0]["value"] == "one"


def test_a_damaged_record_of_handouts_costs_only_a_repeat(shop, start, home):
    shop.note("release branch", "stable, in git", date="2026-01-01")
    fill(shop)
    session = start()
    (path,) = home.glob("cache/*/handouts/*")
    path.write_bytes(b"\xff[\n")
    assert "stable" in session().auto_recall(QUESTION)
    assert session().auto_recall(QUESTION) == ""


def test_a_long_sessions_record_stays_short_and_true(shop, start, home):
    shop.note("release branch", "stable, in git", date="2026-01-01")
    fill(shop)
    session = start()()
    assert "stable" in session.auto_recall(QUESTION)
    for _ in range(30):
        session.recall("filler", limit=100)
    assert session.auto_recall("ok") == ""
    (path,) = home.glob("cache/*/handouts/*")
    assert path.read_bytes().count(b"\n") < 300
    assert session.auto_recall(QUESTION) == ""
    shop.note("release branch", "trunk")
    assert "trunk" in session.auto_recall("ok")
