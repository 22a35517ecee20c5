"""Hosts that only read sessions, and whose sessions are rows of one SQLite file that the agent holds open."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from support import cli
from support.offering import install, offering

from dshmem_core.plugin import Log, Message, Session
from dshmem_core.testing import ScriptedModel, check_host


class Agent:
    """A running agent. Its connection stays open, so new rows are only in the write-ahead log."""

    def __init__(self, path):
        self.path = path
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.execute("PRAGMA journal_mode = WAL")
        self.connection.execute("CREATE TABLE message (seq INTEGER PRIMARY KEY, session, time, text)")

    def say(self, session, text, time=None):
        row = (session, time or datetime.now(UTC).isoformat(), text)
        self.connection.execute("INSERT INTO message (session, time, text) VALUES (?, ?, ?)", row)


class Rows:
    """A host whose logs have no file, and give their own time and version."""

    is_shared = True

    def __init__(self, path):
        self.path = path
        self.reads = []

    def query(self, statement, *values):
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(statement, values).fetchall()

    def logs(self, settings):
        for session, time, count in self.query("SELECT session, max(time), count(*) FROM message GROUP BY session"):
            yield Log(session, modified=time, version=str(count))

    def read(self, log):
        self.reads.append(log.id)
        rows = self.query("SELECT seq, time, text FROM message WHERE session = ? ORDER BY seq", log.id)
        return Session([Message(seq, "user", text, time) for seq, time, text in rows])


class SamePath(Rows):
    """A host that names the database as the file of every log."""

    def logs(self, settings):
        return [Log(log.id, self.path) for log in super().logs(settings)]


@pytest.fixture
def agent(home):
    agent = Agent(home / "agent.sqlite")
    with closing(agent.connection):
        yield agent


def reading(host):
    return {"plugins": [offering("hosts", lambda: host)], "hosts": ["mine"]}


def refs(memory, query):
    return [message["ref"] for message in memory.source(query).data["messages"]]


@pytest.mark.parametrize("kind", [Rows, SamePath])
def test_new_rows_are_searched(open_memory, agent, kind):
    agent.say("a", "I always use pnpm")
    memory = open_memory(**reading(kind(agent.path)))
    assert refs(memory, "pnpm") == ["mine:a#1"]
    database = agent.path.read_bytes()
    agent.say("a", "发布分支叫 stable")
    assert agent.path.read_bytes() == database
    assert "mine:a#2" in refs(memory, "发布分支")


@pytest.mark.parametrize("kind", [Rows, SamePath])
def test_new_rows_are_organized_once(open_memory, agent, kind):
    model = ScriptedModel(*[{}] * 6)
    memory = open_memory(**reading(kind(agent.path)), model=model, host="mine")
    agent.say("a", "I always use pnpm")
    memory.organize()
    agent.say("a", "发布分支叫 stable")
    memory.organize()
    assert "发布分支叫 stable" in model.prompts[-1].user
    asked = len(model.prompts)
    memory.organize()
    assert len(model.prompts) == asked


def test_only_a_session_whose_version_changed_is_read_again(open_memory, agent):
    same_second = "2026-03-01T10:00:00Z"
    agent.say("a", "I always use pnpm", same_second)
    agent.say("b", "The editor is helix", same_second)
    host = Rows(agent.path)
    memory = open_memory(**reading(host))
    refs(memory, "pnpm")
    host.reads.clear()
    agent.say("b", "发布分支叫 stable", same_second)
    assert "mine:b#3" in refs(memory, "发布分支")
    assert host.reads == ["b"]


@pytest.mark.parametrize(
    ("log", "why"),
    [
        (Log("a"), "needs `modified`"),
        (Log("a", version="1"), "needs `modified`"),
        (Log("a", modified="yesterday"), "ISO 8601, not 'yesterday'"),
        (Log("a", modified=1772359200), "ISO 8601, not 1772359200"),
    ],
)
def test_a_log_that_cannot_be_watched_is_named(open_memory, log, why):
    memory = open_memory(plugins=[offering("hosts", logs=lambda settings: [log])], hosts=["mine"])
    assert why in memory.source("pnpm").text


def test_a_host_without_an_installer_passes_the_contract_check(agent):
    agent.say("a", "I always use pnpm")
    check_host("mine", said="pnpm", plugins=reading(Rows(agent.path))["plugins"])


def test_a_host_without_an_installer_says_so_and_is_healthy(home, root):
    source = """
class Reader:
    def logs(self, settings): return []
@hookimpl
def dshmem_hosts(): yield Offer("reader", Reader, 1)
"""
    install(home / "site", "reader", source)
    env = {"PYTHONPATH": home / "site", "DSHMEM_HOSTS": json.dumps(["reader"])}
    for command in ("install", "uninstall"):
        assert 'The host "reader" has no installer' in cli(command, "reader", env=env, ok=False).stderr
    assert not root.exists()
    assert "reader (host)" in cli("doctor", env=env).stdout
