"""Child processes that die, run out of room or lack rights; and a view of the files that bypasses the store."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
from collections import ChainMap, Counter
from multiprocessing.reduction import ForkingPickler

import pytest
from ruamel.yaml import YAML

forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
processes = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
CUT = 77
KILLED = -signal.SIGTERM if sys.platform == "win32" else -signal.SIGKILL


class _Job:
    """A function that can be handed to a spawned process even if it is a closure."""

    def __init__(self, function):
        self.run = function

    def __getstate__(self):
        import cloudpickle  # .ci/windows installs it

        class Pickler(cloudpickle.Pickler):  # which also knows how pipes and shared values are handed over
            dispatch_table = ChainMap(ForkingPickler._extra_reducers, cloudpickle.Pickler.dispatch_table)  # noqa: RUF012

        data = io.BytesIO()
        Pickler(data).dump(self.run)
        return data.getvalue()

    def __setstate__(self, state):
        self.run = pickle.loads(state)

    def __call__(self):
        self.run()


class Child:
    """Runs `job` in a forked process; on Windows, in a new one."""

    def __init__(self, job, *arguments):
        self._answer, answer = processes.Pipe(duplex=False)
        self.process = processes.Process(target=_Job(lambda: answer.send(job(*arguments))), daemon=True)
        self.process.start()
        answer.close()

    def result(self):
        """What the job returned; CUT if it was cut off on purpose."""
        with self._answer:
            try:
                assert self._answer.poll(300)
                return self._answer.recv()
            except (EOFError, BrokenPipeError):
                self.process.join()
                assert self.process.exitcode in (CUT, KILLED), "the child failed; see its stderr"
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
