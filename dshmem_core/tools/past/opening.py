"""Opening a past session: at a ref."""

from collections.abc import Sequence
from functools import partial

from dshmem_core.base.errors import InputError
from dshmem_core.base.replies import reply
from dshmem_core.base.text import fold, one_line
from dshmem_core.organize.reading.remedies import remedies
from dshmem_core.organize.refs import is_same_message, stands_for
from dshmem_core.runtime.privacy import EXCLUDED, PRIVATE
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_excerpts import around
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.messages import PastSession, as_message
from dshmem_core.store.records import evidence_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.past.cited import Cited, lines_of
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.hosts import Message
from hookspecs.tools import Result

_MAX_SEQ_DIGITS = 18
_COMMANDS_AFTER = 3  # are shown with a command, since one of them may be its remedy


def open_ref(context: CallContext, ref: str, limit: int, all_projects: bool) -> Result:
    """The reply that shows the messages around a ref."""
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
        lines = [f"{missing} {advice}", *lines_of(quotes)]
        return reply(lines, {"messages": [quote.data() for quote in quotes], "expired": True}, warnings)

    # The nearest first, so that they get the room; of two as near, the later, which is the answer.
    positions = sorted(range(len(messages)), key=lambda position: (abs(position - centre), -position))[:limit]
    nearest = [Cited.of(key, messages[position]) for position in positions]
    line_at = dict(zip(positions, lines_of(nearest), strict=False))
    lines = [f"The messages around {one_line(ref)}:", *(line_at[position] for position in sorted(line_at))]
    return reply(lines, {"messages": [one.data() for one in nearest]}, warnings)


def _whole_key(context: CallContext, written: str, seq: str) -> str:
    """The key of the session that a short ref stands for, by the logs or else by the stored quotes."""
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
            session = sessions.read(log, shorten=partial(around, seq=seq))
            if session.skip in (PRIVATE, EXCLUDED):
                return None
            if session.warning and audience.sees_any(session.projects.values()):
                warnings.append(session.warning)
            return [message for message in _with_command(session, seq) if audience.sees(session.projects[message.cwd])]
    return ()


def _with_command(session: PastSession, seq: int) -> Sequence[Message]:
    """A session's messages; and if `seq` is a command's, that and the next few among them.

    A command that mended a failure is shown as the organizer saw it, since a lesson may cite that.
    """
    is_commands = any(command.seq == seq for command in session.commands)
    if not is_commands or any(message.seq == seq for message in session.messages):
        return session.messages
    entries = [entry for entry in remedies(session.commands) if entry.seq == seq]
    own = entries or [as_message(command) for command in session.commands if command.seq == seq]
    later = [command for command in session.commands if command.seq > seq and not entries][:_COMMANDS_AFTER]
    return sorted([*session.messages, *own, *map(as_message, later)], key=lambda message: message.seq)


def _not_forgotten(
    view: View, *, scope: Scope, key: str, ref: str, messages: Sequence[Message]
) -> tuple[Sequence[Message], list[Cited]]:
    """A session's messages and the stored quotes of a ref, without those that state a forgotten fact."""
    quotes = _stored_quotes(view, scope, ref)
    withheld = view.withheld(scope)
    if not withheld:
        return messages, quotes
    return (
        [message for message in messages if not withheld.has_message(key, message)],
        [quote for quote in quotes if not withheld.has_quote(quote.ref, quote.text, quote.time)],
    )


def _stored_quotes(view: View, scope: Scope, ref: str) -> list[Cited]:
    """What facts and candidates have kept of a message."""
    records: list[Fact | Candidate] = [*view.records(Candidate, scope).citing(ref), *view.facts(scope).citing(ref)]
    quotes = {}
    for record in records:
        role = "user" if isinstance(record, Fact) else "unknown"
        for evidence in evidence_of(record):
            if evidence.ref == ref and evidence.quote:
                author = evidence.by if isinstance(evidence, Version) else ""
                quotes[evidence.quote] = Cited(ref, author or role, evidence.at, evidence.quote)
            if isinstance(evidence, Version) and evidence.proposal and ref in (evidence.ref, evidence.proposal_ref):
                quotes[evidence.proposal] = Cited(evidence.proposal_ref, "assistant", evidence.at, evidence.proposal)
    return list(quotes.values())


def _position_of(messages: Sequence[Message], seq: int, quotes: list[Cited]) -> int | None:
    """Where the message is. A log that was rewritten may have moved it, which the stored quote shows."""
    numbered = next((position for position, message in enumerate(messages) if message.seq == seq), None)
    if numbered is None or not quotes:
        return numbered
    quote = fold(quotes[0].text)
    holding = [position for position, message in enumerate(messages) if quote in fold(message.text)]
    return min(holding, key=lambda position: abs(position - numbered), default=None)
