"""Checking what a model proposes, and writing what passes. Whatever the organizer plugin is, these checks hold."""

from typing import NamedTuple

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.projects import Project
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.batches import Batch, MessageChunk
from dshmem_core.organize.brief import BriefRewrite
from dshmem_core.organize.dating import supported_date
from dshmem_core.organize.evidence import Evidence, Refused, bears_out
from dshmem_core.organize.ledger import BriefChecksums
from dshmem_core.organize.reply import Claim, Reply, refusal
from dshmem_core.organize.report import HeldCandidate, Report, StoredFact
from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store import candidates, notes
from dshmem_core.store.records import evidence_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.organizing import Proposal

MAX_REASON_CHARACTERS = 300  # of an organizer plugin's reason for refusing


class _Quoted(NamedTuple):
    """A claim whose quote was found."""

    claim: Claim
    chunk: MessageChunk
    """A chunk of the message that has the quote."""


class Applier:
    """Applies the reply to one batch within one transaction, and keeps the report of what came of each claim."""

    def __init__(self, runtime: Runtime, transaction: Transaction, batch: Batch) -> None:
        self._runtime = runtime
        self._clock = runtime.clock
        self._transaction = transaction
        self._view = transaction.view
        self._batch = batch
        self._scope = Scope.of(batch.project)
        self._unproven: list[Claim] = []  # what the user never said, which must not get in through the brief instead
        self._report = Report()

    def apply(self, reply: Reply, shown: BriefChecksums) -> Report:
        """A report of what was written and refused. `shown` stands for the brief as the model saw it."""
        self._report.refused += reply.malformed
        for claim, chunk in self._find_quotes(reply.claims):
            try:
                self._check(claim, chunk)
                self._store(claim, chunk)
            except (Refused, InputError) as error:
                self._refuse(claim, str(error), chunk.ref)

        rewrite = BriefRewrite(self._batch, self._unproven, self._plugin_objection)
        self._report.brief_updated = rewrite.apply(self._transaction, self._clock, reply, shown)
        self._report.refused += rewrite.refused
        return self._report

    def _find_quotes(self, claims: list[Claim]) -> list[_Quoted]:
        """The claims whose quotes are in the batch, in the order in which they were said. The others are refused."""
        evidence = Evidence(self._batch)
        quoted = []
        for claim in claims:
            try:
                quoted.append(_Quoted(claim, evidence.find(claim.quote)))
            except Refused as error:
                self._unproven.append(claim)
                self._refuse(claim, str(error))
        return sorted(quoted, key=lambda one: (one.chunk.message.time, one.chunk.message.seq))

    def _refuse(self, claim: Claim, why: str, ref: str = "") -> None:
        self._report.refused.append(refusal(claim.subject, claim.value, why, ref))

    # The checks. Each raises Refused.

    def _check(self, claim: Claim, chunk: MessageChunk) -> None:
        if not claim.subject or (claim.kind == "fact" and not claim.value):
            raise Refused("it has no subject or no value")
        if MASK in claim.subject + claim.value:
            raise Refused("it holds a secret; if it is none, note it with `literal: true`")
        self._check_id(claim)
        self._check_not_retired(claim, chunk)
        self._check_not_rejected(claim, chunk)
        proposal = Proposal(
            kind=claim.kind,
            fact=claim.subject,
            value=claim.value,
            quote=claim.quote,
            note=claim.note,
            tags=claim.tags,
            said=chunk.message.text,
        )
        why = self._plugin_objection(proposal)
        if why:
            raise Refused(why)

    def _check_id(self, claim: Claim) -> None:
        known = self._facts_with_id(claim)
        if not known:
            return
        if not any(fold(fact.subject) == fold(claim.subject) for fact in known):
            raise Refused(f'its id is that of another subject, "{known[0].subject[:80]}"')
        if not self._scope.includes(known[0]):
            raise Refused("its id is that of another project's fact")

    def _check_not_retired(self, claim: Claim, chunk: MessageChunk) -> None:
        for fact in self._view.retired_facts().citing(chunk.ref):
            if _rests_on_same_words(fact, claim):
                raise Refused("a fact from these words was retired")

    def _check_not_rejected(self, claim: Claim, chunk: MessageChunk) -> None:
        from_this_message = list(self._view.candidates(self._scope, status="rejected").citing(chunk.ref))
        same_subject = [row.record for row in self._view.by_subject(Candidate, claim.subject, self._scope)]
        same_words = any(_rests_on_same_words(candidate, claim) for candidate in from_this_message)
        rejected_since = any(
            _has_value(candidate, claim) and self._was_rejected_since(candidate, chunk.message.time)
            for candidate in from_this_message + same_subject
        )
        if same_words or rejected_since:
            raise Refused("it was rejected as a candidate")

    def _was_rejected_since(self, candidate: Candidate, time: str) -> bool:
        if candidate.status != "rejected":
            return False
        if candidate.rejected_at:
            return time <= candidate.rejected_at
        if candidate.last_seen:  # it was rejected by editing the file
            return time <= self._clock.at(candidate.last_seen)
        return False

    def _plugin_objection(self, proposal: Proposal) -> str:
        """Why the organizer plugin refuses a proposal; empty if it does not."""
        organizer = self._runtime.plugins.get(ORGANIZER, self._runtime.settings.organizer)
        why = organizer.refuse(proposal)
        if not why:
            return ""
        return mask(drop_surrogates(why))[:MAX_REASON_CHARACTERS]

    def _facts_with_id(self, claim: Claim) -> list[Fact]:
        if not claim.id:
            return []
        return [row.record for row in self._view.by_id(Fact, claim.id)]

    # The writing

    def _store(self, claim: Claim, chunk: MessageChunk) -> None:
        """Write a fact if the user's words bear it out, and else a candidate."""
        if chunk.message.role != "user":
            self._unproven.append(claim)
            self._hold(claim, chunk, why="only the assistant said it")
        elif claim.kind == "candidate":
            self._hold(claim, chunk)
        elif not bears_out(chunk.message.text, claim.subject, claim.value):
            self._unproven.append(claim)
            self._hold(claim, chunk, why="the quoted message does not have this value")
        else:
            self._note(claim, chunk)

    def _said_at(self, chunk: MessageChunk) -> str:
        """A message's time, but never a future one, which would outrank all that the user says until then."""
        return min(chunk.message.time, self._clock.now())

    def _id_to_change(self, claim: Claim) -> str:
        """The id of the fact that a claim changes; empty if it is to be found, or made, by its subject."""
        known = self._facts_with_id(claim)
        if not known:
            return ""
        if claim.scope == "project" and not known[0].project:  # the project gets a value of its own
            return ""
        return claim.id

    def _note(self, claim: Claim, chunk: MessageChunk) -> None:
        at = self._said_at(chunk)
        day = supported_date(claim.date, claim.quote, said_on=self._clock.day(at))
        version = Version(value=claim.value, date=day, note=claim.note, at=at, ref=chunk.ref, quote=claim.quote)
        draft = Fact(id=self._id_to_change(claim), fact=claim.subject, history=(version,), tags=claim.tags)
        noted = notes.note(self._transaction, self._clock, draft, self._batch.project, scope=claim.scope, live=False)

        if noted.status == "yielded":
            raise Refused("that value has since been corrected by hand")
        if noted.status == "unchanged":
            self._report.confirmed += 1
            return
        stored = StoredFact(claim.subject, claim.value, claim.quote, chunk.ref, noted.fact.id, noted.fact.project)
        if noted.status == "created":
            self._report.added.append(stored)
            return
        if noted.previous:
            stored.previous = noted.previous
        elif noted.status == "disputed":
            stored.why = "it is not known which value is later, so both are shown"
        else:
            stored.why = "an earlier value; a later one stays current"
        self._report.changed.append(stored)

    def _hold(self, claim: Claim, chunk: MessageChunk, *, why: str = "") -> None:
        """Write a candidate. Raises Refused if the matter is settled already."""
        if self._is_already_a_fact(claim):
            raise Refused("it is already a fact")
        at = self._said_at(chunk)
        draft = Candidate(
            id="",
            fact=candidates.without_noise(claim.subject),
            value=claim.value,
            tags=claim.tags,
            note=claim.note,
            last_seen=self._clock.day(at),
            at=at,
            ref=chunk.ref,
            quote=claim.quote,
        )
        project = Project() if claim.scope == "user" else self._batch.project
        candidate, _ = candidates.propose(self._transaction, self._clock, draft, project)
        if candidate.status != "pending":
            raise Refused(f"it is already {candidate.status}")
        held = HeldCandidate(claim.subject, claim.value, claim.quote, chunk.ref, candidate.id, why=why)
        self._report.candidates.append(held)

    def _is_already_a_fact(self, claim: Claim) -> bool:
        """Whether a fact has the claim's subject and has had its value, if it gives one."""
        value = fold(claim.value)
        for row in self._view.by_subject(Fact, claim.subject, self._scope):
            if not value or any(fold(version.value) == value for version in row.record.history):
                return True
        return False


def _has_value(candidate: Candidate, claim: Claim) -> bool:
    """Whether a candidate has the claim's value. One with no value stands for any."""
    return fold(candidate.value) in ("", fold(claim.value))


def _rests_on_same_words(record: Fact | Candidate, claim: Claim) -> bool:
    """Whether one of a record's quotes holds the claim's, or is held by it."""
    new_quote = fold(claim.quote)
    old_quotes = [fold(evidence.quote) for evidence in evidence_of(record) if evidence.quote]
    return any(quote in new_quote or new_quote in quote for quote in old_quotes)
