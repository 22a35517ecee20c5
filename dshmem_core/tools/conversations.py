"""`Memory.add`: keeping a conversation that a program hands over, where the host `files` reads it."""

import json
import re
from collections.abc import Sequence

from dshmem_core.base.errors import InputError
from dshmem_core.base.files import is_reserved_name
from dshmem_core.runtime.private_tag import has_tag
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_text import cleaned_text
from dshmem_core.store.erasing.matching import erased_from
from dshmem_core.store.transaction import Transaction
from dshmem_core.tools import keeping_out
from dshmem_core.tools.chat_messages import ChatMessage, read_messages
from dshmem_core.tools.chat_repeats import not_yet_stored
from hookspecs.settings import CONVERSATIONS_FOLDER, SESSIONS_DIR_HOST
from hookspecs.tools import Result

_SESSION_ID = re.compile(r"\w[\w.@+-]{0,79}")  # it becomes a file's name


def add_conversation(context: CallContext, messages: Sequence[object]) -> Result:
    """Append those of `messages` that the session does not have yet."""
    _refuse_unusable(context)
    checked = read_messages(messages)
    if any(message.role == "user" and has_tag(message.content) for message in checked):
        keeping_out.make_private(context)
    notice = keeping_out.notice(context)
    if notice:
        return Result(f"Nothing was stored. {notice}", {"session": context.session, "added": 0})

    masked = [message._replace(content=cleaned_text(message.content)) for message in checked]
    kept = [message for message in masked if message.content]
    added = context.runtime.store.write(lambda transaction: _append(context, transaction, kept)) if kept else 0
    return Result(
        f"Messages added to session {context.session}: {added}.", {"session": context.session, "added": added}
    )


def _refuse_unusable(context: CallContext) -> None:
    settings = context.runtime.settings
    if not _SESSION_ID.fullmatch(context.session) or is_reserved_name(context.session):
        raise InputError("A session's id must be a plain file name: up to 80 letters, digits and the signs _ . @ + -")
    if all(host.use != SESSIONS_DIR_HOST for host in settings.hosts):
        raise InputError(f'Nothing would read these messages: add "{SESSIONS_DIR_HOST}" to the setting `hosts`.')
    if context.project.name and not context.folder:
        raise InputError("A conversation gets its project from a folder: give `cwd` in place of `project`.")
    if settings.sessions_dir and (settings.sessions_dir / f"{context.session}.jsonl").exists():
        raise InputError(f"`sessions_dir` already has a session named {context.session}; use another id.")


def _append(context: CallContext, transaction: Transaction, messages: list[ChatMessage]) -> int:
    path = f"{CONVERSATIONS_FOLDER}/{context.session}.jsonl"
    stored = transaction.read(path) or b""
    new = not_yet_stored(messages, stored, erased_from(transaction.disk))
    if not new:
        return 0
    now = context.runtime.clock.now()
    lines = stored.splitlines()
    for message in new:
        record: dict[str, object] = {"role": message.role, "content": message.content, "time": message.time or now}
        if context.folder:
            record["cwd"] = context.folder
        if message.calls_tool:
            record["tool_calls"] = True
        lines.append(json.dumps(record, ensure_ascii=False).encode())
    transaction.put(path, b"\n".join(lines) + b"\n")
    if not stored:
        transaction.put(f"{CONVERSATIONS_FOLDER}/.gitignore", b"*\n")
    return len(new)
