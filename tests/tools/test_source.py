from support import contents, write

from dshmem_core.testing import ScriptedModel, write_session


def refs(result):
    return [message["ref"] for message in result.data["messages"]]


def test_a_ref_opens_the_messages_around_it_and_the_quote_answers_when_the_log_is_gone(open_memory, root):
    reply = {"facts": [{"fact": "layout", "value": "two columns", "quote": "always two columns"}]}
    memory = open_memory(model=ScriptedModel(reply))
    log = write_session(memory, "s", "far", "before", "always two columns, as tables break", "after", "far too")
    memory.organize()
    opened = memory.source(ref="files:s#3", limit=3)
    assert refs(opened) == ["files:s#3", "files:s#4", "files:s#2"]
    assert memory.source("files:s#3", limit=3) == opened
    assert opened.text.index("before") < opened.text.index("tables break") < opened.text.index("after")
    assert b"tables break" not in b"".join(contents(root).values())
    log.unlink()
    assert [message["text"] for message in memory.source(ref="files:s#3").data["messages"]] == ["always two columns"]
    assert memory.source(ref="files:../../x#1").data["messages"] == []


def test_a_search_finds_the_answer_next_to_the_question_and_follows_the_logs(memory):
    log = write_session(
        memory, "a", "那个 docx 为什么那样排？", {"role": "assistant", "content": "表格在 WPS 里会错位"}
    )
    write_session(memory, "b", "lunch?", "noodles")
    assert refs(memory.source("docx 排版的原因")) == ["files:a#1", "files:a#2"]
    write_session(memory, "b", "the docx again")
    assert "files:b#3" in refs(memory.source("docx"))
    log.unlink()
    assert refs(memory.source("WPS")) == []


def test_only_changed_logs_are_read_again(open_memory, monkeypatch):
    from dshmem_plugins.hosts.files.host import Files

    memory, read, original = open_memory(), [], Files.read
    monkeypatch.setattr(Files, "read", lambda self, log: read.append(log.id) or original(self, log))
    for id in "abc":
        write_session(memory, id, "words")
    memory.source("words")
    write_session(memory, "b", "more words")
    assert open_memory().source("words").data["total"] == 4
    assert sorted(read) == ["a", "b", "b", "c"]


def test_a_search_keeps_to_its_project_and_to_past_sessions(memory, home):
    for id, folder in (("shop", "shop"), ("blog", "blog"), ("now", "shop"), ("general", "")):
        write_session(memory, id, "deploy notes", cwd=str(home / folder))
    view = memory.view(cwd=home / "shop", session="now")
    assert sorted(refs(view.source("deploy"))) == ["files:shop#1"]
    assert len(refs(view.source("deploy", all_projects=True))) == 3


def test_a_speaker_and_a_date_in_the_question_count(memory):
    for id, name, time in (("a", "alpha", "2026-03-02"), ("b", "beta", "2026-03-02"), ("c", "alpha", "2026-05-04")):
        write_session(memory, id, "I painted the fence", name=name, time=time)
    assert refs(memory.source("what did alpha paint in March 2026?"))[0] == "files:a#1"
    assert refs(memory.source("what did beta paint?"))[0] == "files:b#1"


def test_a_long_message_is_shown_from_near_the_match_and_a_damaged_log_is_named(memory, home):
    write_session(memory, "s", "filler " * 9000 + "the needle is here " + "filler " * 9000)
    write(home / "sessions/bad.jsonl", "oops\n")
    for _ in range(2):
        text = memory.source("needle").text
        assert ("the needle is here" in text, len(text) < 13_000, "bad.jsonl, line 1" in text) == (True, True, True)


def test_only_whole_blocks_of_ours_are_cut_from_a_message(memory):
    memory.note("editor", "helix")
    write_session(memory, "s", memory.snapshot().replace("\n", "\r\n") + " pasted", "why <dshmem>\nwe use stable")
    assert [memory.source(word).data["total"] > 0 for word in ("helix", "pasted", "stable")] == [False, True, True]
