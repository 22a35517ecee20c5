"""Which parts of a session reach the organizer's model. The sessions are invented."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import repository, write
from support.agent_logs import claude_line, claude_log, lines

from dshmem_core.organize.ledger import text_checksum
from dshmem_core.organize.reading.trimming import GAP, trim_answer

PADDING = "The handler reads the next frame and passes it on to the queue as before.\n" * 60
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Listener:
    """A model that keeps the excerpts of each request."""

    def __init__(self):
        self.requests = []

    def __call__(self, system, user):
        section = user.partition("## New excerpts\n")[2]
        self.requests.append([json.loads(line) for line in section.splitlines() if line.startswith("{")])
        return "{}"

    def texts(self):
        return [[excerpt["text"] for excerpt in request] for request in self.requests]


@pytest.fixture
def model():
    return Listener()


@pytest.fixture
def memory(open_memory, model):
    return open_memory(model=model, host="claude-code", hosts=["claude-code"])


def talk(*texts):
    return [claude_line(("user", "assistant")[number % 2], text) for number, text in enumerate(texts)]


def shell(command, error=""):
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": error, "is_error": bool(error)}
    return [claude_line("assistant", [call]), claude_line("user", [result])]


def test_a_failed_command_and_its_remedy_take_the_place_of_narration(home, memory, model):
    work = [
        *shell("grep x y", "Exit code 1"),
        *shell("npm test", f"bad token {KEY}"),
        *shell("ls"),
        *shell("pnpm test"),
    ]
    claude_log(home, [*talk("跑测试", "Let me look."), *work, claude_line("assistant", "通过了")])
    memory.organize()
    ((prompt, entry, answer),) = model.requests
    assert (prompt["text"], entry["role"], answer["text"]) == ("跑测试", "tool", "通过了")
    assert entry["text"].startswith("Failed: npm test\nError: bad token")
    assert entry["text"].endswith("Worked: pnpm test")
    assert KEY not in entry["text"]
    assert memory.source(ref=entry["ref"]).data["messages"][0]["text"] == entry["text"]


def test_a_reply_that_comes_after_a_run_is_sent_with_its_proposal(home, memory, model):
    records = talk("慢", "要改用 SQLite 吗？", "好")
    for count in (1, 2, 3):
        claude_log(home, records[:count])
        memory.organize()
    claude_log(home, records + talk("next", "Shall I squash?"))
    memory.organize()
    claude_log(home, records + talk("next", "Shall I squash?", "yes"))
    memory.organize()
    assert model.texts() == [
        ["慢"],
        ["要改用 SQLite 吗？", "好"],
        ["next", "Shall I squash?"],
        ["Shall I squash?", "yes"],
    ]


@pytest.mark.parametrize("request_bytes", [1_000, 3_000, 9_000])
def test_no_request_parts_a_proposal_from_its_reply_or_lacks_the_person(home, open_memory, model, request_bytes):
    texts = ["start"]
    for number in range(5):
        texts += [f"{PADDING}Shall I take step {number}?", f"yes {number}"]
    claude_log(home, talk(*texts, PADDING))
    memory = open_memory(model=model, host="claude-code", hosts=["claude-code"], request_bytes=request_bytes)
    memory.organize()
    assert all(any(excerpt["role"] == "user" for excerpt in request) for request in model.requests)
    assert all(len("".join(request)) <= request_bytes for request in model.texts())
    for number in range(5):
        (request,) = (request for request in model.texts() if f"yes {number}" in request)
        assert request[request.index(f"yes {number}") - 1].endswith(f"step {number}?")
    assert memory.organize().data["status"] == "nothing_new"


@pytest.mark.parametrize(("reply", "labels"), [("do c", ["a)", "b)", "c)"]), ("用第三个", ["1.", "2.", "3."])])
def test_a_long_answer_keeps_its_options_and_its_conclusion(home, memory, model, reply, labels):
    options = f"{labels[0]} Retry.\n{labels[1]} Poll.\n{labels[2]} Stream. 每批 500 条。\n"
    claude_log(home, talk("why?", f"{PADDING}{options}{PADDING}So the limit is the proxy's.", reply))
    memory.organize()
    ((_, answer, _),) = model.texts()
    assert options in answer
    assert answer.endswith("So the limit is the proxy's.")
    assert len(answer.encode()) <= 4_000


def test_a_long_paste_is_trimmed_and_what_was_typed_around_it_is_not(home, memory, model):
    output = "2026-05-04 10:00:00 INFO worker=3 took 12ms\n" * 500
    marked = f"<pasted_content>{PADDING * 5}</pasted_content>"
    claude_log(
        home, talk(f"{KEY} {output}以后都用 pnpm 安装\n{output}", "ok", f"{marked} never push on Fridays {PADDING}")
    )
    memory.organize()
    sent = "".join(model.texts()[0])
    assert "以后都用 pnpm 安装" in sent
    assert f"never push on Fridays {PADDING.strip()}" in sent
    assert len(sent) < 9_000


def test_a_cursor_on_a_plan_that_passed_for_a_prompt_reads_nothing_twice(home, root, memory, model):
    prompt = "Implement the following plan:\n\n# Squash"
    claude_log(home, [*talk("old", "older"), claude_line("user", prompt, planContent="# Squash"), *talk("新的")])
    cursor = {"seq": 3, "digest": text_checksum(prompt)}
    cursor["time"] = memory.source(ref="claude-code:s1#1").data["messages"][0]["time"]
    write(root / ".sessions.json", json.dumps({"sessions": {"claude-code:s1": cursor}}))
    memory.organize()
    assert model.texts() == [["新的"]]


@pytest.mark.slow
def test_three_runs_read_a_heavy_day(home, memory):
    projects = [repository(home / f"project{number}") for number in range(4)]
    for number in range(30):
        texts = [PADDING[:600], PADDING + PADDING[:600]] * 6
        claude_log(home, talk(*texts), id=f"s{number}", cwd=str(projects[number % 4]))
    reports = [memory.organize().data for _ in range(3)]
    assert reports[-1]["sessions_pending"] == 0
    assert memory.organize().data["status"] == "nothing_new"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["1. ", "好。", "\n", "```", "word " * 70, "Why? "]), max_size=80), st.integers(300, 900)
)
def test_a_trimmed_answer_fits_and_has_only_the_answers_own_words(pieces, max_bytes):
    answer = "".join(pieces)
    trimmed = trim_answer(answer, "1", max_bytes)
    assert len(trimmed.encode()) <= max_bytes
    assert all(part.strip() in answer for part in trimmed.split(GAP.strip()))


def test_words_beside_a_tool_call_in_a_file_are_narration(home, open_memory, model):
    said = [("user", "为什么？", []), ("assistant", "Let me look.", [{"id": "1"}]), ("assistant", "A typo.", [])]
    records = [{"role": role, "content": text, "tool_calls": calls} for role, text, calls in said]
    write(home / "chats/s.jsonl", lines(records))
    open_memory(model=model, sessions_dir=home / "chats").organize()
    assert model.texts() == [["为什么？", "A typo."]]
