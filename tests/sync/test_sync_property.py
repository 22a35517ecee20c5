"""Three clones that work and sync in random order. SYNC_SEEDS=500 tries more seeds."""

import os
import random
import re
from collections import defaultdict

import pytest
from support import git

SUBJECTS = ["editor", "发布分支", "shell", "test runner", "数据库", "os", "pager", "port"]
ACTIONS = ["note"] * 6 + ["sync"] * 5 + ["retire", "candidate", "promote", "promote", "shard", "confirm", "backdate"]
ACTIONS += ["agree"] * 2
BY_HAND = ["edit", "edit", "delete", "type", "move"]


class World:
    """Random work on the machines, and a record of what it should leave behind."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.said = defaultdict(list)  # each subject's live notes, in time order
        self.written = set()  # every value that any machine has stored
        self.erased = set()  # those that were then taken out by hand
        self.conflicts = []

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
        elif subject in hits and not hits[subject]["retired"]:
            if action == "retire":
                memory.note(subject, retire=True, note=value)
                self.written.add(value)
            else:
                memory.note(subject, hits[subject]["value"])
            self.said[subject].append(None if action == "retire" else hits[subject]["value"])

    def say(self, subject, value):
        self.said[subject].append(value)
        self.written.add(value)

    def by_hand(self, side, action, value):
        if not (names := sorted({name for name, _ in side.records()})):
            return
        name = self.random.choice(names)
        record = self.random.choice(re.findall(r"(?m)^- .*\n(?: .*\n)*", side.text(name)))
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


@pytest.mark.parametrize("hand_edits", [False, True])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", "2"))))
@pytest.mark.slow
def test_three_clones_end_the_same_and_lose_nothing(machine, remote, seed, hand_edits):
    actions = ACTIONS + BY_HAND if hand_edits else ACTIONS
    world = World(seed)
    sides = [machine(name, shard_threshold=4) for name in "abc"]
    for step in range(70):
        world.act(world.random.choice(sides), world.random.choice(actions), step)
    for side in sides + sides[:2]:
        side.sync()

    records = sides[0].records()
    for side in sides:
        assert side.records() == records
        assert side.records("candidates.yaml") == sides[0].records("candidates.yaml")
        assert not side.memory.overview()["warnings"]
    subjects = [record["fact"] for _, record in records]
    assert len(subjects) == len(set(subjects))
    assert world.written - world.erased <= set(re.findall(r"v\d+v", repr(records)))
    if not hand_edits:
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
