"""Note a fact, change it, and see what a new process remembers. Needs no key, and leaves nothing behind."""

import os
import subprocess
import sys
import tempfile

from dshmem_core import Memory

with tempfile.TemporaryDirectory() as folder:
    os.environ.update(DSHMEM_MEMORY_DIR=f"{folder}/memory", DSHMEM_CACHE_DIR=f"{folder}/cache", DSHMEM_HOSTS="files")

    with Memory() as memory:
        print(memory.note("release branch", "release", tags=["git"], date="2026-03-02").text)
        print(memory.note("release branch", "stable", note="renamed at the team's request").text)

    for command in (["brief"], ["recall", "which branch do we release from?"]):
        print(f"\n$ dshmem {subprocess.list2cmdline(command)}", flush=True)
        subprocess.run([sys.executable, "-m", "dshmem_core", *command], cwd=folder, check=True)
