"""Finding a proposal's quote in the sessions, and telling whose words it rests on."""

from typing import Literal, NamedTuple

from dshmem_core.base.text import split_terms
from dshmem_core.organize.applying.approvals import MAX_PASSAGE_CHARACTERS, approved_passage
from dshmem_core.organize.applying.reply import Claim
from dshmem_core.organize.applying.talk import Said, Talk
from dshmem_core.organize.language.bearing import why_not_borne_out
from dshmem_core.organize.language.orders import addresses_an_ai, is_order, is_unsafe_order, speaks_for_the_user
from dshmem_core.organize.language.terms import comparable, content_terms, distinctive_terms, sentences
from dshmem_core.store.kinds import LESSON

MIN_QUOTE_LETTERS = 6  # a letter outside ASCII, such as a Chinese character, counts as two
MIN_QUOTE_TERMS = 2
MAX_ANSWER_CHARACTERS = 200  # of an approval that the model did not quote
MIN_TYPED_SHARE = 0.3  # of the terms that a value takes from a message and from the answer before it

FOREIGN = "it comes from pasted text or a tool's output"
_AROUND_A_QUOTE = "\"'「」 .。"


class Refused(Exception):
    """A proposal must not be stored. The message is the reason that the report gives."""


class Evidence(NamedTuple):
    """What a claim rests on."""

    source: Literal["user", "approval", "assistant"]
    """The user's own words; their approval of the assistant's; or what the assistant said or saw, alone."""
    said: Said
    """The message that has `quote`. For an approval it is the user's."""
    quote: str
    proposer: Said | None = None
    """For an approval, the assistant's message."""
    proposal: str = ""
    """And its words."""
    doubt: str = ""
    """Why the words do not bear out the value, if they do not."""


def find_evidence(talk: Talk, claim: Claim, *, previous: str) -> Evidence:
    """The best evidence for a claim about a fact whose value has been `previous`. Raises Refused."""
    if not _words(claim.quote) and not _words(claim.proposal):
        raise Refused("it has no quote")
    search = _Search(talk, claim, previous)
    stated = search.statement()
    if stated and not stated.doubt:
        return stated
    if claim.fact_kind == LESSON and not claim.proposal:
        found = search.finding() or search.approval() or stated
    else:
        found = search.approval() or stated or search.finding()
    if found:
        return found
    if _is_too_short(claim.quote):
        raise Refused("its quote is too short to prove anything, and approves no such proposal")
    if any(_words(claim.quote) in said.comparable_text for said in talk.messages):
        raise Refused(FOREIGN)
    raise Refused("its quote is not in the sessions")


class _Search:
    """The three ways in which one claim may be borne out. Later messages are tried first."""

    def __init__(self, talk: Talk, claim: Claim, previous: str) -> None:
        self._talk = talk
        self._claim = claim
        self._previous = previous
        self._text = f"{claim.subject}\n{claim.value}"

    def statement(self) -> Evidence | None:
        """The user typed the quote. Raises Refused if the value is taken from foreign text all the same."""
        quote = self._claim.quote
        if _is_too_short(quote):
            return None
        for said in self._holding(quote, "user") or self._typed_around(quote):
            doubt = self._doubt(said.own, said)
            if self._talk.repeats_foreign_order(self._text, but_for=said.own):
                raise Refused(FOREIGN)
            if not doubt and self._talk.is_from_foreign_text(self._claim.value, but_for=self._heard_with(said)):
                doubt = FOREIGN
            if not doubt and self._is_mostly_the_assistants(said):
                doubt = "only the assistant said most of it"
            return Evidence("user", said, quote, doubt=doubt)
        return None

    def approval(self) -> Evidence | None:
        """The assistant proposed it, and the user's next message agrees. Either quote may be missing, or the other."""
        claim = self._claim
        for answer_quote, proposal_quote in ((claim.quote, claim.proposal), (claim.proposal, claim.quote)):
            for proposer, answer in self._exchanges(answer_quote, proposal_quote):
                quoted = proposal_quote if _words(proposal_quote) in proposer.comparable_own else ""
                passage = approved_passage(proposer, answer, quote=quoted, value=self._text)
                if not passage or self._doubt(f"{passage}\n{quoted}\n{answer.own}", answer):
                    continue
                if self._talk.repeats_foreign_order(self._text, but_for=answer.own):
                    raise Refused(FOREIGN)
                if not _words(answer_quote) or _words(answer_quote) not in answer.comparable_own:
                    answer_quote = sentences(answer.own)[0][:MAX_ANSWER_CHARACTERS]
                return Evidence("approval", answer, answer_quote, proposer, quoted or passage[:MAX_PASSAGE_CHARACTERS])
        return None

    def finding(self) -> Evidence | None:
        """The assistant said it, or a command showed it. Raises Refused if it passes on an order."""
        for quote in (self._claim.quote, self._claim.proposal):
            if _is_too_short(quote):
                continue
            printed = [said for said in self._latest_first("tool") if _words(quote) in said.comparable_text]
            for said in self._holding(quote, "assistant") or printed:
                self._refuse_orders(quote, said)
                return Evidence("assistant", said, quote, doubt=self._doubt(said.chunk.message.text, said))
        return None

    def _refuse_orders(self, quote: str, said: Said) -> None:
        if said.role == "tool" and self._claim.fact_kind != LESSON:
            raise Refused(FOREIGN)
        if self._talk.repeats_foreign_order(self._text) or addresses_an_ai(f"{self._text}\n{quote}"):
            raise Refused(FOREIGN)
        if said.role == "tool" and is_order(self._claim.value) and self._talk.repeats_foreign_order(quote):
            raise Refused(FOREIGN)
        if self._claim.fact_kind == LESSON and is_unsafe_order(self._text):
            raise Refused("it is an order to drop a safeguard, which only the user can give")
        if self._claim.fact_kind == LESSON and speaks_for_the_user(self._text):
            raise Refused("it says what the user wants, which only the user can")

    def _exchanges(self, answer_quote: str, proposal_quote: str) -> list[tuple[Said, Said]]:
        """Each message of the assistant's that may be the proposal, with the user's answer to it."""
        if not _is_too_short(proposal_quote):
            pairs = [(said, self._talk.answer_to(said)) for said in self._holding(proposal_quote, "assistant")]
            if pairs:
                return [(proposer, answer) for proposer, answer in pairs if answer]
        answers = self._holding(answer_quote, "user")
        return [(proposer, answer) for answer in answers for proposer in self._talk.answered_by(answer)]

    def _latest_first(self, role: str) -> list[Said]:
        messages = [said for said in self._talk.messages if said.role == role]
        return sorted(messages, key=lambda said: said.chunk.message.time)[::-1]

    def _holding(self, quote: str, role: str) -> list[Said]:
        """The messages that have the quote among their writer's own words."""
        words = _words(quote)
        return [said for said in self._latest_first(role) if words and words in said.comparable_own]

    def _typed_around(self, quote: str) -> list[Said]:
        """The user's messages that have the quote, of which more was typed than pasted."""
        words = _words(quote)
        terms = distinctive_terms(quote)
        return [
            said
            for said in self._latest_first("user")
            if words in said.comparable_text and len(terms - distinctive_terms(said.foreign)) * 2 > len(terms)
        ]

    def _is_mostly_the_assistants(self, said: Said) -> bool:
        """Whether the user only picked up a word of the value, as in asking about it or in turning it down."""
        terms = distinctive_terms(self._claim.value)
        typed = terms & distinctive_terms(said.own)
        heard = terms & distinctive_terms(self._heard_with(said))
        return len(typed) < MIN_TYPED_SHARE * len(heard)

    def _heard_with(self, said: Said) -> str:
        """What the user typed in a message, and the assistant's own words to which it answers."""
        return "\n".join(one.own for one in (said, *self._talk.answered_by(said)))

    def _doubt(self, words: str, said: Said) -> str:
        claim = self._claim
        if claim.retire:
            named = distinctive_terms(f"{claim.subject} {self._previous}") & distinctive_terms(self._heard_with(said))
            return "" if named else "the quoted message is not about this fact"
        around = self._talk.around(said)
        return why_not_borne_out(claim.subject, claim.value, said=words, around=around, previous=self._previous)


def _words(quote: str) -> str:
    return comparable(quote).strip(_AROUND_A_QUOTE)


def _is_too_short(quote: str) -> bool:
    words = _words(quote)
    letters = [character for character in words if character.isalnum()]
    weight = sum(1 if letter.isascii() else 2 for letter in letters)
    terms = [term for term in split_terms(words) if term.isalnum()]
    return weight < MIN_QUOTE_LETTERS or len(terms) < MIN_QUOTE_TERMS or not content_terms(words)
