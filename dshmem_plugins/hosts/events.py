"""What the hook shares with the installers and the readers of logs: the names of events, and the folder of one."""

import os
from functools import lru_cache
from pathlib import Path

# The events that `dshmem hook` knows by name. It is told what any other means with its option --on.
START_EVENT = "SessionStart"
PROMPT_EVENT = "UserPromptSubmit"
FAILURE_EVENT = "PostToolUseFailure"
OCCASIONS = {START_EVENT: "start", PROMPT_EVENT: "prompt", FAILURE_EVENT: "failure"}


def work_folder(start: str, now: str) -> str:
    """Return the folder that decides the project, for an agent that began in `start` and has moved to `now`.

    An agent's `cwd` may follow its shell's `cd`. A subfolder or a nested repository would then pass for another
    project. Only from the home folder, which is no project, does a `cd` into a repository count.
    """
    if not start or now == start or not _is_below(now, start):
        return now
    if not _is_home(start, os.path.expanduser("~")):
        return start
    here = Path(now)
    below_home = [folder for folder in (here, *here.parents) if Path(start) in folder.parents]
    is_in_repository = any(os.path.exists(folder / ".git") for folder in below_home)
    return now if is_in_repository else start


@lru_cache  # since every record of a log asks
def _is_below(folder: str, top: str) -> bool:
    return Path(folder).is_relative_to(top)


@lru_cache
def _is_home(folder: str, home: str) -> bool:
    return Path(folder) == Path(home)
