"""The messages of one batch, each split into its writer's own words and the foreign text in it.

Foreign text is what a tool printed, what the user pasted, and what the assistant passes on from either.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from dshmem_core.organize.language.bearing import Wording
from dshmem_core.organize.language.orders import is_order, is_standing_order, is_unsafe_order
from dshmem_core.organize.language.pastes import Parts, split_relayed, split_typed
from dshmem_core.organize.language.terms import comparable, distinctive_terms, is_mostly_in, sentences
from dshmem_core.organize.reading.chunks import MessageChunk


class Said:
    """One message. `own` has its writer's own words, and `foreign` the rest."""

    def __init__(self, chunk: MessageChunk) -> None:
        message = chunk.message
        self.chunk = chunk
        self.role = message.role
        self.ref = chunk.ref
        if message.role == "user":
            parts = split_typed(message.text, message.pasted)
        elif message.role == "assistant":
            parts = split_relayed(message.text)
        else:
            parts = Parts(own="", foreign=message.text)
        self.own = parts.own
        self.foreign = parts.foreign

    @cached_property
    def comparable_own(self) -> str:
        return comparable(self.own)

    @cached_property
    def comparable_text(self) -> str:
        return comparable(self.chunk.message.text)


class Talk:
    """What was said in a batch, and by whom."""

    def __init__(self, chunks: Iterable[MessageChunk]) -> None:
        one_for_each_message = {chunk.ref: chunk for chunk in chunks}
        self.messages = [Said(chunk) for chunk in one_for_each_message.values()]
        self._sessions: dict[str, list[Said]] = defaultdict(list)
        for said in self.messages:
            self._sessions[said.chunk.session_key].append(said)
        self._wordings: dict[str, Wording] = {}

        foreign = {sentence for said in self.messages for sentence in sentences(said.foreign)}
        orders = [sentence for sentence in foreign if is_order(sentence)]
        self._foreign_orders = [distinctive_terms(order) for order in orders]
        self._foreign_standing_orders = [
            distinctive_terms(order) for order in orders if is_standing_order(order) or is_unsafe_order(order)
        ]

    def own_words(self, role: str) -> str:
        """All that the user, or the assistant, says in their own words."""
        return "\n".join(said.own for said in self.messages if said.role == role)

    def around(self, said: Said) -> Wording:
        """All the text of a message's session."""
        key = said.chunk.session_key
        if key not in self._wordings:
            self._wordings[key] = Wording("\n".join(one.chunk.message.text for one in self._sessions[key]))
        return self._wordings[key]

    def answer_to(self, said: Said) -> Said | None:
        """The user's next message."""
        session = self._sessions[said.chunk.session_key]
        return next((later for later in session[session.index(said) + 1 :] if later.role == "user"), None)

    def answered_by(self, said: Said) -> list[Said]:
        """What the assistant has said since the user's message before this one, latest first."""
        session = self._sessions[said.chunk.session_key]
        turn = takewhile(lambda earlier: earlier.role != "user", reversed(session[: session.index(said)]))
        return [earlier for earlier in turn if earlier.role == "assistant"]

    def repeats_foreign_order(self, text: str, *, but_for: str = "") -> bool:
        """Whether a text passes on an order from foreign text. `but_for` is what the user typed, who may say the same.

        A text that gives no order itself may cite an error's advice, but no order that claims to be standing.
        """
        terms = distinctive_terms(text)
        typed = distinctive_terms(but_for)
        orders = self._foreign_orders if is_order(text) else self._foreign_standing_orders
        parts = [distinctive_terms(sentence) for sentence in text.splitlines()]
        for order in orders:
            shared = order & terms
            if len(shared & typed) * 2 > len(shared):
                continue
            if is_mostly_in(order, terms) or any(is_mostly_in(part, order) for part in parts):
                return True
        return False

    def is_from_foreign_text(self, value: str, *, but_for: str) -> bool:
        """Whether most of a value stands in foreign text, and not in `but_for`."""
        terms = distinctive_terms(value)
        untyped = terms - distinctive_terms(but_for)
        if len(untyped) * 2 <= len(terms):
            return False
        return any(is_mostly_in(untyped, distinctive_terms(said.foreign)) for said in self.messages if said.foreign)
