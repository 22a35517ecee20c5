"""Small helpers that many tests use."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

DSHMEM = str(Path(sys.executable).with_name("dshmem.exe" if sys.platform == "win32" else "dshmem"))
REPOSITORY = Path(__file__).parents[2]


def is_wine():
    return sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def cli(*arguments, input=None, cwd=None, env=None, ok=True):
    """Run the real command. With `ok` it must succeed; otherwise it must fail, with no traceback."""
    done = subprocess.run(
        [DSHMEM, *map(str, arguments)],
        input=input or "",
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def cli_json(*arguments, **keywords):
    return json.loads(cli(*arguments, "--json", **keywords).stdout)


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    command = ["git", *identity, "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def repository(folder, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def remove_tree(folder):
    """Git makes its objects read-only, and Windows removes no such file."""
    if sys.platform == "win32":
        for path in folder.rglob("*"):
            path.chmod(0o700)
    shutil.rmtree(folder)


def contents(folder):
    """Every file's bytes, locks aside."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".lock"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def values(memory, query=None, **arguments):
    """The hits of a recall as {subject: value}, best first."""
    return {hit["fact"]: hit["value"] for hit in memory.recall(query, **{"limit": 100} | arguments).data["hits"]}


def history(memory, subject):
    (hit,) = (hit for hit in memory.recall(subject, limit=100).data["hits"] if hit["fact"] == subject)
    return [version["value"] for version in hit["history"]]


def without_last_session(snapshot):
    """A snapshot less the line that quotes the last session's request, and gives its ref."""
    return "\n".join(line for line in snapshot.splitlines() if not line.startswith("The last session ended"))


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result
