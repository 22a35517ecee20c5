"""A machine that still runs 0.1.0 and one that runs today's code share a remote. 0.1.0 is built from git's history."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY, history, values

pytestmark = pytest.mark.slow
RELEASE = "cd49c5f"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with 0.1.0 installed in it."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", "-o", folder / "source.zip", RELEASE], cwd=REPOSITORY)
    if archive.returncode:
        pytest.skip("this checkout does not have the release in its history")
    shutil.unpack_archive(folder / "source.zip", folder / "source")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", folder / "installed"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, folder / "source"], check=True)
    return folder / "installed"


@pytest.fixture
def old(release, home):
    """Runs 0.1.0's command on a memory of its own, and returns the data of its reply."""
    places = {"DSHMEM_MEMORY_DIR": home / "old", "DSHMEM_CACHE_DIR": home / "old-cache", "PYTHONPATH": release}
    environment = os.environ | {name: str(path) for name, path in places.items()}

    def run(*arguments):
        command = [sys.executable, "-m", "dshmem_core", *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=environment))

    assert "kind" not in json.dumps([run("note", "editor", "vim"), run("recall")])  # so it is not today's code
    return run


def test_both_machines_keep_every_value_and_the_new_keys(old, memory, home):
    remote = str(home / "remote.git")
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    memory.note("提交", "不要直接推主分支", kind="rule", cues=["push"])
    memory.note("allergy", "peanuts")
    memory.note("allergy", "shellfish", add=True)
    memory.note("freeze", "no releases", until="2099-01-01")
    memory.edit(id=memory.note("ci", "Jenkins").data["id"], fact="build server")
    forgotten = memory.note("locker", "Kestrel Street 41").data["id"]
    memory.forget(id=forgotten)
    before = {hit["fact"]: hit for hit in memory.recall().data["hits"]}
    memory.sync(remote)
    old("sync", remote)

    old("note", "提交", "先开 PR 再合并")
    old("note", "editor", "helix")
    memory.note("shell", "fish")
    old("sync")
    memory.sync()
    old("sync")

    after = {hit["fact"]: hit for hit in memory.recall().data["hits"]}
    assert [after[subject] for subject in ("allergy", "freeze", "build server")] == [
        before[subject] for subject in ("allergy", "freeze", "build server")
    ]
    assert (after["提交"]["kind"], after["提交"]["cues"]) == ("rule", ["push"])
    assert history(memory, "提交") == ["不要直接推主分支", "先开 PR 再合并"]
    assert history(memory, "editor") == ["vim", "helix"]
    assert "locker" not in after

    on_the_old = {hit["fact"]: [version["value"] for version in hit["history"]] for hit in old("recall")["hits"]}
    assert on_the_old.items() >= {subject: history(memory, subject) for subject in after}.items()
    memory.restore(forgotten)
    assert values(memory)["locker"] == "Kestrel Street 41"
