"""What a person has turned down, by retiring, rejecting or erasing it. The same words must not bring it back."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.text import fold
from dshmem_core.organize.applying.evidence import Evidence, Refused
from dshmem_core.organize.applying.reply import Claim
from dshmem_core.store.erasing.matching import DISTINCTIVE, MARK, Erased
from dshmem_core.store.records import evidence_of
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact, Version

WAS_ERASED = "it was erased; only a note brings it back"


def refuse_if_erased(view: View, erased: Erased, scope: Scope, claim: Claim, evidence: Evidence) -> None:
    """Raise Refused if the claim would store erased text, unless the person has noted that again."""
    if not erased:
        return
    if any(fold(row.record.value) == fold(claim.value) for row in view.by_subject(Fact, claim.subject, scope)):
        return
    texts = [claim.subject, claim.value, claim.note, *claim.tags, *claim.cues, evidence.quote, evidence.proposal]
    is_repeat = erased.was_stated(scope.projects or (USER,), claim.subject, claim.value)
    if is_repeat or MARK in claim.subject + claim.value or any(erased.is_in(text, DISTINCTIVE) for text in texts):
        raise Refused(WAS_ERASED)


def refuse_if_turned_down(view: View, clock: Clock, scope: Scope, claim: Claim, evidence: Evidence) -> None:
    """Raise Refused if a fact from the same words was retired, or a candidate like the claim was rejected."""
    ref = evidence.said.ref
    if any(_rests_on_same_words(fact, evidence) for fact in view.retired_facts().citing(ref)):
        raise Refused("a fact from these words was retired")

    from_this_message = list(view.candidates(scope, status="rejected").citing(ref))
    same_subject = [row.record for row in view.by_subject(Candidate, claim.subject, scope)]
    same_words = any(_rests_on_same_words(candidate, evidence) for candidate in from_this_message)
    rejected_since = any(
        _has_value(candidate, claim) and _was_rejected_since(candidate, evidence.said.chunk.message.time, clock)
        for candidate in from_this_message + same_subject
    )
    if same_words or rejected_since:
        raise Refused("it was rejected as a candidate")


def _was_rejected_since(candidate: Candidate, time: str, clock: Clock) -> bool:
    if candidate.status != "rejected":
        return False
    if candidate.rejected_at:
        return time <= candidate.rejected_at
    if candidate.last_seen:  # it was rejected by editing the file
        return time <= clock.at(candidate.last_seen)
    return False


def _has_value(candidate: Candidate, claim: Claim) -> bool:
    """Whether a candidate has the claim's value. One with no value stands for any."""
    return fold(candidate.value) in ("", fold(claim.value))


def _rests_on_same_words(record: Fact | Candidate, evidence: Evidence) -> bool:
    """Whether one of a record's quotes holds the new one, or is held by it. Of an approval, the proposal counts."""
    new_quote = fold(evidence.proposal or evidence.quote)
    for old in evidence_of(record):
        if isinstance(old, Version) and old.retired:
            continue  # the words that end one fact may well start another
        old_quote = fold(old.proposal if isinstance(old, Version) and old.proposal else old.quote)
        if old_quote and (old_quote in new_quote or new_quote in old_quote):
            return True
    return False
