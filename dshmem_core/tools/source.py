"""The way back to the details: opening a ref, and searching past sessions."""

import re
from contextlib import suppress
from typing import Any

from dshmem_core.base import replies
from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold, one_line, split_terms
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.codec import evidence_of
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.tools.recall import search
from hookspecs.facts import Fact
from hookspecs.hosts import Message
from hookspecs.recall import Query, RecallStrategy
from hookspecs.tools import Result


def _data(key: str, message: Message) -> dict[str, Any]:
    data = {"ref": f"{key}#{message.seq}", "role": message.role, "time": message.time, "text": message.text}
    return data | ({"name": message.name} if message.name else {})


def _lines(messages: list[dict[str, Any]], query: str = "") -> list[str]:
    """A line for each message. The first gets most room, and a long one is shown from near what was asked for."""
    lines, terms = list[str](), sorted(split_terms(fold(query)), key=len, reverse=True)
    for message in messages:
        text, room = message["text"], max(600, replies.REPLY_BYTES // (len(messages) + 1) * (1 if lines else 2) - 200)
        if len(text) * 3 > room:
            start = next((at for term in terms if (at := text.lower().find(term)) >= 0), 0) - room // 8
            text = f"…{text[start:]}" if start > room // 8 else text
        who = one_line(f"{message['ref']} {message['time'][:16]}Z {message.get('name') or message['role']}")
        lines.append(f"- [{who}] {one_line(text, room)}")
    return replies.within_budget(lines)


def _stored_quotes(catalog: FactIndex, ref: str) -> list[dict[str, Any]]:
    quotes = {}
    for row in catalog.rows(catalog.index.labelled(f"ref:{ref}")):
        for entry in evidence_of(row.record):
            if entry.ref == ref and entry.quote:
                role = "user" if isinstance(row.record, Fact) else "unknown"
                quotes[entry.quote] = {"ref": ref, "role": role, "time": entry.at, "text": entry.quote}
    return list(quotes.values())


def _open(caller: CallContext, ref: str, limit: int) -> Result:
    key, _, seq = ref.rpartition("#")
    if ":" not in key or not seq.isdecimal() or len(seq) > 18:
        raise InputError(f'"{ref[:80]}" is not a ref; one looks like dsh:SESSION#12.')
    sessions, warnings = caller.runtime.sessions, list[str]()
    session = next((sessions.read(source) for source in sessions.logs(warnings) if source.key == key), None)
    messages = session.messages if session else ()
    warnings += filter(None, [session and session.warning])
    quotes = caller.runtime.store.read(lambda catalog: _stored_quotes(catalog, ref))
    middle = next((i for i, message in enumerate(messages) if message.seq == int(seq)), None)
    if middle is not None and quotes:  # a log that was rewritten may have moved the message
        holding = [i for i, message in enumerate(messages) if fold(quotes[0]["text"]) in fold(message.text)]
        middle = min(holding, key=lambda i: abs(i - (middle or 0)), default=None)
    if middle is None:
        head = "No log has that message; it may have expired. " + ("The stored quote:" if quotes else "Try a `query`.")
        return replies.reply([head, *_lines(quotes)], {"messages": quotes, "expired": True}, warnings)
    nearest = sorted(range(len(messages)), key=lambda i: (abs(i - middle), -i))[:limit]
    found = [_data(key, messages[i]) for i in nearest]
    lines = [line for _, line in sorted(zip(nearest, _lines(found), strict=False))]
    return replies.reply([f"The messages around {one_line(ref)}:", *lines], {"messages": found}, warnings)


def source(caller: CallContext, ref: str = "", query: str = "", limit: int = 10, all_projects: bool = False) -> Result:
    if bool(ref.strip()) == bool(query.strip()):
        raise InputError("Give either ref or query.")
    hosts = "|".join(re.escape(host.use) for host in caller.runtime.settings.hosts)
    if ref.strip() or re.fullmatch(rf"(?:{hosts}):\S+#\d+", query.strip()):
        return _open(caller, (ref.strip() or query.strip()).strip("[]()"), limit)
    runtime, project, warnings = caller.runtime, Project() if all_projects else caller.project, list[str]()
    with suppress(StoreError):
        runtime.store.disk.create()  # the index of sessions is kept only while its memory directory exists

    def find(strategy: RecallStrategy) -> Any:
        return runtime.sessions.search(
            lambda corpus: search(strategy, Query(query, limit), corpus), project, caller.session, warnings
        )

    found = runtime.with_fallback(RECALL, find, warnings)
    messages = [_data(*record) for record in found.records]
    lines = _lines(messages, query)
    if lines:
        weak = "" if any(hit.strong for hit in found.hits) else ", all weakly"
        head = f"{replies.plural(found.total, 'past message')} at or near a match{weak}; the best {len(lines)}:"
    else:
        head = "No past message matches. Try fewer and rarer words" + ", or `all_projects`" * bool(project.name) + "."
    return replies.reply([head, *lines], {"total": found.total, "messages": messages}, warnings)
