"""The form of .sessions.json, which every release must read and write alike, and how long its tickets last."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from support import write
from xxhash import xxh3_64_hexdigest

from dshmem_core import InputError
from dshmem_core.base.dates import Clock
from dshmem_core.testing import ScriptedModel, write_session

SAID_AT = "2026-04-18T07:12:03.120Z"


def stored(root):
    return json.loads((root / ".sessions.json").read_bytes())


def test_a_cursor_and_a_ticket_keep_their_stored_form(memory, root):
    status = write_session(memory, "s", "以后用 pnpm", time=SAID_AT).stat()
    name = memory.organize().data["ticket"]
    ticket = stored(root)["tickets"][name]
    no_brief = xxh3_64_hexdigest(b"")
    issued = ticket["issued"]
    assert ticket.pop("run").startswith("run-")
    assert ticket == {"issued": issued, "pieces": {"files:s": 1}, "brief": [no_brief] * 2, "round": 1, "until": issued}

    memory.organize(ticket=name, reply="{}")
    cursor = {
        "seq": 1,
        "time": SAID_AT,
        "digest": xxh3_64_hexdigest("以后用 pnpm".encode()),
        "log": [status.st_size, status.st_mtime_ns],
    }
    assert stored(root)["sessions"] == {"files:s": cursor}
    assert list(stored(root)["organized"]) == ["files"]


def test_reading_goes_on_in_the_middle_of_a_message(open_memory, root):
    model = ScriptedModel({})
    memory = open_memory(model=model)
    write_session(memory, "s", "read, unread", time=SAID_AT)
    cursor = {"seq": 1, "offset": 6, "time": SAID_AT, "digest": xxh3_64_hexdigest(b"read, unread")}
    write(root / ".sessions.json", json.dumps({"sessions": {"files:s": cursor}}))
    memory.organize()
    assert '"text": "unread"' in model.prompts[0].user


def test_only_the_latest_eight_tickets_stay_open(memory, root):
    write_session(memory, "s", "I always use pnpm")
    names = []
    for number in range(10):
        write_session(memory, "s", f"message {number}")
        names.append(memory.organize().data["ticket"])
    assert list(stored(root)["tickets"]) == names[2:]


@pytest.fixture
def wait(monkeypatch):
    """Sets the memory's clock so far ahead of the real time, which the session logs' files have."""

    def set_ahead(**span):
        monkeypatch.setattr(Clock, "moment", lambda clock: datetime.now(UTC) + timedelta(**span))

    return set_ahead


def test_a_ticket_lasts_a_day_by_the_memorys_clock(memory, wait):
    write_session(memory, "s", "I always use pnpm")
    ticket = memory.organize().data["ticket"]
    wait(hours=23)
    assert memory.organize(ticket=ticket, reply="{}", dry_run=True).ok
    wait(hours=25)
    with pytest.raises(InputError, match="stale"):
        memory.organize(ticket=ticket, reply="{}")


def test_a_session_goes_idle_by_the_memorys_clock(memory, wait):
    write_session(memory, "s", "I always use pnpm")
    wait(days=13)
    assert memory.organize_due()
    wait(days=15)
    assert not memory.organize_due()
