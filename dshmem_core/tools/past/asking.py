"""Guessing which session a call comes from, for an agent that does not name it to its MCP server."""

import time
from collections.abc import Callable, Sequence

from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_logs import SessionLog
from dshmem_core.runtime.session_projects import is_an_agent
from hookspecs.hosts import Message

_AT_WORK_SECONDS = 600  # a session whose log has been still for longer is not calling


def asking_session(context: CallContext, logs: Sequence[SessionLog], last_said: Callable[[str], Message | None]) -> str:
    """The key of the newest session that is at work, if the caller has named none; else "".

    It is the one that the hook heard from last, or one whose last request has no answer yet. `last_said` gives the
    last message of a key's session, if the caller may see it.
    """
    if context.session:
        return ""
    runtime = context.runtime
    host = runtime.host_options.host
    prompted = runtime.seen_sessions.last_prompted(host, context.project.name) if host else ""
    for log in logs:
        if time.time() - log.signature.modified_ns / 1e9 > _AT_WORK_SECONDS:  # the system's time, as files have it
            break
        if is_an_agent(log.host) and host in ("", log.host):
            last = last_said(log.key)
            if last and (log.log.id == prompted or last.role == "user" or last.is_narration):
                return log.key
    return ""
