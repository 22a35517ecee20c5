"""Note a fact, change it, and see what a new process remembers. Needs no key, and leaves nothing behind."""

import os
import subprocess
import sys
import tempfile

from dshmem_core import Memory


def run_dshmem(*arguments: str, folder: str) -> None:
    """Show a dshmem command, and run it in a new process."""
    print(f"\n$ dshmem {subprocess.list2cmdline(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "dshmem_core", *arguments], cwd=folder, check=True)


with tempfile.TemporaryDirectory() as folder:
    # These settings keep this program, and the commands that it runs, away from your own memory and sessions.
    os.environ["DSHMEM_MEMORY_DIR"] = f"{folder}/memory"
    os.environ["DSHMEM_CACHE_DIR"] = f"{folder}/cache"
    os.environ["DSHMEM_HOSTS"] = "files"

    with Memory() as memory:
        created = memory.note("release branch", "release", tags=["git"], date="2026-03-02")
        print(created.text)
        changed = memory.note("release branch", "stable", note="renamed at the team's request")
        print(changed.text)

    run_dshmem("brief", folder=folder)
    run_dshmem("recall", "which branch do we release from?", folder=folder)
