"""The Python side of the dsh adapter, as a real process driven over its pipe."""

import json
import subprocess
import sys

import pytest
from support import values, wait_for, write

from dshmem_core.testing import write_session

pytestmark = pytest.mark.slow


class Bridge(subprocess.Popen):
    def __init__(self, setup="", stderr=None, **settings):
        code = f"{setup}\nfrom dshmem_core.cli import main; main()"
        command = [sys.executable, "-c", code, "dsh-bridge"]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr)
        self.send(settings=settings)

    def send(self, **message):
        self.stdin.write(json.dumps(message).encode() + b"\n")
        self.stdin.flush()

    def ask(self, id, method, **params):
        self.send(id=id, method=method, params=params)
        return self.receive()

    def receive(self):
        return json.loads(self.stdout.readline())


@pytest.fixture
def sessions(memory):
    return str(write_session(memory, "s", "I always use pnpm").parent)


def test_calls_are_answered_while_the_model_thinks_and_the_process_ends_with_its_input(sessions, memory):
    with Bridge(sessions_dir=sessions) as bridge:
        assert "I always use pnpm" in bridge.ask(1, "call", name="memory_organize")["text"]
        noted = bridge.ask(2, "call", name="memory_note", arguments={"fact": "部署", "value": "Đ 🚀"})
        assert (noted["id"], "Đ 🚀" in noted["result"]) == (2, True)
        bridge.stdin.close()
        assert bridge.wait(30) == 0
    assert memory.organize().data["status"] == "needs_reply"


def test_a_turn_does_not_wait_for_a_large_first_index(root):
    write(root / "facts.yaml", "".join(f"- fact: f{i}\n  value: {'word ' * 10}\n" for i in range(40_000)))
    with Bridge() as bridge:
        assert "being indexed" in bridge.ask(1, "snapshot", session="s")["result"]
        wait_for(lambda: "word word" in bridge.ask(2, "snapshot", session="s")["result"], 120)


def test_a_missed_night_is_caught_up_after_the_host_has_been_up_a_while(sessions, memory):
    sooner = "import dshmem_plugins.hosts.dsh.bridge as bridge; bridge.TIMER_SECONDS = 0.1"
    with Bridge(sooner, sessions_dir=sessions) as bridge:
        reply = {"facts": [{"fact": "pm", "value": "pnpm", "quote": "always use pnpm"}]}
        bridge.send(answer=bridge.receive()["ask"], result={"text": json.dumps(reply), "reason": {"kind": "stop"}})
        wait_for(memory.runs)
    assert values(memory) == {"pm": "pnpm"}


def test_any_number_of_waiting_calls_hold_up_neither_an_answer_nor_another_call(sessions):
    stuck = "import threading, dshmem_core; dshmem_core.Memory.auto_recall = lambda *_: threading.Event().wait()"
    with Bridge(stuck, sessions_dir=sessions) as bridge:
        request = bridge.ask(1, "call", name="memory_organize")
        for id in range(100, 200):
            bridge.send(id=id, method="auto_recall", params={"message": "hello"})
        assert bridge.ask(2, "call", name="memory_recall")["id"] == 2
        bridge.send(answer=request["ask"], result={"text": "{}", "reason": {"kind": "stop"}})
        assert bridge.receive()["id"] == 1


def test_a_bad_line_is_logged_and_the_next_is_answered():
    with Bridge(stderr=subprocess.PIPE) as bridge:
        bridge.stdin.write(b"{oops\n")
        bridge.send(answer=7, result={})
        assert "result" in bridge.ask(1, "describe")
        _, log = bridge.communicate(timeout=60)
    assert log.count(b"Reading a line from dsh failed") == 2


def test_a_wrong_setting_leaves_the_tools_and_is_reported_by_each_call_and_the_snapshot():
    with Bridge(scan_session=3) as bridge:
        assert "memory_note" in [tool["name"] for tool in bridge.ask(1, "describe")["result"]["tools"]]
        assert '"scan_sessions"' in bridge.ask(2, "call", name="memory_brief")["error"]
        assert "The memory is unavailable" in bridge.ask(3, "snapshot", session="s")["result"]
