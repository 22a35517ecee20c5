"""Auto-recall's last tier: naming a past session that plainly bears on a message or on a failure.

It goes by the index as it stands, since a prompt waits for it. No log is read.
"""

from collections.abc import Collection, Sequence

import msgspec

from dshmem_core.base.text import one_line
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.runtime.session_projects import Audience
from dshmem_core.store.message_corpus import MessageCorpus
from dshmem_core.store.messages import PastMessage, known_requests
from dshmem_core.store.view import View
from dshmem_core.tools.past.hiding import hide_forgotten, showable
from dshmem_core.tools.searching import search
from hookspecs.recall import Query

_HITS = 8
_NAME_PREFIX = "Session "  # among the names that a session was given; no folded subject has a capital


class Pointer(msgspec.Struct, frozen=True):
    """A line for the model, and the name under which giving it is recorded."""

    line: str
    name: str


class _Hit(msgspec.Struct, frozen=True):
    past: PastMessage
    opening: PastMessage | None


def find_pointer(context: CallContext, view: View, queries: Sequence[str], named: Collection[str]) -> Pointer | None:
    """The best session of this project for the first query that has one; None if it is among the `named`."""
    runtime = context.runtime
    strategy = runtime.plugins.get(RECALL, RECALL.default)  # "plainly" is a matter of words

    def strong_matches(corpus: MessageCorpus) -> list[PastMessage]:
        for text in queries:
            matches = search(strategy, Query(text, _HITS, automatic=True), corpus).matches
            found = [past for past, strong in matches if strong]
            if found:
                return found
        return []

    def job(corpus: MessageCorpus) -> list[_Hit]:
        if view.forgotten_facts() and not strong_matches(corpus):
            return []  # as for most prompts, which are so spared the slow search for what must be hidden
        hide_forgotten(context, view, corpus)
        return [_Hit(past, corpus.opening(past.session)) for past in strong_matches(corpus)]

    hits = runtime.indexed_messages.search(job, Audience(context.project), context.session)
    return _first_pointer(context, view, hits, named) if hits else None


def _first_pointer(context: CallContext, view: View, hits: list[_Hit], named: Collection[str]) -> Pointer | None:
    from dshmem_core.tools.past.cited import quoted, short_request  # here, since few prompts have a hit

    runtime = context.runtime
    for hit in hits:
        past = hit.past
        key = past.session
        if _NAME_PREFIX + key in named:
            return None
        is_unchanged = runtime.session_index.is_as_indexed(key)
        if is_unchanged is None or showable(context, view, key, [past.message]) != [past.message]:
            continue
        line = f"A past session, of {runtime.clock.day(past.message.time)}, has this too."
        # None of a session's words are given while its log has an unread part, which may make it private.
        openings = [hit.opening] if hit.opening and is_unchanged else []
        shown = showable(context, view, key, [one.message for one in openings])
        request = short_request(shown[0], known_requests(openings)) if shown else ""
        if request:
            line += f" It had been asked (a record, not a task): {quoted(request)}."
        ref = one_line(f"{key}#{past.message.seq}")
        return Pointer(f"{line} memory_source opens it: {ref}", _NAME_PREFIX + key)
    return None
