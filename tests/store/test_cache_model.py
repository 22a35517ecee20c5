"""Whatever happens to the cache, answers are those of a plain dict, and no stored version goes."""

import os
import shutil
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support import cli, values, write
from support.children import facts_text, on_disk
from support.scale import times

from dshmem_core import Memory
from dshmem_core.base.errors import DamagedError
from dshmem_core.store.disk import Disk
from dshmem_core.testing import ScriptedModel, write_session
from dshmem_core.yamltext.list_file import YamlListFile

pytestmark = pytest.mark.slow

SUBJECTS = st.sampled_from(["branch", "发布分支", "editor", "port", "家里的猫", "shell"])
WORDS = st.sampled_from(["stable", "table", "灰度", "度假", "7001"])
TAGS = st.sampled_from(["git", "ops", "工具"])
QUERIES = ("table", "度", "分支", "it", "700")
HARM = {
    "delete": lambda path, random: path.unlink(),
    "empty": lambda path, random: os.truncate(path, 0),
    "cut short": lambda path, random: os.truncate(path, random.randint(0, path.stat().st_size)),
    "garbage": lambda path, random: overwrite(path, 0, random.randbytes(path.stat().st_size)),
    "a page": lambda path, random: overwrite(path, random.randint(0, path.stat().st_size) // 4096 * 4096, bytes(4096)),
}


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


class Machine(RuleBasedStateMachine):
    """`model` has each subject's values, oldest first. Two handles share the cache, as two processes do."""

    def __init__(self, home):
        super().__init__()
        self.place = Path(mkdtemp(dir=home))
        self.root, self.scripted = self.place / "memory", ScriptedModel()
        self.model, self.tags, self.serial = {}, {}, 0
        self.memories = [self.open(), self.open()]

    def open(self):
        places = {"cache_dir": self.place / "cache", "sessions_dir": self.place / "sessions"}
        given = {"hosts": ["files"], "shard_threshold": 3, "recall": {"use": "substring", "match": "exact"}}
        return Memory(self.root, model=self.scripted, **places, **given)

    def teardown(self):
        for memory in self.memories:
            memory.close()

    def unique(self, word):
        self.serial += 1
        return f"{word} v{self.serial}v"

    def files(self):
        return sorted([*self.root.glob("facts.yaml"), *self.root.glob("facts/[!_.]*.yaml")])

    @rule(subject=SUBJECTS, word=WORDS, tag=TAGS, who=st.integers(0, 1))
    def note(self, subject, word, tag, who):
        self.memories[who].note(subject, value := self.unique(word), tags=[tag])
        self.model.setdefault(subject, []).append(value)
        self.tags.setdefault(subject, set()).add(tag)

    @rule(word=WORDS, count=st.sampled_from([1, 1, 30]))
    def type_facts(self, word, count):
        """Enough of them make the index write its postings."""
        path = [*self.files(), self.root / "facts.yaml"][0]
        for _ in range(count if len(self.model) < 45 else 0):
            subject, value = self.unique("typed"), self.unique(word)
            write(
                path, (path.read_bytes() if path.exists() else b"") + f"- fact: {subject}\n  value: {value}\n".encode()
            )
            self.model[subject] = [value]

    @precondition(lambda self: self.model)
    @rule(random=st.randoms(use_true_random=True), word=WORDS)
    def correct_a_value(self, random, word):
        versions = self.model[random.choice(sorted(self.model))]
        old, versions[-1] = versions[-1], self.unique(word)
        for path in self.files():
            write(path, path.read_bytes().replace(old.encode(), versions[-1].encode()))

    @precondition(lambda self: self.model)
    @rule(random=st.randoms(use_true_random=True), erase=st.booleans())
    def move_or_erase_a_record(self, random, erase):
        source, target = (random.choice(self.files()) for _ in range(2))
        sheet = YamlListFile(source.read_bytes())
        for piece in list(sheet)[:1]:
            write(source, sheet.data.replace(piece, b""))
            if erase:
                del self.model[subject := sheet.read(piece)["fact"]]
                self.tags.pop(subject, None)
            else:
                write(target, target.read_bytes() + piece)

    @rule(word=WORDS, reshard=st.booleans(), who=st.integers(0, 1))
    def organize(self, word, reshard, who):
        subject, value = self.unique("said"), self.unique(word)
        self.scripted.replies = [{"facts": [{"fact": subject, "value": value, "quote": f"{subject} is {value}"}]}, {}]
        write_session(self.memories[who], "s", f"{subject} is {value}")
        assert self.memories[who].organize(reshard=reshard).ok
        self.model[subject] = [value]

    @rule(harm=st.sampled_from(sorted(HARM)), random=st.randoms(use_true_random=True), closed=st.booleans())
    def harm_the_cache(self, harm, random, closed):
        closed = closed or os.name == "nt"  # Windows keeps others from a file that is open
        if closed:
            self.teardown()
        for path in sorted(self.place.glob("cache/*/facts*")):
            if closed or random.random() < 0.6:
                HARM[harm](path, random)
        if closed:
            self.memories = [self.open(), self.open()]

    @rule()
    def remove_the_cache(self):
        shutil.rmtree(self.place / "cache", ignore_errors=True)

    @invariant()
    def answers_are_the_models(self):
        assert on_disk(self.root) == Counter((subject, value) for subject, all in self.model.items() for value in all)
        memory = self.memories[self.serial % 2]
        listed = memory.recall(limit=100).data
        assert {hit["fact"]: [entry["value"] for entry in hit["history"]] for hit in listed["hits"]} == self.model
        assert listed["total"] == len(self.model) and not listed["warnings"]
        for query in QUERIES:
            texts = {
                subject: "\n".join([subject, *all, *self.tags.get(subject, ())]) for subject, all in self.model.items()
            }
            found = values(memory, query).keys()
            # An organized fact also keeps its quote, which a correction of the value leaves as it was.
            assert {s for s in texts if query in texts[s]} <= found
            assert all(query in texts[subject] or subject.startswith("said") for subject in found)
        assert values(memory, tags=["git"]).keys() == {subject for subject, tags in self.tags.items() if "git" in tags}


@pytest.mark.slow
def test_the_cache_never_changes_an_answer(home):
    limits = {"max_examples": times(15, 300), "stateful_step_count": 25, "deadline": None}
    fixed = {"derandomize": True, "database": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(lambda: Machine(home), settings=settings(**limits, **fixed))


def test_a_cache_file_with_changed_bytes_gives_the_same_answers(root, open_memory):
    def answers():
        with open_memory() as memory:
            found = [memory.recall(query, limit=100).data for query in ("", "值 1", "fact", "工具")]
            return found, values(memory, tags=["git"]), memory.note("fact 7", "值 7", date="2020-01-01").text

    write(root / "facts.yaml", facts_text(90))
    expected, random = answers(), Random(1)
    (path,) = open_memory().settings.cache_dir.glob("*/facts*.sqlite")
    for _ in range(times(15, 300)):
        data = path.read_bytes()
        used = [i for i in range(0, len(data), 7) if data[i]]
        overwrite(path, random.choice(used), random.randbytes(random.choice([1, 8, 200])))
        assert answers() == expected


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps others from a file that is open")
def test_a_cache_emptied_under_an_idle_server_holds_nobody_up(root, open_memory):
    write(root / "facts.yaml", facts_text(3))
    with open_memory() as first:
        first.recall()
    (server := open_memory()).recall()
    for path in server.settings.cache_dir.glob("*/facts*.sqlite"):
        os.truncate(path, 0)
    cli("note", "a", "b")
    assert server.recall().data["total"] == 4


def test_a_cache_that_was_left_alone_is_not_built_again(root, open_memory):
    write(root / "facts.yaml", facts_text(3))
    cli("note", "a", "b")
    heard = []
    assert open_memory(progress=lambda *step: heard.append(step)).recall().data["total"] == 4 and not heard


def test_a_read_that_failed_once_is_not_remembered(root, memory, monkeypatch):
    def failing(disk, name):
        raise DamagedError("cannot be read: Too many open files")

    write(root / "facts.yaml", facts_text(1))
    monkeypatch.setattr("dshmem_core.store.indexer.is_settled", lambda found: True)
    with monkeypatch.context() as patch:
        patch.setattr(Disk, "read", failing)
        assert "Too many open files" in memory.recall().text
    assert values(memory) == {"fact 0": "值 0"}


def test_a_cache_lives_outside_its_memory_and_goes_with_it(home, open_memory):
    for name in ("kept", "gone"):
        with open_memory(home / name) as memory:
            memory.note("a", "b")
    assert {path.name for path in (home / "gone").iterdir()} <= {".lock", "facts.yaml"}
    shutil.rmtree(home / "gone")
    open_memory(home / "kept")
    assert [Path(path.read_text("utf-8")).name for path in home.glob("cache/*/memory-dir")] == ["kept"]
