"""Starting a dshmem command in the background."""

import subprocess
import sys

from dshmem_core.runtime.settings import launcher
from hookspecs.settings import Settings


def start_behind(settings: Settings, *arguments: str) -> None:
    """Start `dshmem ARGUMENTS` for this memory. The agent must neither wait for it nor end it."""
    creation_flags = 0
    if sys.platform == "win32":
        # Not DETACHED_PROCESS: a virtual environment's python.exe would then open a window for the real one.
        creation_flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [*launcher(), *arguments, "--memory-dir", str(settings.memory_dir)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=creation_flags,
    )
