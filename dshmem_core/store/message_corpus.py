"""The indexed messages and commands that one caller may find, and the ways to narrow them."""

from typing import Any

import msgspec
from pyroaring import FrozenBitMap

from dshmem_core.cache.corpus import DAY_LABEL, SESSION_LABEL, IndexCorpus
from dshmem_core.cache.documents import Content
from dshmem_core.cache.folder import CacheContext
from dshmem_core.cache.index import Index
from dshmem_core.store.messages import TOOL, PastMessage
from hookspecs.hosts import Message
from hookspecs.recall import Document

HOST_LABEL = "host:"
PROJECT_LABEL = "project:"
ROLE_LABEL = "role:"

decode_message = msgspec.msgpack.Decoder(PastMessage).decode


def _unpack(content: Content) -> tuple[PastMessage, Document]:
    past = decode_message(content.data)
    message = past.message
    document = Document(
        content.number, message.name, message.text, (), content.folded, message.time, past.session, past.position
    )
    return past, document


class MessageCorpus(IndexCorpus[PastMessage]):
    """Some of the index's messages. A session's dialogue has rising numbers, and so have its commands."""

    def __init__(self, index: Index[Any], ids: FrozenBitMap, cache: CacheContext) -> None:
        super().__init__(index, ids, _unpack, cache, conversational=True)

    def _only(self, ids: FrozenBitMap) -> "MessageCorpus":
        return MessageCorpus(self._index, self.ids & ids, self._cache)

    def dialogue(self) -> "MessageCorpus":
        return self._only(self._index.labelled(ROLE_LABEL + "user", ROLE_LABEL + "assistant"))

    def commands(self) -> "MessageCorpus":
        return self._only(self._index.labelled(ROLE_LABEL + TOOL))

    def of_host(self, host: str) -> "MessageCorpus":
        return self._only(self._index.labelled(HOST_LABEL + host))

    def of_session(self, key: str) -> "MessageCorpus":
        return self._only(self._index.labelled(SESSION_LABEL + key))

    def without_session(self, key: str) -> "MessageCorpus":
        return self._only(self.ids - self.session(key))

    def since(self, day: str) -> "MessageCorpus":
        """Those of that day or a later one."""
        days = [label for label in self._index.labels(DAY_LABEL) if label >= DAY_LABEL + day]
        return self._only(self._index.labelled(*days))

    def opening(self, key: str) -> PastMessage | None:
        """The first thing that the person said in a session."""
        typed = self.session(key) & self._index.labelled(ROLE_LABEL + "user")
        return self.records([typed.min()])[0] if typed else None

    def last_said(self, key: str) -> Message | None:
        """The last message of a session's dialogue."""
        said = self.dialogue().session(key)
        return self.records([said.max()])[0].message if said else None
