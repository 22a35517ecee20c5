"""Writing a claim that has passed its checks, as a version of a fact or as a candidate."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.projects import Project
from dshmem_core.base.text import fold
from dshmem_core.organize.applying.evidence import Evidence, Refused
from dshmem_core.organize.applying.reply import Claim
from dshmem_core.organize.applying.talk import Talk
from dshmem_core.organize.language.dating import supported_date, supported_end
from dshmem_core.organize.report import HeldCandidate, Report, StoredFact, likely_twins
from dshmem_core.store import candidates, notes
from dshmem_core.store.kinds import ASSISTANT, FACT, LESSON, RULE, kind_of
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact, Version


class Writer:
    """Writes the claims of one reply in one transaction, and adds each to the `report`."""

    def __init__(self, transaction: Transaction, clock: Clock, project: Project, talk: Talk, report: Report) -> None:
        self._transaction = transaction
        self._view = transaction.view
        self._clock = clock
        self._project = project
        self._scope = Scope.of(project)
        self._talk = talk
        self._report = report

    def note(self, claim: Claim, evidence: Evidence, known: Fact | None, *, doubt: str = "") -> None:
        """Write a version. With a `doubt`, it stands beside the current value, not in its place. Raises Refused."""
        version = self._version(claim, evidence, known)._replace(disputed=bool(doubt))
        kind = kind_to_store(claim, evidence, known)
        if known and (doubt or claim.retire):
            kind = kind_of(known)
        draft = Fact(
            id=self._id_to_change(claim, evidence),
            fact=claim.subject,
            history=(version,),
            tags=claim.tags,
            kind=kind,
            cues=claim.cues,
        )
        scope = "" if claim.retire else claim.scope
        noted = notes.note(self._transaction, self._clock, draft, self._project, scope=scope, live=False)

        if noted.status == "yielded":
            raise Refused("that value has since been corrected by hand")
        if noted.status == "unchanged":
            self._report.confirmed += 1
            return
        stored = StoredFact(
            fact=claim.subject,
            value=claim.value,
            quote=evidence.quote,
            ref=evidence.said.ref,
            id=noted.fact.id,
            project=noted.fact.project,
            by=version.by,
            proposal=evidence.proposal,
        )
        self._report_version(stored, noted, doubt)

    def _report_version(self, stored: StoredFact, noted: notes.Noted, doubt: str) -> None:
        fact = noted.fact
        if noted.status == "created" and not fact.disputed:
            self._report.added.append(stored)
            self._report.twins += likely_twins(fact, self._view.current_facts(self._scope))
            return
        if noted.previous:
            withheld = self._view.withheld(self._scope)
            stored.previous = withheld.old_value(fact.subject, noted.previous) if withheld else noted.previous
            stored.retired = fact.retired
        elif fact.disputed and noted.status != "backdated":
            stored.why = f"{doubt or 'it is not known which value is later'}, so both are shown"
        else:
            stored.why = "an earlier value; a later one stays current"
        self._report.changed.append(stored)

    def _id_to_change(self, claim: Claim, evidence: Evidence) -> str:
        """The id of the fact that a claim changes; empty if it is to be found, or made, by its subject."""
        known = facts_with_id(self._view, claim)
        if not known or evidence.source == "assistant":
            return ""
        if claim.scope == "project" and not known[0].project and not claim.retire:
            return ""  # the project gets a value of its own
        return claim.id

    def _version(self, claim: Claim, evidence: Evidence, known: Fact | None) -> Version:
        at = _said_at(evidence, self._clock)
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
            until=last_day(claim, evidence, self._clock),
            by=ASSISTANT if evidence.source == "assistant" else "",
            proposal=evidence.proposal,
            proposal_ref=evidence.proposer.ref if evidence.proposer else "",
        )

    def _reason(self, claim: Claim, evidence: Evidence) -> str:
        """The claim's note, unless that carries an order from foreign text."""
        typed = evidence.said.own if evidence.said.role == "user" else ""
        if self._talk.repeats_foreign_order(claim.note, but_for=typed):
            return ""
        return claim.note

    def hold(self, claim: Claim, evidence: Evidence, *, why: str = "") -> None:
        """Write a candidate. Raises Refused if the matter is settled already."""
        if claim.retire:
            raise Refused(why or "a candidate cannot retire a fact")
        if self._is_already_a_fact(claim):
            raise Refused("it is already a fact")
        at = _said_at(evidence, self._clock)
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
        project = Project() if claim.scope == "user" else self._project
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


def facts_with_id(view: View, claim: Claim) -> list[Fact]:
    """The facts that have the id which a claim gives, if it gives one."""
    if not claim.id:
        return []
    return [row.record for row in view.by_id(Fact, claim.id)]


def kind_to_store(claim: Claim, evidence: Evidence, known: Fact | None) -> str:
    """The fact's kind. There always is one, so that no text becomes a rule by its wording alone."""
    if evidence.source == "assistant":
        return LESSON if claim.fact_kind == LESSON else FACT
    if known and (known.kind == RULE or not claim.fact_kind):
        return kind_of(known)
    return claim.fact_kind or FACT


def last_day(claim: Claim, evidence: Evidence, clock: Clock) -> str:
    """The claim's `until`, if what was said supports it; else empty."""
    said_on = clock.day(_said_at(evidence, clock))
    return supported_end(claim.until, f"{evidence.said.own} {evidence.proposal}", said_on=said_on)


def _said_at(evidence: Evidence, clock: Clock) -> str:
    """A message's time, but never a future one, which would outrank all that the user says until then."""
    return min(evidence.said.chunk.message.time, clock.now())
