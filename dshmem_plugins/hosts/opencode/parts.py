"""A session of either major version of OpenCode as one series of parts, each in the form that version 1 gives it."""

from collections.abc import Iterator
from typing import NamedTuple

from dshmem_core.plugin import Log
from dshmem_plugins.hosts.kit import Record, inner, text_of
from dshmem_plugins.hosts.kit.transcript import json_object, objects
from dshmem_plugins.hosts.opencode.database import version_1_rows, version_2_rows


class Part(NamedTuple):
    """One piece of a message of the user or the assistant, such as a text or a tool call."""

    message_id: str
    """That of its message."""
    message_created_ms: int
    """When its message began. A fork's copy keeps the time of the original."""
    is_users: bool
    """Whether its message is the user's. That may still be OpenCode's own text."""
    created_ms: int
    """When the part began."""
    data: Record
    """Its fields."""


def read_parts(log: Log, version: int) -> Iterator[Part]:
    """Yield a session's parts, oldest first."""
    return _version_1_parts(log) if version == 1 else _version_2_parts(log)


def _version_1_parts(log: Log) -> Iterator[Part]:
    for message_id, message_created_ms, fields, created_ms, data in version_1_rows(log):
        message = json_object(fields)
        if message.get("summary") is not True:  # that of a compaction
            yield Part(message_id, message_created_ms, message.get("role") == "user", created_ms, json_object(data))


def _version_2_parts(log: Log) -> Iterator[Part]:
    """What OpenCode itself tells the model, summaries included, is in messages of other kinds."""
    for message_id, kind, created_ms, fields in version_2_rows(log):
        message = json_object(fields)
        if kind == "user":
            is_goal = inner(message, "metadata").get("source") == "goal"  # OpenCode's own text for the command /goal
            data = {"type": "text", "text": message.get("text"), "synthetic": is_goal}
            yield Part(message_id, created_ms, True, created_ms, data)
        elif kind == "assistant":
            for block in objects(message.get("content")):
                data = _as_version_1_call(block) if block.get("type") == "tool" else block
                yield Part(message_id, created_ms, False, created_ms, data)


def _as_version_1_call(call: Record) -> Record:
    state = inner(call, "state")
    outcome = {"output": text_of(state.get("content")), "error": inner(state, "error").get("message")}
    return {"type": "tool", "tool": call.get("name"), "state": state | outcome}
