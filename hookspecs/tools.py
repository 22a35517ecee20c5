"""What a tool answers."""

from typing import Any, NamedTuple


class Result(NamedTuple):
    """A tool's answer: `text` for the model, `data` as plain JSON values. `ok` is false if a part of it failed."""

    text: str
    data: dict[str, Any]
    ok: bool = True
