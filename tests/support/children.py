"""Child processes that die, run out of room or lack rights; and a view of the files that bypasses the store."""

import multiprocessing
import os
import sys
from collections import Counter

import pytest
from ruamel.yaml import YAML

forks = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
CUT = 77


class Child:
    """Runs `job` in a forked process."""

    def __init__(self, job, *arguments):
        context = multiprocessing.get_context("fork")
        self._answer, answer = context.Pipe(duplex=False)
        self.process = context.Process(target=lambda: answer.send(job(*arguments)), daemon=True)
        self.process.start()
        answer.close()

    def result(self):
        """What the job returned; CUT if it was cut off on purpose."""
        with self._answer:
            assert self._answer.poll(300)
            try:
                return self._answer.recv()
            except EOFError:
                self.process.join()
                assert self.process.exitcode in (CUT, -9), "the child failed; see its stderr"
                return CUT
            finally:
                self.process.join()

    def kill(self):
        self.process.kill()
        return self.result()


def at_file_operation(root, number, event):
    """In a child: call `event` just before the `number`th operation that changes something under `root`."""
    done = []

    def count():
        done.append(1)
        if len(done) == number:
            event()

    def hear(name, arguments):
        writes = name in ("os.rename", "os.remove", "os.mkdir", "os.chmod") or (name == "open" and arguments[1] == "w")
        if writes and str(arguments[0]).startswith(str(root)):
            count()

    sync = os.fsync
    os.fsync = lambda descriptor: (count(), sync(descriptor))
    sys.addaudithook(hear)
    return done


def die():
    os._exit(CUT)


def on_disk(root):
    """How often each (subject, value) stands in the fact files, by ruamel.yaml's own loader."""
    files = [*root.glob("facts.yaml"), *root.glob("facts/[!_.]*.yaml")]
    records = [record for path in files for record in YAML(typ="base").load(path.read_bytes()) or ()]
    return Counter((record["fact"], entry["value"]) for record in records for entry in record.get("history", [record]))


def recalled(memory):
    """The same count, by recall."""
    data = memory.recall(limit=100).data
    assert not data["warnings"] and data["total"] == len(data["hits"])
    return Counter((hit["fact"], entry["value"]) for hit in data["hits"] for entry in hit["history"])


def facts_text(count, tags=("git", "ops", "工具")):
    return "".join(f"- fact: fact {i}\n  value: 值 {i}\n  tags: {tags[i % len(tags)]}\n" for i in range(count))
