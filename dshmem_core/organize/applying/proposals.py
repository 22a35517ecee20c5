"""Deciding what each claim of a reply becomes: a fact, a lesson, a disputed value, a candidate, or nothing."""

from collections.abc import Mapping

from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import MASK, mask
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.applying.brief import BriefRewrite
from dshmem_core.organize.applying.brief_lines import LineChecks
from dshmem_core.organize.applying.evidence import FOREIGN, Evidence, Refused, find_evidence
from dshmem_core.organize.applying.reply import Claim, Reply, refusal
from dshmem_core.organize.applying.settled import WAS_ERASED, refuse_if_erased, refuse_if_turned_down
from dshmem_core.organize.applying.talk import Talk
from dshmem_core.organize.applying.writing import Writer, facts_with_id, kind_to_store, last_day
from dshmem_core.organize.language.terms import distinctive_terms, is_mostly_in
from dshmem_core.organize.ledger import BriefChecksums
from dshmem_core.organize.reading.batches import Batch
from dshmem_core.organize.report import Report
from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.erasing.matching import STATED, erased_from
from dshmem_core.store.kinds import LESSON, is_pinned
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Fact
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
        self._writer = Writer(transaction, runtime.clock, batch.project, talk, self._report)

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
        return sorted(found, key=_when_said)

    def _refuse(self, claim: Claim, why: str, ref: str = "") -> None:
        self._report.refused.append(refusal(claim.subject, claim.value, why, ref))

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
        known = facts_with_id(self._view, claim)
        if not known:
            return
        if not any(fold(fact.subject) == fold(claim.subject) for fact in known):
            raise Refused(f'its id is that of another subject, "{known[0].subject[:80]}"')
        if not self._scope.includes(known[0]):
            raise Refused("its id is that of another project's fact")

    def _plugin_doubt(self, claim: Claim, evidence: Evidence, known: Fact | None) -> str:
        """The plugin's reason for taking a new value only as a disputed one; empty if it takes it outright.

        Raises Refused if it takes it in neither way.
        """
        proposal = Proposal(
            kind=claim.kind,
            fact=claim.subject,
            value=claim.value,
            quote=evidence.proposal or evidence.quote,
            note=claim.note,
            tags=claim.tags,
            said=(evidence.proposer or evidence.said).chunk.message.text,
            fact_kind=kind_to_store(claim, evidence, known),
            approval=evidence.quote if evidence.proposer else "",
            previous=known.value if known else "",
            until=last_day(claim, evidence, self._clock),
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

    # What a claim becomes

    def _store(self, claim: Claim, evidence: Evidence) -> None:
        """Write a fact, a lesson, a value in dispute or a candidate, as the evidence allows. Raises Refused."""
        known = self._known_fact(claim)
        if claim.retire and not known:
            raise Refused("there is no such fact to retire")
        plugin_doubt = self._plugin_doubt(claim, evidence, known)
        if evidence.source == "assistant":
            self._store_finding(claim, evidence, known)
        elif claim.kind == "candidate" and evidence.doubt != FOREIGN:
            self._writer.hold(claim, evidence)
        elif not evidence.doubt:
            self._writer.note(claim, evidence, known, doubt=plugin_doubt)
        elif known and self._is_doubtful_update(claim, evidence, known):
            self._writer.note(claim, evidence, known, doubt=evidence.doubt)
        else:
            self._unproven.append(claim)
            if evidence.doubt == FOREIGN or plugin_doubt:
                raise Refused(plugin_doubt or FOREIGN)
            self._writer.hold(claim, evidence, why=evidence.doubt)

    def _store_finding(self, claim: Claim, evidence: Evidence, known: Fact | None) -> None:
        if claim.kind == "fact" and claim.fact_kind == LESSON and not evidence.doubt:
            if known and not _may_be_revised_by_assistant(known):
                self._writer.hold(claim, evidence, why="the assistant's finding differs from a fact of the user's")
            else:
                in_project = claim._replace(scope="project")  # one repository must not teach all
                self._writer.note(in_project, evidence, known)
            return
        self._unproven.append(claim)
        self._writer.hold(claim, evidence, why=evidence.doubt or "only the assistant said it")

    def _is_doubtful_update(self, claim: Claim, evidence: Evidence, known: Fact) -> bool:
        """Whether the user did speak of a known fact, and the value is a reading of that, not another's words."""
        if claim.retire or evidence.doubt == FOREIGN:
            return False
        typed = distinctive_terms(evidence.said.own)
        if typed.isdisjoint(distinctive_terms(f"{claim.subject} {known.value} {claim.value}")):
            return False
        untyped = distinctive_terms(claim.value) - typed
        return not is_mostly_in(untyped, self._talk.around(evidence.said).stems)


def _when_said(supported: tuple[Claim, Evidence]) -> tuple[str, int]:
    _, evidence = supported
    message = evidence.said.chunk.message
    return message.time, message.seq


def _may_be_revised_by_assistant(fact: Fact) -> bool:
    """Whether a fact is a lesson that the user has neither stated, nor typed into the file, nor pinned."""
    if fact.by_assistant:
        return True
    is_noted_by_an_agent = all(version.at and not version.quote for version in fact.current)
    return fact.kind == LESSON and is_noted_by_an_agent and not is_pinned(fact)
