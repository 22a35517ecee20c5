"""Keeping back what has been made private, erased or forgotten since a session's messages were read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from hookspecs.hosts import Message, Session

if TYPE_CHECKING:
    from dshmem_core.store.message_corpus import MessageCorpus


def hide_forgotten(context: CallContext, view: View, corpus: "MessageCorpus") -> None:
    """Take the messages and commands that state a forgotten fact out of a corpus."""
    withheld = view.withheld(Scope.for_search(context.project))
    if withheld:
        withheld.hide_messages(corpus)


def showable(context: CallContext, view: View, key: str, messages: Sequence[Message]) -> list[Message]:
    """Those of a session's messages that may be shown now, though they were read some time ago."""
    runtime = context.runtime
    if not messages or runtime.privacy.is_private(key):
        return []
    messages = runtime.sessions.without_erased(Session(messages), key).messages
    withheld = view.withheld(Scope.for_search(context.project))
    return [message for message in messages if not (withheld and withheld.has_message(key, message))]
