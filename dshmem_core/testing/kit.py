"""A throw-away memory and a scripted model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dshmem_core.base.errors import ModelError
from dshmem_core.memory import Memory
from hookspecs.organizing import Prompt


class ScriptedModel:
    """A `model=` that gives these replies in turn: text as it is, an exception raised, anything else as JSON."""

    def __init__(self, *replies: Any) -> None:
        self.replies = list(replies)
        self.prompts: list[Prompt] = []

    def __call__(self, system: str, user: str) -> str:
        self.prompts.append(Prompt(system, user))
        if not self.replies:
            raise ModelError("The scripted model has no reply left.")
        reply = self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)


@contextmanager
def temporary_memory(**keywords: Any) -> Iterator[Memory]:
    """An empty memory with its own cache and `sessions_dir`, gone afterwards. It reads no real host's sessions."""
    with TemporaryDirectory() as folder:
        root = Path(folder)
        places = {"memory_dir": root / "memory", "cache_dir": root / "cache", "sessions_dir": root / "sessions"}
        given: dict[str, Any] = {**places, "hosts": ["files"], "use_environment": False, **keywords}
        with Memory(**given) as memory:
            yield memory


def write_session(memory: Memory, id: str, *messages: str | dict[str, Any], **fields: Any) -> Path:
    """Add messages to a session of the `files` host. A string is the user's; `fields` such as `time` go in each."""
    folder = memory.settings.sessions_dir
    assert folder, "this memory has no sessions_dir"
    folder.mkdir(parents=True, exist_ok=True)
    lines = [{"role": "user", **fields, **({"content": one} if isinstance(one, str) else one)} for one in messages]
    with (path := folder / f"{id}.jsonl").open("a", encoding="utf-8") as log:
        log.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return path
