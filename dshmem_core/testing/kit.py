"""A throw-away memory, past sessions for it, and a scripted model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dshmem_core.base.errors import ModelError
from dshmem_core.memory import Memory
from hookspecs.organizing import Prompt
from hookspecs.settings import SESSIONS_DIR_HOST


class ScriptedModel:
    """A `model=` that gives these replies in turn: text as it is, an exception raised, anything else as JSON.

    `replies` holds those that are left, and `prompts` all that it has been asked.
    """

    def __init__(self, *replies: object) -> None:
        self.replies = list(replies)
        self.prompts: list[Prompt] = []

    def __call__(self, system: str, user: str) -> str:
        self.prompts.append(Prompt(system, user))
        if not self.replies:
            raise ModelError("The scripted model has no reply left.")
        reply = self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, str):
            return reply
        return json.dumps(reply, ensure_ascii=False)


@contextmanager
def temporary_memory(**keywords: Any) -> Iterator[Memory]:
    """An empty memory with its own cache and `sessions_dir`, gone afterwards. Takes `Memory`'s keywords.

    It reads no real host's sessions and no setting from the environment, so it never calls the user's own model.
    """
    with TemporaryDirectory() as folder:
        root = Path(folder)
        defaults: dict[str, Any] = {
            "memory_dir": root / "memory",
            "cache_dir": root / "cache",
            "sessions_dir": root / "sessions",
            "hosts": [SESSIONS_DIR_HOST],
            "use_environment": False,
        }
        with Memory(**defaults | keywords) as memory:
            yield memory


def write_session(memory: Memory, id: str, *messages: str | dict[str, Any], **fields: Any) -> Path:
    """Add messages to a session in `sessions_dir`, and return its file.

    A string is a message of the user's. `fields`, such as `time`, go in each message.
    """
    folder = memory.settings.sessions_dir
    assert folder, "this memory has no sessions_dir"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{id}.jsonl"
    with path.open("a", encoding="utf-8") as log:
        for message in messages:
            own_fields = {"content": message} if isinstance(message, str) else message
            line = {"role": "user", **fields, **own_fields}
            log.write(json.dumps(line, ensure_ascii=False) + "\n")
    return path
