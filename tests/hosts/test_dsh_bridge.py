"""The Python side of the dsh adapter, as a real process driven over its pipe."""

import json
import subprocess
import sys

import pytest
from support import values, wait_for, write

from dshmem_core.testing import write_session


class Bridge(subprocess.Popen):
    def __init__(self, setup="", **settings):
        code = f"{setup}\nfrom dshmem_core.cli import main; main()"
        super().__init__([sys.executable, "-c", code, "dsh-bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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
    sooner = "import dshmem_plugins.hosts.dsh.bridge as bridge; bridge._CATCH_UP_SECONDS = 0.1"
    with Bridge(sooner, sessions_dir=sessions) as bridge:
        reply = {"facts": [{"fact": "pm", "value": "pnpm", "quote": "always use pnpm"}]}
        bridge.send(answer=bridge.receive()["ask"], result={"text": json.dumps(reply), "reason": {"kind": "stop"}})
        wait_for(memory.runs)
    assert values(memory) == {"pm": "pnpm"}
