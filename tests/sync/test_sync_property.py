"""Three clones that work and sync in random order. SYNC_SEEDS=500 tries more seeds."""

import os
import random
import re
import shutil
from collections import defaultdict

import pytest
from support import git, remove_tree

SUBJECTS = ["editor", "发布分支", "shell", "test runner", "数据库", "os", "pager", "port"]
ACTIONS = ["note"] * 6 + ["sync"] * 5 + ["retire", "candidate", "promote", "promote", "shard", "confirm", "backdate"]
ACTIONS += ["agree"] * 2
BY_HAND = ["edit", "edit", "delete", "type", "move"]
ACCIDENTS = ["empty", "back up", "back up", "restore all", "restore files", "undo"]
REPEATS = ["erase", "repeat", "repeat", "repeat"]
STANDING = [f"常驻 {number}" for number in range(8)]  # so that emptying the files is always a mass removal
MAY_BE_ERASED = STANDING[:5]  # no more, or the erasures could add up to one


def record_texts(side, name):
    return re.findall(r"(?m)^- .*\n(?: .*\n)*", side.text(name))


class World:
    """Random work on the machines, and a record of what it should leave behind."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.said = defaultdict(list)  # each subject's live notes, in time order
        self.written = set()  # every value that any machine has stored
        self.erased = set()  # those that were then taken out by hand
        self.retirements = set()  # their notes, which do not outlive the deletion of the fact
        self.conflicts = []
        self.backups = {}  # the latest of each machine
        self.gone = set()  # the standing subjects that were erased

    def act(self, side, action, step):
        memory = side.memory
        subject = self.random.choice(SUBJECTS)
        value = f"v{step}v"
        hits = {hit["fact"]: hit for hit in memory.recall(limit=100).data["hits"]}
        tags = [self.random.choice(["git", "db", "ci"])]
        if action == "sync":
            self.conflicts += side.sync().data["conflicts"]
        elif action == "shard":
            assert memory.organize(reshard=self.random.random() < 0.5).ok
        elif action == "candidate":
            memory.candidate(subject, tags=tags)
        elif action == "promote":
            if pending := memory.candidates().data["candidates"]:
                chosen = self.random.choice(sorted(one["fact"] for one in pending))
                memory.promote(fact=chosen, value=value)
                self.say(chosen, value)
        elif action in ("note", "agree"):
            value = "v999v" if action == "agree" else value
            memory.note(subject, value, tags=tags)
            self.say(subject, value)
        elif action == "backdate":
            if memory.note(subject, value, date=f"2026-01-{self.random.randint(10, 28)}").data["status"] != "unchanged":
                self.written.add(value)
        elif action in BY_HAND:
            self.by_hand(side, action, value)
        elif action in ACCIDENTS:
            self.accident(side, action, step)
        elif action in REPEATS:
            self.erase_or_repeat(side, action, hits, tags)
        elif subject in hits and not hits[subject]["retired"]:
            if action == "retire":
                memory.note(subject, retire=True, note=value)
                self.written.add(value)
                self.retirements.add(value)
            else:
                memory.note(subject, hits[subject]["value"])
            self.said[subject].append(None if action == "retire" else hits[subject]["value"])

    def say(self, subject, value):
        self.said[subject].append(value)
        self.written.add(value)

    def accident(self, side, action, step):
        if action == "back up":
            self.backups[side] = shutil.copytree(side.root, side.root.with_name(f"backup {step}"))
            return
        side.memory.sync(undo_removals=action == "undo")  # what no other machine has cannot be saved
        if action == "empty":
            if len(side.records()) >= len(STANDING):
                for name in {name for name, _ in side.records()}:
                    side.write(name, "")
        elif action == "restore all" and side in self.backups:
            remove_tree(side.root)
            shutil.copytree(self.backups[side], side.root)
        elif action == "restore files" and side in self.backups:
            shutil.copytree(self.backups[side], side.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))

    def erase_or_repeat(self, side, action, hits, tags):
        subject = self.random.choice(MAY_BE_ERASED)
        if subject not in hits:
            return
        if action == "repeat":
            side.memory.note(subject, hits[subject]["value"], tags=tags)
            return
        name = next(name for name, record in side.records() if record["fact"] == subject)
        side.edit(next(text for text in record_texts(side, name) if subject in text), "", name)
        self.gone.add(subject)

    def by_hand(self, side, action, value):
        if not (names := sorted({name for name, _ in side.records()})):
            return
        name = self.random.choice(names)
        record = self.random.choice(record_texts(side, name))
        if action == "type":
            side.write(name, side.text(name) + f"- fact: typed {value}  # by hand\n  value: {value}\n")
        elif action == "edit":
            old = self.random.choice(re.findall(r'value: "?(v\d+v)', record))
            side.edit(record, re.sub(f'(value: "?){old}', rf"\g<1>{value}", record), name)
            self.erased.add(old)
        else:
            side.edit(record, "", name)
            if action == "move":
                target = self.random.choice(names)
                side.write(target, side.text(target) + record)
            else:
                self.erased.update(re.findall(r"v\d+v", record))
            return
        self.written.add(value)


FURTHER_ACTIONS = {"notes": [], "hand edits": BY_HAND, "accidents": ACCIDENTS, "repeats": REPEATS}


@pytest.mark.parametrize("kind", FURTHER_ACTIONS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "2"))))
@pytest.mark.slow
def test_three_clones_end_the_same_and_lose_nothing(machine, remote, seed, kind):
    actions = ACTIONS + FURTHER_ACTIONS[kind]
    world = World(seed)
    sides = [machine(name, shard_threshold=4) for name in "abc"]
    if kind in ("accidents", "repeats"):
        for subject in STANDING:
            sides[0].memory.note(subject, "standing")
        for side in sides:
            side.sync()
    for step in range(70):
        world.act(world.random.choice(sides), world.random.choice(actions), step)
    for side in sides + sides[:2]:
        side.sync()
        if kind != "notes":
            side.memory.sync(undo_removals=kind == "accidents", allow_removals=kind == "hand edits")

    records = sides[0].records()
    for side in sides:
        assert side.records() == records
        assert side.records("candidates.yaml") == sides[0].records("candidates.yaml")
        assert not side.memory.overview()["warnings"]
    subjects = [record["fact"] for _, record in records]
    assert len(subjects) == len(set(subjects))
    if kind == "hand edits":
        world.erased |= world.retirements
    assert world.written - world.erased <= set(re.findall(r"v\d+v", repr(records)))
    if kind in ("accidents", "repeats"):
        assert set(subjects) & set(STANDING) == set(STANDING) - world.gone
    if kind == "notes":
        assert not world.conflicts
        assert not any(side.archived() for side in sides)
        for _, record in records:
            times = [version.get("at", version["date"]) for version in record["history"]]
            assert times == sorted(times)
            if said := world.said[record["fact"]]:
                now = record["history"][-1]
                assert (None if "retired" in now else now["value"]) == said[-1]

    before = [side.files() for side in sides], git(remote, "rev-parse", "HEAD")
    assert [side.sync().text for side in sides] == ["Already in sync."] * 3
    assert ([side.files() for side in sides], git(remote, "rev-parse", "HEAD")) == before
