"""The tool `memory_source`, the way back to the details: it opens a ref, or searches past sessions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.replies import REPLY_BYTES, plural, reply, within_budget
from dshmem_core.base.text import fold, one_line
from dshmem_core.cache.corpus import IndexCorpus
from dshmem_core.runtime.privacy import EXCLUDED, PRIVATE
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.fields import ShortText
from dshmem_core.store.records import evidence_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.arguments import AllProjects, Limit, QueryText
from dshmem_core.tools.searching import Found, search
from dshmem_core.tools.wording import from_near_a_term
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.hosts import Message
from hookspecs.recall import Query, RecallStrategy
from hookspecs.tools import Help, Result, tool

if TYPE_CHECKING:
    from dshmem_core.store.messages import PastMessage, PastSession

_MAX_SEQ_DIGITS = 18
_MIN_TEXT_BYTES = 600  # of each message that is shown
_LINE_BYTES = 200  # what a message's line takes beside its text


class _Cited(NamedTuple):
    """A message as a reply gives it."""

    ref: str
    role: str
    time: str
    text: str
    name: str = ""

    @classmethod
    def of(cls, session: str, message: Message) -> "_Cited":
        return cls(f"{session}#{message.seq}", message.role, message.time, message.text, message.name)

    def data(self) -> dict[str, str]:
        data = self._asdict()
        if not self.name:
            del data["name"]
        return data


@tool(read_only=True, example='"why two columns in the docx"')
def source(
    context: CallContext,
    query: QueryText = "",
    *,
    ref: Annotated[ShortText, Help("Such as dsh:7f3a#12")] = "",
    limit: Annotated[Limit, Help(person="Default 10, at most 100.")] = 10,
    all_projects: AllProjects = False,
) -> Result:
    """Open a ref, or search past conversations for reasons and details."""
    if bool(ref.strip()) == bool(query.strip()):
        raise InputError("Give either ref or query.")
    hosts = "|".join(re.escape(host.use) for host in context.runtime.settings.hosts)
    if re.fullmatch(rf"(?:{hosts}):\S+#\d+", query.strip()):  # models often give a ref as the query
        ref = query
    if ref.strip():
        return _open(context, ref.strip().strip("[]()"), limit, all_projects)
    return _search(context, Query(query, limit), Audience.for_search(context.project, all_projects=all_projects))


# Searching


def _search(context: CallContext, query: Query, audience: Audience) -> Result:
    runtime = context.runtime
    scope = Scope.for_search(context.project)
    warnings: list[str] = []
    with suppress(StoreError):
        runtime.store.disk.create()  # the index of sessions is kept only while its memory directory exists

    def ask(strategy: RecallStrategy) -> "Found[PastMessage]":
        def job(corpus: "IndexCorpus[PastMessage]") -> "Found[PastMessage]":
            runtime.store.read(lambda view: _hide_forgotten(view, scope, corpus))
            return search(strategy, query, corpus)

        return runtime.sessions.search(job, audience, context.session, warnings)

    found = runtime.with_fallback(RECALL, ask, warnings)
    messages = [_Cited.of(past.session, past.message) for past in found.records]
    lines = _lines(messages, query.text)
    if lines:
        weakly = "" if found.has_strong_match else ", all weakly"
        heading = f"{plural(found.total, 'past message')} at or near a match{weakly}; the best {len(lines)}:"
    elif audience.project:
        heading = "No past message matches. Try fewer and rarer words, or `all_projects`."
    else:
        heading = "No past message matches. Try fewer and rarer words."
    return reply([heading, *lines], {"total": found.total, "messages": [one.data() for one in messages]}, warnings)


def _hide_forgotten(view: View, scope: Scope, corpus: "IndexCorpus[PastMessage]") -> None:
    withheld = view.withheld(scope)
    if withheld:
        withheld.hide_messages(corpus)


# Opening a ref


def _open(context: CallContext, ref: str, limit: int, all_projects: bool) -> Result:
    key, _, seq = ref.rpartition("#")
    if ":" not in key or not seq.isdecimal() or len(seq) > _MAX_SEQ_DIGITS:
        raise InputError(f'"{ref[:80]}" is not a ref; one looks like HOST:SESSION#12.')
    warnings: list[str] = []
    audience = Audience.for_search(context.project, all_projects=all_projects)
    scope = Scope.for_search(context.project, all_projects=all_projects)
    key = _whole_key(context, key, seq)
    ref = f"{key}#{seq}"
    messages = _messages_of(context, key, int(seq), audience, warnings)
    if messages is None or context.runtime.privacy.is_private(key):
        return reply(["That session is private or excluded, so it is not opened."], {"messages": []})
    messages, quotes = context.runtime.store.read(
        partial(_not_forgotten, scope=scope, key=key, ref=ref, messages=messages)
    )

    centre = _position_of(messages, int(seq), quotes)
    if centre is None:
        missing = "No log has that message; it may have expired."
        if audience.project:
            missing = "No log of this project has that message; it may have expired, or need `all_projects`."
        advice = "The stored quote:" if quotes else "Try a `query`."
        lines = [f"{missing} {advice}", *_lines(quotes)]
        return reply(lines, {"messages": [quote.data() for quote in quotes], "expired": True}, warnings)

    # The nearest first, so that they get the room; of two as near, the later, which is the answer.
    positions = sorted(range(len(messages)), key=lambda position: (abs(position - centre), -position))[:limit]
    nearest = [_Cited.of(key, messages[position]) for position in positions]
    line_at = dict(zip(positions, _lines(nearest), strict=False))
    lines = [f"The messages around {one_line(ref)}:", *(line_at[position] for position in sorted(line_at))]
    return reply(lines, {"messages": [one.data() for one in nearest]}, warnings)


def _whole_key(context: CallContext, written: str, seq: str) -> str:
    """The key of the session that a short ref stands for, by the logs or else by the stored quotes."""
    from dshmem_core.organize.refs import is_same_message, stands_for  # here, since every command imports this module

    keys = {log.key for log in context.runtime.sessions.logs([]) if stands_for(written, log.key)}
    if not keys:
        cited = context.runtime.store.read(lambda view: view.cited_refs())
        keys = {ref.rpartition("#")[0] for ref in cited if is_same_message(f"{written}#{seq}", ref)}
    if not keys or written in keys:
        return written
    if len(keys) > 1:
        raise InputError(f'Several sessions have an id that starts like "{written[:80]}". Try a `query`.')
    return keys.pop()


def _messages_of(
    context: CallContext, key: str, seq: int, audience: Audience, warnings: list[str]
) -> Sequence[Message] | None:
    """The messages of a session that the audience may see, and any command numbered `seq`; None if kept out."""
    sessions = context.runtime.sessions
    for log in sessions.logs(warnings):
        if log.key == key:
            session = sessions.read(log)
            if session.skip in (PRIVATE, EXCLUDED):
                return None
            if session.warning and audience.sees_any(session.projects.values()):
                warnings.append(session.warning)
            return [message for message in _with_command(session, seq) if audience.sees(session.projects[message.cwd])]
    return ()


def _with_command(session: "PastSession", seq: int) -> Sequence[Message]:
    """A session's messages, and among them the entry of the organizer's digest of commands that has this number."""
    if any(message.seq == seq for message in session.messages):
        return session.messages
    from dshmem_core.organize.digest import digest

    entries = [entry for entry in digest(session.commands) if entry.seq == seq]
    return sorted([*session.messages, *entries], key=lambda message: message.seq)


def _not_forgotten(
    view: View, *, scope: Scope, key: str, ref: str, messages: Sequence[Message]
) -> tuple[Sequence[Message], list[_Cited]]:
    """A session's messages and the stored quotes of a ref, without those that state a forgotten fact."""
    quotes = _stored_quotes(view, scope, ref)
    withheld = view.withheld(scope)
    if not withheld:
        return messages, quotes
    return (
        [message for message in messages if not withheld.has_message(key, message)],
        [quote for quote in quotes if not withheld.has_quote(quote.ref, quote.text, quote.time)],
    )


def _stored_quotes(view: View, scope: Scope, ref: str) -> list[_Cited]:
    """What facts and candidates have kept of a message."""
    records: list[Fact | Candidate] = [*view.records(Candidate, scope).citing(ref), *view.facts(scope).citing(ref)]
    quotes = {}
    for record in records:
        role = "user" if isinstance(record, Fact) else "unknown"
        for evidence in evidence_of(record):
            if evidence.ref == ref and evidence.quote:
                author = evidence.by if isinstance(evidence, Version) else ""
                quotes[evidence.quote] = _Cited(ref, author or role, evidence.at, evidence.quote)
            if isinstance(evidence, Version) and evidence.proposal and ref in (evidence.ref, evidence.proposal_ref):
                quotes[evidence.proposal] = _Cited(evidence.proposal_ref, "assistant", evidence.at, evidence.proposal)
    return list(quotes.values())


def _position_of(messages: Sequence[Message], seq: int, quotes: list[_Cited]) -> int | None:
    """Where the message is. A log that was rewritten may have moved it, which the stored quote shows."""
    numbered = next((position for position, message in enumerate(messages) if message.seq == seq), None)
    if numbered is None or not quotes:
        return numbered
    quote = fold(quotes[0].text)
    holding = [position for position, message in enumerate(messages) if quote in fold(message.text)]
    return min(holding, key=lambda position: abs(position - numbered), default=None)


# The reply's lines


def _lines(messages: list[_Cited], query: str = "") -> list[str]:
    """A line for each message that fits a reply. The first gets twice the room of the others."""
    folded_query = fold(query)
    share = REPLY_BYTES // (len(messages) + 1)
    lines = []
    for place, message in enumerate(messages):
        room = max(_MIN_TEXT_BYTES, (share if place else 2 * share) - _LINE_BYTES)
        who = one_line(f"{message.ref} {message.time[:16]}Z {message.name or message.role}")
        lines.append(f"- [{who}] {one_line(from_near_a_term(message.text, folded_query, room), room)}")
    return within_budget(lines)
