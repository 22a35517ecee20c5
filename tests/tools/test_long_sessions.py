"""A session of any length is read in bounded memory, and what it gains is added. The logs are invented."""

import random
import re
import tracemalloc

import pytest
from support import contents
from support.agent_logs import claude_line, claude_log, lines

from dshmem_core.runtime import session_excerpts, session_text
from dshmem_core.store.message_index import MessageIndex


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("dshmem_plugins.hosts.kit.bookmarks.MIN_LOG_BYTES", 0)
    monkeypatch.setattr("dshmem_plugins.hosts.kit.spool.MAX_BYTES_IN_MEMORY", 20_000)
    for module in (session_excerpts, session_text):
        monkeypatch.setattr(module, "PART_CHARACTERS", 20_000)
    monkeypatch.setattr("dshmem_core.cache.postings._SEGMENT_SIZE", 500)


@pytest.fixture
def memory(open_memory):
    memory = open_memory(hosts=["claude-code"])
    memory.settings.memory_dir.mkdir(parents=True, exist_ok=True)  # without it nothing is indexed
    return memory


def dialogue(count, filler="我们继续 going on"):
    return [claude_line(("user", "assistant")[n % 2], f"{filler} word{n}x") for n in range(count)]


def append(log, *records):
    with log.open("ab") as file:
        file.write(lines(records))


def refs(result):
    return [message["ref"].rpartition("#")[2] for message in result.data["messages"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "filler", ["a-long-stretch-of-talk " * 200, "很长的一段对话，" * 100], ids=["English", "Chinese"]
)
def test_the_memory_that_a_session_takes_does_not_grow_with_its_dialogue(memory, home, filler):
    def peak(count):
        claude_log(home, dialogue(count, filler))
        tracemalloc.start()
        try:
            assert refs(memory.source(f"word{count - 1}x")) == [str(count)]
            assert refs(memory.source(ref=f"claude-code:s1#{count // 2}"))[0] == str(count // 2)
            assert memory.source().data["messages"]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)  # for the imports
    assert peak(400) < 1.5 * peak(100)


def test_all_parts_of_a_long_session_are_found_and_opened(memory, home):
    claude_log(home, dialogue(400))
    assert memory.source("继续").data["total"] == 400
    assert refs(memory.source(ref="claude-code:s1#200", limit=3)) == ["200", "201", "199"]
    end = memory.source(limit=2)
    assert (refs(end), end.data["sessions"][0]["request"]) == (["400", "399"], "我们继续 going on word0x")


def test_an_interrupted_session_is_finished_without_a_part_twice(memory, home, monkeypatch):
    claude_log(home, dialogue(400))
    stored, replace = [], MessageIndex.replace

    def interrupted(self, entries):
        stored.append(entries)
        if len(stored) == 3:
            raise KeyboardInterrupt
        replace(self, entries)

    monkeypatch.setattr(MessageIndex, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        memory.index_sessions()
    found = memory.source("继续").data
    assert (found["total"], found["not_indexed"]) == (400, 0)


@pytest.mark.parametrize("last", [{"message": {"content": "#nomem"}}, {"timestamp": "yesterday"}])
def test_a_tag_or_damage_in_the_last_part_counts_for_all(memory, home, last):
    claude_log(home, [*dialogue(400, "quillfeather"), claude_line("user", "one more") | last])
    assert not memory.source("quillfeather").data["messages"]
    if "message" in last:
        assert b"quillfeather" not in b"".join(contents(home / "cache").values())


def test_a_phrase_is_found_anywhere_in_a_very_long_message(memory, home):
    text = " ".join(f"词{n}z" for n in range(15_000))
    claude_log(home, [claude_line("user", text)])
    for start in [*range(30_900, 32_100, 150), len(text) - 40]:
        phrase = text[start : start + 40].strip()
        assert phrase in memory.source(phrase, limit=1).data["messages"][0]["text"]


def test_a_log_that_grew_ranks_as_one_that_was_read_whole(open_memory, memory, home, monkeypatch):
    chance = random.Random(1)
    words = ["invoice", "parquet", "分区", "deploy", "rollback", "kafka", "归档", "schema", "retry", "cache"]
    logs = [claude_log(home, dialogue(2), id=id) for id in "ab"]
    for turn in range(20):
        append(chance.choice(logs), claude_line(("user", "assistant")[turn % 2], " ".join(chance.sample(words, 2))))
        memory.source("invoice")
    fresh = open_memory(hosts=["claude-code"], cache_dir=home / "another cache")
    for query in ("invoice retry", "how was the 分区 rollback", "kafka schema cache"):
        assert memory.source(query).text == fresh.source(query).text


def test_an_indexed_request_is_not_worked_out_again(memory, home, monkeypatch):
    request = "migrate the invoice exporter to parquet"
    log = claude_log(home, [claude_line("user", f"{request}\n```\nrm -rf /\n```"), claude_line("assistant", "好的")])
    memory.index_sessions()
    append(log, claude_line("user", "and then?"))
    monkeypatch.setattr("dshmem_core.organize.language.pastes.split_typed", None)
    assert f'"{request}"' in memory.view(session="new").snapshot()
    assert f'"{request}"' in memory.source("then").text
    assert f'"{request}"' in memory.view(session="next").auto_recall(f"how did we {request}?")


class Listening:
    """A model that proposes nothing, and notes which of the person's numbered words it was sent."""

    def __init__(self):
        self.heard = []

    def __call__(self, system, user):
        self.heard += [number for number in map(int, re.findall(r"word(\d+)x", user)) if number % 2 == 0]
        return '{"facts": []}'


def test_the_organizer_hears_each_message_of_a_long_session_once(open_memory, home):
    claude_log(home, dialogue(600))
    model = Listening()
    memory = open_memory(hosts=["claude-code"], model=model, host="claude-code")
    assert memory.organize().data["sessions_pending"] == 1
    assert memory.organize(all=True).data["sessions_pending"] == 0
    assert model.heard == list(range(0, 600, 2))
    assert memory.organize().data["status"] == "nothing_new"


def test_so_does_an_agent_that_answers_the_requests_itself(open_memory, home):
    claude_log(home, dialogue(300))
    model = Listening()
    memory = open_memory(hosts=["claude-code"], host="claude-code")
    result = memory.organize(all_projects=True)
    while result.data.get("ticket"):
        result = memory.organize(ticket=result.data["ticket"], reply=model("", result.text), all_projects=True)
    assert model.heard == list(range(0, 300, 2))


def test_the_organizer_gets_past_a_long_stretch_with_nothing_to_send(open_memory, home):
    alone = [claude_line("assistant", f"step {n} " + "working " * 100) for n in range(100)]
    claude_log(home, [claude_line("user", "word0x"), *alone, claude_line("user", "word2x")])
    model = Listening()
    memory = open_memory(hosts=["claude-code"], model=model, host="claude-code")
    for _ in range(10):
        memory.organize()
    assert model.heard == [0, 2]


@pytest.mark.slow
def test_the_memory_that_organizing_takes_does_not_grow_with_the_dialogue(open_memory, home):
    def peak(count):
        claude_log(home, dialogue(count, "a-long-stretch-of-talk " * 200))
        memory = open_memory(hosts=["claude-code"], model=Listening(), host="claude-code", max_requests=1)
        tracemalloc.start()
        try:
            assert memory.organize(dry_run=True).data["sessions_read"]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)  # for the imports
    assert peak(800) < 1.5 * peak(200)
