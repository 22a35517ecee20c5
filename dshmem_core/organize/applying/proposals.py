"""Checking what a model proposes, and writing what passes. Whatever the organizer plugin is, these checks hold."""

from collections.abc import Mapping

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.projects import Project
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.applying.brief import BriefRewrite
from dshmem_core.organize.applying.brief_lines import LineChecks
from dshmem_core.organize.applying.evidence import FOREIGN, Evidence, Refused, find_evidence
from dshmem_core.organize.applying.reply import Claim, Reply, refusal
from dshmem_core.organize.applying.settled import WAS_ERASED, refuse_if_erased, refuse_if_turned_down
from dshmem_core.organize.applying.talk import Talk
from dshmem_core.organize.language.dating import supported_date, supported_end
from dshmem_core.organize.language.terms import distinctive_terms, is_mostly_in
from dshmem_core.organize.ledger import BriefChecksums
from dshmem_core.organize.reading.batches import Batch
from dshmem_core.organize.report import HeldCandidate, Report, StoredFact, likely_twins
from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store import candidates, notes
from dshmem_core.store.erasing.matching import STATED, erased_from
from dshmem_core.store.kinds import ASSISTANT, FACT, LESSON, RULE, is_pinned, kind_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.organizing import Proposal

MAX_REASON_CHARACTERS = 300  # of an organizer plugin's reason for refusing


class Applier:
    """Applies the reply to one batch within one transaction, and keeps the report of what came of each claim."""

    def __init__(self, runtime: Runtime, transaction: Transaction, batch: Batch, talk: Talk) -> None:
        self._runtime = runtime
        self._clock = runtime.clock
        self._transaction = transaction
        self._view = transaction.view
        self._batch = batch
        self._talk = talk
        self._scope = Scope.of(batch.project)
        self._erased = erased_from(transaction.disk)
        self._unproven: list[Claim] = []  # what the user never said, which must not get in through the brief instead
        self._report = Report()

    def apply(self, reply: Reply, shown: BriefChecksums, short_keys: Mapping[str, str]) -> Report:
        """A report of what was written and refused. `shown` stands for the brief as the model saw it."""
        self._report.refused += reply.malformed
        for claim, evidence in self._with_evidence(reply.claims):
            try:
                self._check(claim, evidence)
                self._store(claim, evidence)
            except (Refused, InputError) as error:
                self._refuse(claim, str(error), evidence.said.ref)

        rewrite = BriefRewrite(self._batch, LineChecks(self._talk, self._unproven, self._line_objection, short_keys))
        self._report.brief_updated = rewrite.apply(self._transaction, self._clock, reply, shown)
        self._report.refused += rewrite.refused
        return self._report

    def _with_evidence(self, claims: list[Claim]) -> list[tuple[Claim, Evidence]]:
        """The claims that have evidence in the batch, in the order in which they were said. The others are refused."""
        found = []
        for claim in claims:
            known = self._known_fact(claim)
            try:
                found.append((claim, find_evidence(self._talk, claim, previous=known.value if known else "")))
            except Refused as error:
                self._unproven.append(claim)
                self._refuse(claim, str(error))
        return sorted(found, key=lambda one: (one[1].said.chunk.message.time, one[1].said.chunk.message.seq))

    def _refuse(self, claim: Claim, why: str, ref: str = "") -> None:
        self._report.refused.append(refusal(claim.subject, claim.value, why, ref))

    def _facts_with_id(self, claim: Claim) -> list[Fact]:
        if not claim.id:
            return []
        return [row.record for row in self._view.by_id(Fact, claim.id)]

    def _known_fact(self, claim: Claim) -> Fact | None:
        """The fact that gives the claim's subject its value here, if one does."""
        in_force = self._view.resolve(claim.subject, self._batch.project).in_force
        return next((fact for fact in in_force if not fact.retired), None)

    # The checks. Each raises Refused.

    def _check(self, claim: Claim, evidence: Evidence) -> None:
        if not claim.subject or (claim.kind == "fact" and not claim.value and not claim.retire):
            raise Refused("it has no subject or no value")
        if MASK in claim.subject + claim.value:
            raise Refused("it holds a secret; if it is none, note it with `literal: true`")
        self._check_id(claim)
        refuse_if_erased(self._view, self._erased, self._scope, claim, evidence)
        refuse_if_turned_down(self._view, self._clock, self._scope, claim, evidence)

    def _check_id(self, claim: Claim) -> None:
        known = self._facts_with_id(claim)
        if not known:
            return
        if not any(fold(fact.subject) == fold(claim.subject) for fact in known):
            raise Refused(f'its id is that of another subject, "{known[0].subject[:80]}"')
        if not self._scope.includes(known[0]):
            raise Refused("its id is that of another project's fact")

    def _plugin_doubt(self, claim: Claim, evidence: Evidence, known: Fact | None) -> str:
        """Why the plugin will have a new value only beside the old one, if it will. Raises Refused if not even so."""
        proposal = Proposal(
            kind=claim.kind,
            fact=claim.subject,
            value=claim.value,
            quote=evidence.proposal or evidence.quote,
            note=claim.note,
            tags=claim.tags,
            said=(evidence.proposer or evidence.said).chunk.message.text,
            fact_kind=_kind(claim, evidence, known),
            approval=evidence.quote if evidence.proposer else "",
            previous=known.value if known else "",
            until=self._until(claim, evidence),
            retire=claim.retire,
        )
        why = self._plugin_objection(proposal)
        if not why:
            return ""
        may_dispute = known and claim.kind == "fact" and evidence.source != "assistant"
        if not may_dispute or self._plugin_objection(proposal._replace(disputed=True)):
            raise Refused(why)
        return why

    def _line_objection(self, line: Proposal) -> str:
        """Why a new line of the brief must not be written; empty if it may be."""
        return WAS_ERASED if self._erased.is_in(line.value, STATED) else self._plugin_objection(line)

    def _plugin_objection(self, proposal: Proposal) -> str:
        """Why the organizer plugin refuses a proposal; empty if it does not."""
        organizer = self._runtime.plugins.get(ORGANIZER, self._runtime.settings.organizer)
        why = organizer.refuse(proposal)
        if not why:
            return ""
        return mask(drop_surrogates(why))[:MAX_REASON_CHARACTERS]

    # The writing

    def _store(self, claim: Claim, evidence: Evidence) -> None:
        """Write a fact, a lesson, a value in dispute or a candidate, as the evidence allows. Raises Refused."""
        known = self._known_fact(claim)
        if claim.retire and not known:
            raise Refused("there is no such fact to retire")
        plugin_doubt = self._plugin_doubt(claim, evidence, known)
        if evidence.source == "assistant":
            self._store_finding(claim, evidence, known)
        elif claim.kind == "candidate" and evidence.doubt != FOREIGN:
            self._hold(claim, evidence)
        elif not evidence.doubt:
            self._note(claim, evidence, known, doubt=plugin_doubt)
        elif known and self._is_doubtful_update(claim, evidence, known):
            self._note(claim, evidence, known, doubt=evidence.doubt)
        else:
            self._unproven.append(claim)
            if evidence.doubt == FOREIGN or plugin_doubt:
                raise Refused(plugin_doubt or FOREIGN)
            self._hold(claim, evidence, why=evidence.doubt)

    def _store_finding(self, claim: Claim, evidence: Evidence, known: Fact | None) -> None:
        if claim.kind == "fact" and claim.fact_kind == LESSON and not evidence.doubt:
            if known and not _may_be_revised_by_assistant(known):
                self._hold(claim, evidence, why="the assistant's finding differs from a fact of the user's")
            else:
                self._note(claim._replace(scope="project"), evidence, known)  # one repository must not teach all
            return
        self._unproven.append(claim)
        self._hold(claim, evidence, why=evidence.doubt or "only the assistant said it")

    def _is_doubtful_update(self, claim: Claim, evidence: Evidence, known: Fact) -> bool:
        """Whether the user did speak of a known fact, and the value is a reading of that, not another's words."""
        if claim.retire or evidence.doubt == FOREIGN:
            return False
        typed = distinctive_terms(evidence.said.own)
        if typed.isdisjoint(distinctive_terms(f"{claim.subject} {known.value} {claim.value}")):
            return False
        untyped = distinctive_terms(claim.value) - typed
        return not is_mostly_in(untyped, self._talk.around(evidence.said).stems)

    def _said_at(self, evidence: Evidence) -> str:
        """A message's time, but never a future one, which would outrank all that the user says until then."""
        return min(evidence.said.chunk.message.time, self._clock.now())

    def _until(self, claim: Claim, evidence: Evidence) -> str:
        said_on = self._clock.day(self._said_at(evidence))
        return supported_end(claim.until, f"{evidence.said.own} {evidence.proposal}", said_on=said_on)

    def _reason(self, claim: Claim, evidence: Evidence) -> str:
        """The claim's note, unless that carries an order from foreign text."""
        typed = evidence.said.own if evidence.said.role == "user" else ""
        return "" if self._talk.repeats_foreign_order(claim.note, but_for=typed) else claim.note

    def _id_to_change(self, claim: Claim, evidence: Evidence) -> str:
        """The id of the fact that a claim changes; empty if it is to be found, or made, by its subject."""
        known = self._facts_with_id(claim)
        if not known or evidence.source == "assistant":
            return ""
        if claim.scope == "project" and not known[0].project and not claim.retire:
            return ""  # the project gets a value of its own
        return claim.id

    def _version(self, claim: Claim, evidence: Evidence, known: Fact | None) -> Version:
        at = self._said_at(evidence)
        value = claim.value
        if claim.retire and known and all(fold(version.value) != fold(value) for version in known.current):
            value = ""  # it names none of several values, so the whole fact ends
        return Version(
            value=value,
            date=supported_date(claim.date, evidence.quote, said_on=self._clock.day(at)),
            note=self._reason(claim, evidence),
            at=at,
            ref=evidence.said.ref,
            quote=evidence.quote,
            retired=claim.retire,
            until=self._until(claim, evidence),
            by=ASSISTANT if evidence.source == "assistant" else "",
            proposal=evidence.proposal,
            proposal_ref=evidence.proposer.ref if evidence.proposer else "",
        )

    def _note(self, claim: Claim, evidence: Evidence, known: Fact | None, *, doubt: str = "") -> None:
        """Write a version. With a `doubt`, it stands beside the current value and does not replace it."""
        draft = Fact(
            id=self._id_to_change(claim, evidence),
            fact=claim.subject,
            history=(self._version(claim, evidence, known)._replace(disputed=bool(doubt)),),
            tags=claim.tags,
            kind=kind_of(known) if known and (doubt or claim.retire) else _kind(claim, evidence, known),
            cues=claim.cues,
        )
        scope = "" if claim.retire else claim.scope
        noted = notes.note(self._transaction, self._clock, draft, self._batch.project, scope=scope, live=False)

        if noted.status == "yielded":
            raise Refused("that value has since been corrected by hand")
        if noted.status == "unchanged":
            self._report.confirmed += 1
            return
        fact = noted.fact
        stored = StoredFact(claim.subject, claim.value, evidence.quote, evidence.said.ref, fact.id, fact.project)
        stored.by = draft.history[0].by
        stored.proposal = evidence.proposal
        if noted.status == "created" and not fact.disputed:
            self._report.added.append(stored)
            self._report.twins += likely_twins(fact, self._view.current_facts(self._scope))
            return
        if noted.previous:
            withheld = self._view.withheld(self._scope)
            stored.previous = withheld.old_value(noted.fact.subject, noted.previous) if withheld else noted.previous
            stored.retired = fact.retired
        elif fact.disputed and noted.status != "backdated":
            stored.why = f"{doubt or 'it is not known which value is later'}, so both are shown"
        else:
            stored.why = "an earlier value; a later one stays current"
        self._report.changed.append(stored)

    def _hold(self, claim: Claim, evidence: Evidence, *, why: str = "") -> None:
        """Write a candidate. Raises Refused if the matter is settled already."""
        if claim.retire:
            raise Refused(why or "a candidate cannot retire a fact")
        if self._is_already_a_fact(claim):
            raise Refused("it is already a fact")
        at = self._said_at(evidence)
        draft = Candidate(
            id="",
            fact=candidates.without_noise(claim.subject),
            value=claim.value,
            tags=claim.tags,
            note=self._reason(claim, evidence),
            last_seen=self._clock.day(at),
            at=at,
            ref=evidence.said.ref,
            quote=evidence.quote,
        )
        project = Project() if claim.scope == "user" else self._batch.project
        candidate, _ = candidates.propose(self._transaction, self._clock, draft, project)
        if candidate.status != "pending":
            raise Refused(f"it is already {candidate.status}")
        held = HeldCandidate(claim.subject, claim.value, draft.quote, draft.ref, candidate.id, why=why)
        self._report.candidates.append(held)

    def _is_already_a_fact(self, claim: Claim) -> bool:
        """Whether a fact has the claim's subject and has had its value, if it gives one."""
        value = fold(claim.value)
        for row in self._view.by_subject(Fact, claim.subject, self._scope):
            if not value or any(fold(version.value) == value for version in row.record.history):
                return True
        return False


def _kind(claim: Claim, evidence: Evidence, known: Fact | None) -> str:
    """The kind to store. There always is one, so that no text becomes a rule by its wording alone."""
    if evidence.source == "assistant":
        return LESSON if claim.fact_kind == LESSON else FACT
    if known and (known.kind == RULE or not claim.fact_kind):
        return kind_of(known)
    return claim.fact_kind or FACT


def _may_be_revised_by_assistant(fact: Fact) -> bool:
    """Whether a fact is a lesson that the user has neither stated, nor typed into the file, nor pinned."""
    if fact.by_assistant:
        return True
    is_noted_by_an_agent = all(version.at and not version.quote for version in fact.current)
    return fact.kind == LESSON and is_noted_by_an_agent and not is_pinned(fact)
