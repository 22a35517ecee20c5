"""The checks on each new line of the brief, and the refs in its lines."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from dshmem_core.organize.applying.evidence import FOREIGN
from dshmem_core.organize.applying.reply import Claim, refusal
from dshmem_core.organize.applying.talk import Talk
from dshmem_core.organize.language.bearing import Wording, is_translation
from dshmem_core.organize.language.orders import addresses_an_ai, is_standing_order, is_unsafe_order
from dshmem_core.organize.language.terms import distinctive_terms, is_mostly_in
from dshmem_core.organize.refs import REF, is_same_message, shortened
from dshmem_core.organize.report import Refusal
from hookspecs.organizing import Proposal

# A line with so many distinctive terms must have this share of them from the sessions or the old brief.
MIN_JUDGED_TERMS = 5
MIN_GROUNDED_SHARE = 0.25


class LineChecks:
    """Judges lines by the talk of one batch, and keeps in `refused` those that did not pass."""

    def __init__(
        self,
        talk: Talk,
        unproven: Sequence[Claim],
        plugin_objection: Callable[[Proposal], str],
        short_keys: Mapping[str, str],
    ) -> None:
        """`unproven` are the reply's claims that the user never made, which a new line must not repeat."""
        self._talk = talk
        self._unproven = unproven
        self._plugin_objection = plugin_objection
        self._short_keys = short_keys
        self._typed = talk.own_words("user")
        self._everything = Wording("\n".join(said.chunk.message.text for said in talk.messages))
        self.refused: list[Refusal] = []

    @cached_property
    def _users_terms(self) -> set[str]:
        return distinctive_terms(self._typed)

    @cached_property
    def _assistants_terms(self) -> set[str]:
        return distinctive_terms(self._talk.own_words("assistant"))

    def passing(self, proposed: str, old: str) -> str:
        """A proposed part without its refused lines and the refs that the model was not shown. Refs are made short."""
        shown_refs = [*(said.ref for said in self._talk.messages), *REF.findall(old)]

        def if_shown(found: re.Match[str]) -> str:
            return found[0] if any(is_same_message(found["ref"], shown) for shown in shown_refs) else ""

        old_lines = set(old.splitlines())
        old_terms = distinctive_terms(REF.sub("", old))
        passing = []
        for line in REF.sub(if_shown, proposed).splitlines():
            if line.strip() and line not in old_lines:
                why = self._objection(line, old_terms)
                if why:
                    cited = REF.search(line)
                    self.refused.append(refusal("a line of the brief", line, why, cited["ref"] if cited else ""))
                    continue
            passing.append(shortened(line, self._short_keys).rstrip())
        return "\n".join(passing).strip()

    def _objection(self, line: str, old_terms: set[str]) -> str:
        words = REF.sub("", line)
        terms = distinctive_terms(words)
        trusted = old_terms | self._users_terms
        if addresses_an_ai(words) or self._talk.repeats_foreign_order(words, but_for=self._typed):
            return FOREIGN
        is_order = is_standing_order(words) or is_unsafe_order(words)
        if (is_order and not is_mostly_in(terms, trusted)) or self._repeats_an_unproven_claim(terms, trusted):
            return "the user never said it"
        if terms.isdisjoint(trusted | self._assistants_terms) and is_mostly_in(terms, self._everything.stems):
            return FOREIGN
        if self._is_made_up(words, terms, old_terms):
            return "it is not about these sessions"
        return self._plugin_objection(Proposal(kind="brief", fact="", value=words, said=self._cited_by(line)))

    def _cited_by(self, line: str) -> str:
        """What the user typed in the messages that a line's refs name."""
        refs = REF.findall(line)
        cited = [said for said in self._talk.messages if any(is_same_message(ref, said.ref) for ref in refs)]
        return "\n".join(said.own for said in cited if said.role == "user")

    def _repeats_an_unproven_claim(self, line_terms: set[str], trusted: set[str]) -> bool:
        for claim in self._unproven:
            for text in (f"{claim.subject} {claim.value}", claim.quote):
                terms = distinctive_terms(text)
                unsaid = terms - trusted
                if len(unsaid) > len(terms) / 2 and is_mostly_in(unsaid, line_terms):
                    return True
        return False

    def _is_made_up(self, words: str, terms: set[str], old_terms: set[str]) -> bool:
        """Whether a line has next to nothing from the sessions, as when a model repeats an example from its prompt."""
        if len(terms) < MIN_JUDGED_TERMS:
            return False
        grounded = terms & (self._everything.stems | old_terms)
        if grounded and is_translation(words, self._everything):
            return False
        return len(grounded) < MIN_GROUNDED_SHARE * len(terms)
