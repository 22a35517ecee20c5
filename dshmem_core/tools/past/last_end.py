"""Opening the end of the last session, from which a new one goes on."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial

from dshmem_core.base.replies import reply
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_endings import MAX_LOGS_OPENED
from dshmem_core.runtime.session_excerpts import around
from dshmem_core.runtime.session_logs import SessionLog
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.tools.past.asking import asking_session
from dshmem_core.tools.past.cited import Cited, lines_of, quoted, short_request
from dshmem_core.tools.past.filters import Filters
from dshmem_core.tools.past.hiding import showable
from hookspecs.hosts import Message
from hookspecs.tools import Result


def open_last_end(context: CallContext, limit: int, audience: Audience, filters: Filters) -> Result:
    """The reply that shows the last messages of the audience's latest session, other than the caller's."""
    runtime = context.runtime
    warnings: list[str] = []
    all_logs = runtime.sessions.logs(warnings)
    logs = {log.key: log for log in all_logs if filters.host in ("", log.host) and log.log.id != context.session}

    @cache
    def messages_of(key: str) -> list[Message]:
        if runtime.sessions.is_seen_by(logs[key], audience) is False:
            return []
        session = runtime.sessions.read(logs[key], shorten=partial(around, seq=math.inf))
        if session.warning and audience.sees_any(session.projects.values()):
            warnings.append(session.warning)
        seen = [message for message in session.messages if audience.sees(session.projects[message.cwd])]
        return runtime.store.read(lambda view: showable(context, view, key, seen))

    asking = asking_session(context, list(logs.values()), lambda key: next(reversed(messages_of(key)), None))
    others = [log for log in logs.values() if log.key != asking]
    likely = runtime.session_endings.likely(others, context.session, audience, max_peeks=len(others))
    key = _ended_last(likely, messages_of) or asking
    messages = messages_of(key) if key else []
    day = runtime.clock.day(messages[-1].time) if messages else ""
    if not messages or day < filters.since:
        return reply(
            ["No earlier session is known here. Try a `query`, or `all_projects`."], {"messages": []}, warnings
        )
    opening = next((message for message in messages if message.role == "user"), messages[0])
    request = short_request(opening)
    latest_first = [Cited.of(key, message) for message in reversed(messages[-limit:])]
    heading = one_line(f"The end of the last session, on {day}. It began with {quoted(request)}:")
    session = {"session": key, "date": runtime.clock.day(opening.time), "request": request}
    data = {"messages": [one.data() for one in latest_first], "sessions": [session]}
    lines = [heading, *reversed(lines_of(latest_first))]
    if asking and asking != key:
        ref = one_line(f"{asking}#{messages_of(asking)[-1].seq}")
        lines.append(f"A later session seems to be still at work, and was taken for this one: {ref}")
    return reply(lines, data, warnings)


def _ended_last(logs: Iterable[SessionLog], messages_of: Callable[[str], list[Message]]) -> str:
    """The key of the session with the latest message; "" if none has any. The logs come last written first."""
    key = ""
    ended = ""
    rivals_left = MAX_LOGS_OPENED  # a log that was copied here looks newer than it is
    for log in logs:
        if key:
            if not rivals_left or log.modified <= ended:
                break
            rivals_left -= 1
        messages = messages_of(log.key)
        if messages and messages[-1].time > ended:
            key = log.key
            ended = messages[-1].time
    return key
