"""Searching past sessions: what was said, the commands that were run, and the errors that they printed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from dshmem_core.base.errors import StoreError
from dshmem_core.base.replies import REPLY_BYTES, plural, reply
from dshmem_core.base.text import fold, one_line, size
from dshmem_core.runtime.quick_recall import quick_recall
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_index import Searched
from dshmem_core.runtime.session_logs import SessionLog
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.message_corpus import MessageCorpus
from dshmem_core.store.messages import PastMessage, known_requests
from dshmem_core.tools.past.asking import asking_session
from dshmem_core.tools.past.cited import Cited, lines_of, quoted, short_request
from dshmem_core.tools.past.filters import Filters
from dshmem_core.tools.past.hiding import hide_forgotten
from dshmem_core.tools.searching import Found, Match, search
from hookspecs.recall import Query, RecallStrategy
from hookspecs.tools import Result

_HITS_PER_COMMAND = 3  # where the dialogue matches too, one hit in so many may be a command
_MIN_COMMANDS_RANKED = 30  # since a command is often run many times, and counts once


class _Group(NamedTuple):
    """A session that has hits."""

    session: str
    date: str

    request: str
    """The start of the first thing that the person said in it."""

    def heading(self) -> str:
        asked = f", which began with {quoted(self.request)}" if self.request else ""
        return f"Session of {self.date}{asked}:"


class _Hits(NamedTuple):
    found: Found[PastMessage]

    groups: dict[str, _Group]
    """By key, in the order of each session's best hit."""


def search_sessions(context: CallContext, query: Query, audience: Audience, filters: Filters) -> Result:
    """The reply to a search: the best messages and commands, grouped by session."""
    runtime = context.runtime
    warnings: list[str] = []
    with suppress(StoreError):
        runtime.store.disk.create()  # the index of sessions is kept only while its memory directory exists

    def ask(strategy: RecallStrategy) -> Searched[_Hits]:
        def job(corpus: MessageCorpus, logs: Sequence[SessionLog]) -> _Hits:
            asking = asking_session(context, logs, corpus.last_said)
            runtime.store.read(lambda view: hide_forgotten(context, view, corpus))
            found = _earlier_first(context, strategy, query, _narrowed(corpus, filters), asking)
            return _Hits(found, _groups(context, corpus, found.records))

        return runtime.session_index.search(job, audience, context.session, warnings, short_request)

    (found, groups), pending = runtime.with_fallback(RECALL, ask, warnings)
    messages = [Cited.of(past.session, past.message) for past in found.records]
    lines, shown = _grouped_lines(messages, groups, query.text)
    if lines:
        weakly = "" if found.has_strong_match else ", all weakly"
        heading = f"{plural(found.total, 'past message')} at or near a match{weakly}; the best {shown}:"
    elif filters != Filters():
        heading = "No past message matches. Try fewer and rarer words, or without `since` and `host`."
    elif audience.project:
        heading = "No past message matches. Try fewer and rarer words, or `all_projects`."
    else:
        heading = "No past message matches. Try fewer and rarer words."
    if pending:
        lines.append(f"Not indexed yet, and so not searched: {plural(pending, 'older session')}. Ask again to go on.")
    data = {
        "total": found.total,
        "messages": [one.data() for one in messages],
        "sessions": [group._asdict() for group in groups.values()],
        "not_indexed": pending,
    }
    return reply([heading, *lines], data, warnings)


def _narrowed(corpus: MessageCorpus, filters: Filters) -> MessageCorpus:
    if filters.since:
        corpus = corpus.since(filters.since)
    if filters.host:
        corpus = corpus.of_host(filters.host)
    return corpus


# Ranking


def _earlier_first(
    context: CallContext, strategy: RecallStrategy, query: Query, corpus: MessageCorpus, asking: str
) -> Found[PastMessage]:
    """The hits, with those of the session `asking` last, since it has the very question."""
    if not asking:
        return _ranked(context, strategy, query, corpus)
    earlier = _ranked(context, strategy, query, corpus.without_session(asking))
    own = _ranked(context, strategy, query, corpus.of_session(asking))
    return Found((earlier.matches + own.matches)[: query.limit], earlier.total + own.total)


def _ranked(context: CallContext, strategy: RecallStrategy, query: Query, corpus: MessageCorpus) -> Found[PastMessage]:
    """The best of the dialogue and of the commands. They are ranked apart, since commands are many and alike."""
    runtime = context.runtime
    said = search(strategy, query, corpus.dialogue())
    quick = quick_recall(runtime.settings)
    if quick != runtime.settings.recall:  # a command is found by its words, and is not worth a model's time
        strategy = runtime.plugins.get(RECALL, quick)
    ran = search(strategy, query._replace(limit=max(query.limit, _MIN_COMMANDS_RANKED)), corpus.commands())

    distinct: dict[str, Match[PastMessage]] = {}
    for match in ran.matches:
        if match.strong or not said.matches:
            distinct.setdefault(match.record.message.text, match)
    commands = list(distinct.values())
    if not commands:
        return said

    total = said.total + len(commands)
    leads = not said.has_strong_match or (_has_verbatim(commands, query) and not _has_verbatim(said.matches, query))
    room = max(query.limit // _HITS_PER_COMMAND, query.limit - len(said.matches), 1 if leads else 0)
    commands = commands[:room]
    dialogue = said.matches[: query.limit - len(commands)]
    return Found(commands + dialogue if leads else dialogue + commands, total)


def _has_verbatim(matches: list[Match[PastMessage]], query: Query) -> bool:
    """Whether the best of them contains the whole query."""
    return fold(query.text) in fold(matches[0].record.message.text)


# The reply


def _groups(context: CallContext, corpus: MessageCorpus, hits: list[PastMessage]) -> dict[str, _Group]:
    groups = {}
    for hit in hits:
        if hit.session not in groups:
            opening = corpus.opening(hit.session)
            date = context.runtime.clock.day((opening or hit).message.time)
            request = short_request(opening.message, known_requests([opening])) if opening else ""
            groups[hit.session] = _Group(hit.session, date, request)
    return groups


def _grouped_lines(messages: list[Cited], groups: dict[str, _Group], query: str) -> tuple[list[str], int]:
    """Each session's heading, with the lines of its hits under it; and how many hits there was room for."""
    headings = {key: one_line(group.heading()) for key, group in groups.items()}
    budget = REPLY_BYTES - min(size("\n".join(headings.values())), REPLY_BYTES // 2)
    hit_lines = lines_of(messages, query, budget)
    by_session: dict[str, list[str]] = {}
    shown = 0
    room = REPLY_BYTES
    for message, line in zip(messages, hit_lines, strict=False):
        key = message.ref.rpartition("#")[0]
        added = [line] if key in by_session else [headings[key], line]
        room -= size("\n".join(added))
        if room < 0 and shown:
            break
        by_session.setdefault(key, []).extend(added)
        shown += 1
    return [line for lines in by_session.values() for line in lines], shown
