"""The latest word wins, whoever gives it: a note, an edit by hand, the organizer, an import or another machine."""

import json
import os
import shutil
import time
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from support import cli, contents, git, history, write
from support.scale import times
from support.sync_machines import Machine, exchange

from dshmem_core import InputError
from dshmem_core.testing import ScriptedModel, write_session

SUBJECT = "发布日"


class World:
    """Machines that share a clock, which moves on by an hour at each step."""

    def __init__(self, home, open_memory):
        self.home, self.open_memory = home, open_memory
        self.now = datetime(2026, 3, 2, 1, tzinfo=UTC)
        self.ahead = timedelta()
        self.model = ScriptedModel()
        git(home, "init", "-q", "--bare", "remote.git")
        self.a, self.b = self.machine("a"), self.machine("b")

    def machine(self, name):
        places = {"sessions_dir": self.home / f"sessions-{name}", "hosts": ["files"]}
        memory = self.open_memory(self.home / name, clock=lambda: self.now + self.ahead, model=self.model, **places)
        return Machine(memory, self.home / "remote.git")

    def tick(self):
        self.now += timedelta(hours=1)
        return self.now

    def note(self, machine, value, subject=SUBJECT, **arguments):
        self.tick()
        return machine.memory.note(subject, value, **arguments)

    def note_with_wrong_clock(self, machine, value):
        self.ahead = timedelta(days=36500)
        self.note(machine, value)
        self.ahead = timedelta()

    def save(self, machine, text):
        saved_at = self.tick().timestamp()
        os.utime(machine.write("facts.yaml", text), (saved_at, saved_at))
        self.tick()

    def edit(self, machine, old, new):
        assert old in machine.text()
        self.save(machine, machine.text().replace(old, new))

    def append_version(self, machine, entry):
        self.edit(machine, "  updated_at", f"    - {entry}\n  updated_at")

    def organize(self, machine, value, said_at):
        """The organizer reads that the user gave this value at that time."""
        self.tick()
        quote = f"{SUBJECT} is {value}"
        self.model.replies = [{"facts": [{"fact": SUBJECT, "value": value, "quote": quote}]}]
        write_session(machine.memory, f"s-{value}", quote, time=said_at.isoformat())
        result = machine.memory.organize()
        assert result.ok, result.text
        return result

    def sync(self):
        self.tick()
        return exchange(self.a, self.b)


class RealTimeWorld(World):
    """The same on the system's clock, as the files are. Sync takes a file whose time goes back for a restored one."""

    def tick(self):
        time.sleep(0.02)  # longer than a tick of the file system's clock
        self.now = datetime.now(UTC)
        return self.now


@pytest.fixture
def world(home, open_memory):
    return World(home, open_memory)


def hit(machine):
    return next(one for one in machine.memory.recall(SUBJECT).data["hits"] if one["fact"] == SUBJECT)


def doctor(machine):
    return cli("doctor", env={"DSHMEM_MEMORY_DIR": machine.root}, ok=False).stdout


def value(machine):
    return hit(machine)["value"]


@pytest.mark.parametrize("said", ["Tuesday", "Wednesday"])
def test_a_correction_in_place_outlasts_what_was_said_before_it(world, said):
    world.note(world.a, "Tuesday")
    said_at = world.tick()
    world.edit(world.a, "Tuesday", "Thursday")
    world.organize(world.a, said, said_at)
    assert value(world.a) == "Thursday"


@pytest.mark.parametrize("entry", ["value: Thursday", "{date: 2026-01-05, value: Thursday}"])
def test_a_typed_version_counts_from_its_saving_whatever_is_written_later(world, home, entry):
    world.note(world.a, "Tuesday")
    before = world.tick()
    world.append_version(world.a, entry)
    after = world.tick()
    world.note(world.a, "helix", subject="editor")
    assert entry in world.a.text()

    world.a.memory.close()
    shutil.rmtree(home / "cache")
    shutil.copytree(home / "a", home / "copy", copy_function=shutil.copy)  # which gives the files new times
    copy = world.machine("copy")
    world.organize(copy, "Monday", before)
    assert value(copy) == "Thursday"
    world.organize(copy, "Friday", after)
    assert value(copy) == "Friday"


def test_a_read_and_a_dry_run_write_nothing_and_lose_no_time(world):
    world.note(world.a, "Tuesday")
    world.edit(world.a, "Tuesday", "Thursday")
    after = world.tick()
    before = contents(world.a.root)
    assert value(world.a) == "Thursday" and world.a.memory.organize(dry_run=True).ok
    assert contents(world.a.root) == before
    world.note(world.a, "helix", subject="editor")
    world.organize(world.a, "Friday", after)
    assert value(world.a) == "Friday"


def test_a_note_dated_today_gives_way_to_a_correction_that_day(world):
    world.note(world.a, "Tuesday", date="2026-03-02")
    world.organize(world.a, "Thursday", world.tick())
    assert value(world.a) == "Thursday"
    world.note(world.a, "Monday", date="2026-03-02")
    world.note(world.b, "Friday")
    world.sync()
    assert value(world.a) == "Friday"


def test_two_notes_for_one_earlier_day_follow_the_order_of_noting(world):
    world.note(world.b, "Tuesday", date="2026-02-01")
    world.note(world.a, "Friday", date="2026-02-01")
    world.sync()
    assert value(world.b) == "Friday"


def test_a_dated_note_replaces_a_typed_value_unless_that_has_a_later_date(world):
    world.save(world.a, f"- fact: {SUBJECT}\n  value: Tuesday\n  date: 2026-02-01\n")
    world.note(world.a, "Monday", date="2026-01-01")
    world.note(world.a, "Friday", date="2026-02-10")
    assert history(world.a.memory, SUBJECT) == ["Monday", "Tuesday", "Friday"]


def test_a_dated_note_on_a_fact_with_no_dates_is_disputed(world):
    world.save(world.a, f"- fact: {SUBJECT}\n  value: Tuesday\n")
    assert "both stand" in world.note(world.a, "Monday", date="2026-01-01").text
    assert value(world.a) == "Tuesday (undated) or Monday (2026-01-01)"


@pytest.mark.parametrize("typed_last", [False, True])
def test_a_typed_version_and_another_machines_note_go_by_their_times(world, typed_last):
    world.note(world.a, "Tuesday")
    world.sync()
    steps = [lambda: world.append_version(world.a, "value: Thursday"), lambda: world.note(world.b, "Friday")]
    for step in reversed(steps) if typed_last else steps:
        step()
    world.sync()
    assert value(world.a) == value(world.b) == ("Thursday" if typed_last else "Friday")


def test_a_time_in_the_future_is_named_and_holds_nothing_back(world):
    world.note_with_wrong_clock(world.a, "Tuesday")
    assert f'"{SUBJECT}" has a time in the future' in doctor(world.a)
    world.organize(world.a, "Thursday", world.tick())
    assert value(world.a) == "Thursday"


def test_a_later_date_typed_first_is_current(world):
    world.note(world.a, "Tuesday", date="2026-01-05")
    world.edit(world.a, "  history:\n", "  history:\n    - {date: 2026-02-01, value: Thursday}\n")
    assert value(world.a) == "Thursday"
    world.note(world.a, "Friday")
    assert history(world.a.memory, SUBJECT) == ["Tuesday", "Thursday", "Friday"]


def test_adding_a_tag_is_no_confirmation(world):
    world.note(world.a, "Tuesday", date="2026-01-05")
    world.note(world.a, "Tuesday", tags=["ops"])
    world.note(world.a, "Thursday", date="2026-02-01")
    assert value(world.a) == "Thursday"


def test_an_older_programs_version_keeps_its_date_when_one_is_put_before_it(world):
    world.save(world.a, f"- id: mem-1-001\n  fact: {SUBJECT}\n  history:\n  - {{date: 2026-02-01, value: Tuesday}}\n")
    world.note(world.a, "Monday", date="2026-01-01")
    world.organize(world.a, "Friday", datetime(2026, 2, 20, tzinfo=UTC))
    assert history(world.a.memory, SUBJECT) == ["Monday", "Tuesday", "Friday"] and value(world.a) == "Friday"


OLDER_VERSIONS = [
    "{date: 2026-02-01, value: Tuesday}",
    '{date: 2026-02-01, value: Tuesday, at: "2026-02-01T08:00:00.000Z"}',
]


def save_older_record(world, entry):
    world.save(world.a, f"- id: mem-1-001\n  fact: {SUBJECT}\n  history:\n  - {entry}\n")


@pytest.mark.parametrize("entry", OLDER_VERSIONS)
@pytest.mark.parametrize("loses_cache", [False, True])
def test_a_correction_of_a_version_with_no_check_counts_from_its_saving(world, home, entry, loses_cache):
    save_older_record(world, entry)
    assert value(world.a) == "Tuesday"
    before = world.tick()
    world.edit(world.a, "Tuesday", "Thursday")
    after = world.tick()
    if loses_cache:
        world.note(world.a, "helix", subject="editor")
        world.a.memory.close()
        shutil.rmtree(home / "cache")
        world.a = world.machine("a")
    world.organize(world.a, "Tuesday", before)
    assert value(world.a) == "Thursday"
    world.organize(world.a, "Friday", after)
    assert value(world.a) == "Friday"


@pytest.mark.parametrize("entry", OLDER_VERSIONS)
def test_a_correction_that_the_index_cannot_have_seen_is_disputed_not_undone(world, entry):
    said_at = world.tick()
    save_older_record(world, entry.replace("Tuesday", "Thursday"))
    world.note(world.a, "helix", subject="editor")
    world.organize(world.a, "Tuesday", said_at)
    assert value(world.a) == "Thursday (2026-02-01) or Tuesday (2026-03-02)"


def test_an_edit_of_another_record_does_not_shield_a_version_with_no_check(world):
    save_older_record(world, OLDER_VERSIONS[1])
    assert value(world.a) == "Tuesday"
    said_at = world.tick()
    world.save(world.a, world.a.text() + "- fact: editor\n  value: helix\n")
    world.organize(world.a, "Friday", said_at)
    assert value(world.a) == "Friday"


@pytest.mark.parametrize("heading", ["", "# 我的记忆\n"])
def test_saving_a_file_again_does_not_make_its_edit_newer(world, heading):
    world.note(world.a, "Tuesday")
    world.edit(world.a, "Tuesday", "Thursday")
    assert value(world.a) == "Thursday"
    said_at = world.tick()
    world.save(world.a, heading + world.a.text())
    world.organize(world.a, "Friday", said_at)
    assert value(world.a) == "Friday"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("other", "how", "expected"), [("周五", "add", {"Tue", "Wed", "周五"}), ("Wed", "retire", {"Tue"})]
)
def test_ending_one_value_keeps_what_another_machine_did_to_the_others(world, order, other, how, expected):
    for day in ("Mon", "Tue", "Wed"):
        world.note(world.a, day, add=True)
    world.sync()
    for machine, day, action in [(world.a, "Mon", "retire"), (world.b, other, how)][::order]:
        world.note(machine, day, **{action: True})
    world.sync()
    assert set(value(world.a).split("; ")) == set(value(world.b).split("; ")) == expected


def test_a_value_added_with_an_earlier_date_holds_beside_the_current_one(world):
    world.note(world.a, "Monday", date="2025-06-01")
    world.note(world.a, "Tuesday")
    world.note(world.a, "周五", date="2026-01-01", add=True)
    assert value(world.a) == "Tuesday; 周五"
    for day, expected in {"2025-07-01": "Monday", "2026-02-01": "Monday; 周五", "2026-03-02": "Tuesday; 周五"}.items():
        assert world.a.memory.recall(SUBJECT, as_of=day).data["hits"][0]["value"] == expected


def test_retiring_a_value_that_is_none_of_several_ends_nothing(world):
    for day in ("Tuesday", "周五"):
        world.note(world.a, day, add=True)
    with pytest.raises(InputError, match=r"none of this fact's values.*周五"):
        world.note(world.a, "Tues", retire=True)
    assert "add: true" not in world.note(world.a, "Tuesday", retire=True, date="2026-03-01").text
    assert value(world.a) == "周五"


def test_the_organizer_ends_only_the_value_that_was_named(world):
    for day in ("Tuesday", "Friday"):
        world.note(world.a, day, add=True)
    quote = f"{SUBJECT} is no longer Tuesday"
    world.model.replies = [{"facts": [{"fact": SUBJECT, "value": "Tuesday", "quote": quote, "retire": True}]}]
    write_session(world.a.memory, "s", quote, time=world.tick().isoformat())
    world.tick()
    world.a.memory.organize()
    assert (value(world.a), hit(world.a)["retired"]) == ("Friday", False)


def test_noting_an_expired_value_again_says_that_its_end_changed(world):
    world.note(world.a, "Tuesday", until="2026-01-01")
    assert "its end changed" in world.note(world.a, "Tuesday").text


@pytest.fixture
def disputed(world):
    """A file's time is that of its last edit, so of two edits neither has a time of its own."""
    said_at = world.tick()
    world.save(world.a, f"- fact: {SUBJECT}\n  value: Thursday\n- fact: editor\n  value: helix\n")
    assert "both are shown" in world.organize(world.a, "Friday", said_at).text
    return world.a


def test_values_of_unknown_order_are_both_shown_with_their_dates(world, disputed):
    both = "Thursday (undated) or Friday (2026-03-02)"
    memory = disputed.memory.view(session="new")
    assert hit(disputed)["disputed"] and "disputed: true" in disputed.text()
    assert "in dispute" in doctor(disputed)
    terminal = cli("recall", SUBJECT, env={"DSHMEM_MEMORY_DIR": str(disputed.root)})
    for text in (
        memory.snapshot(),
        memory.recall(SUBJECT).text,
        terminal.stdout,
    ):
        assert both in text and "disputed" in text
    world.organize(disputed, "Monday", world.tick())
    assert both in str(world.model.prompts)
    assert not hit(disputed)["disputed"]


def test_an_open_session_is_told_of_a_dispute(world):
    said_at = world.tick()
    world.save(world.a, f"- fact: {SUBJECT}\n  value: Thursday\n- fact: editor\n  value: helix\n")
    session = world.a.memory.view(session="open")
    session.snapshot()
    world.organize(world.a, "Friday", said_at)
    assert "Thursday (undated) or Friday (2026-03-02)" in session.auto_recall("go on")


@pytest.mark.parametrize("chosen", ["Thursday", "Friday", "Monday"])
@pytest.mark.parametrize("by", ["note", "organizer"])
def test_a_later_word_settles_a_dispute(world, disputed, chosen, by):
    if by == "note":
        world.note(disputed, chosen)
    else:
        world.organize(disputed, chosen, world.tick())
    assert (value(disputed), hit(disputed)["disputed"]) == (chosen, False)


def test_deleting_the_mark_settles_a_dispute(world, disputed):
    world.save(disputed, "".join(line for line in disputed.text().splitlines(True) if "disputed" not in line))
    assert value(disputed) == "Friday"


@pytest.mark.parametrize("typed", ["value: Thursday", "{value: Tuesday, retired: true}"])
def test_a_sync_reports_values_of_unknown_order(world, typed):
    world.note(world.a, "Tuesday")
    world.sync()
    world.note(world.b, "Friday")
    world.append_version(world.a, typed)
    world.save(world.a, world.a.text() + "- fact: editor\n  value: helix\n")
    assert "not known which value" in world.sync().data["conflicts"][0]
    assert hit(world.b)["disputed"] and "Friday" in value(world.b)
    assert ("retired" if "retired" in typed else "Thursday") in value(world.b)


@pytest.mark.parametrize("first", [[], ["Tuesday"]])
def test_values_added_on_two_machines_both_hold(world, first):
    for known in first:
        world.note(world.a, known)
    world.sync()
    world.note(world.a, "Thursday", add=True)
    world.note(world.b, "Friday", add=True)
    assert not world.sync().data["conflicts"]
    assert value(world.a) == "; ".join([*first, "Thursday", "Friday"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(times(6, 80)))
def test_the_value_shown_is_the_last_one_given(home, open_memory, seed):
    """The model is a list of all that was given, in order. Only a wrong clock may leave the order in doubt."""
    world = RealTimeWorld(home, open_memory)
    random = Random(seed)
    given = ["v0v"]
    unread = []
    world.note(world.a, "v0v")
    world.sync()
    has_wrong_clock = False
    for step in range(1, 16):
        machine = random.choice([world.a, world.b])
        new = f"v{step}v"
        action = random.choice(["note", "dated", "past", "edit", "type", "say", "organize", "sync", "clock"])
        if action == "note":
            world.note(machine, new)
        elif action == "dated":
            world.note(machine, new, date=world.now.date().isoformat())
        elif action == "past":
            world.note(machine, new, date="2025-01-01")
            continue
        elif action == "edit":
            old = hit(machine)["history"][-1]["value"]
            before, _, after = machine.text().rpartition(f'value: "{old}"')
            world.save(machine, f'{before}value: "{new}"{after}')
        elif action == "type":
            world.append_version(machine, f'value: "{new}"')
        elif action == "say":
            unread.append((machine, new, world.tick()))
        elif action == "clock" and not unread:
            world.note_with_wrong_clock(machine, new)
            has_wrong_clock = True
        else:
            if action == "sync":
                world.sync()
            elif unread:
                world.organize(*unread.pop(random.randrange(len(unread))))
            continue
        given.append(new)
    for statement in unread:
        world.organize(*statement)
    world.sync()

    shown = hit(world.a)
    assert shown == hit(world.b)
    if has_wrong_clock and shown["disputed"]:
        assert given[-1] in shown["value"]
    else:
        assert shown["value"] == given[-1]


def test_an_import_goes_by_its_time_and_leaves_a_fact_of_the_same_subject_alone(memory, home):
    def bring(**fields):
        memory.import_from("mem0", write(home / "mem0.json", json.dumps([{"id": "1"} | fields])))

    bring(memory="Deploys on Tuesday", created_at="2026-01-05T10:00:00Z")
    (fact,) = memory.recall("Deploys").data["hits"]
    path = memory.settings.memory_dir / "facts.yaml"
    write(path, path.read_text("utf-8").replace('value: "Deploys on Tuesday"', 'value: "Deploys on Thursday"'))
    bring(memory="Deploys on Tuesday", created_at="2026-01-06T10:00:00Z")
    assert history(memory, fact["fact"]) == ["Deploys on Thursday"]

    path.unlink()
    memory.note(fact["fact"], "Deploys on Friday")
    bring(memory="Deploys on Tuesday")
    assert history(memory, fact["fact"]) == ["Deploys on Friday"]
    assert len(memory.recall("Deploys").data["hits"]) == 2
