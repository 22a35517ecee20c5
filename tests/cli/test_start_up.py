"""Start-up time is guarded by what gets imported, never by a clock."""

import json
import re

import pytest
from support import cli

HEAVY = {"httpx", "rich", "mcp", "flask", "numpy", "torch", "zstandard", "tomlkit", "asyncio", "subprocess"}
FOR_WRITES = {"filelock", "ruamel"}


def imported(*arguments, **keywords):
    trace = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **keywords).stderr
    return set(re.findall(r"\| +(\w+)", trace))


@pytest.mark.parametrize("arguments", [("recall", "which editor?"), ("brief",), ("hook",)])
def test_a_read_imports_nothing_that_it_does_not_need(memory, arguments):
    memory.note("editor", "helix")
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "which editor?"})
    modules = imported(*arguments, input=event)
    assert "pluggy" in modules
    assert not modules & (HEAVY | FOR_WRITES)


def test_a_note_imports_no_client_or_terminal_library():
    assert not imported("note", "editor", "helix") & HEAVY - {"asyncio", "subprocess"}
