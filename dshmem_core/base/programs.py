"""Starting git, which takes more care on Windows than elsewhere."""

import errno
import os
import sys

NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
"""The `creationflags` of a program for which Windows must not open a console window."""


def git_program() -> str:
    """What to start for git. Windows would first look in the working directory, which may be a stranger's checkout."""
    if sys.platform != "win32":
        return "git"
    for folder in os.get_exec_path():
        path = os.path.join(folder.strip('"'), "git.exe")
        if os.path.isabs(path) and os.path.isfile(path):
            return path
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), "git.exe")
