"""The labels under which the index files a record, so that a filter is one look-up.

A candidate's status is a label too. Nothing outside this package knows how labels are spelt.
"""

import re

from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import DAY_LABEL
from dshmem_core.store.kinds import PINNED, kind_of
from dshmem_core.store.order import typed_positions
from hookspecs.facts import Candidate, Fact

CURRENT = "current"
RETIRED = "retired"
FORGOTTEN = "forgotten"  # in place of either of those, so that no usual selection has it
UNDONE = "undone"  # likewise, and in place of a candidate's status
SECRET = "secret"  # the file holds a secret that the index has masked
BY_LABEL = "by label"  # and only a label gave it away, so `literal` would show it
RENAMED = "renamed"  # it has former subjects or ids
DISPUTED = "disputed"
NAMES_FILES = "names files"  # a current value names files of its repository
TYPED = "typed"  # a current value was typed by hand, and does not say when
IMPORTED = "imported"  # an import gave its current value, and the user has not said that since
FROM_MARKDOWN = "from markdown"  # it has one of the labels IMPORTED_FROM
NUMBERED = "numbered"  # 0.1.0 imported it, under a subject such as `#607805 billing`

EXPIRING = "expiring"  # it has one of the labels UNTIL
REVISED = "revised"  # one of its values has ended, or will
UNDESCRIBED = "undescribed"  # it lacks a kind or cues, and no organizer has had its say

KIND = "kind:"
UNTIL = "until:"
PROJECT = "project:"
TAG = "tag:"
REF = "ref:"
FORMER_SUBJECT = "former subject:"
FORMER_ID = "former id:"
IMPORTED_AS = "imported as:"
IMPORTED_FROM = "imported from:"  # and the name of a Markdown file
ORIGIN = "origin:"  # and an item of `imported_from`
DAY = DAY_LABEL

_NUMBERED_SUBJECT = r"#\d{6,10} "
_SOURCE_FILE = r"[/:]([^/:]+\.md)(?:,|$)"  # as in `markdown:~/shop/NOTES.md, line 3`


def project(name: str) -> str:
    return PROJECT + name


def tag(name: str) -> str:
    return TAG + fold(name)


def former_subject(subject: str) -> str:
    return FORMER_SUBJECT + fold(subject)


def day(date: str) -> str:
    return DAY + date


def ref(message: str) -> str:
    return REF + message


def of_record(record: Fact | Candidate) -> list[str]:
    """The labels of a fact or a candidate, each once."""
    found = _of_fact(record) if isinstance(record, Fact) else _of_candidate(record)
    return list(dict.fromkeys(found))


def _of_candidate(candidate: Candidate) -> list[str]:
    state = UNDONE if candidate.undone_by else candidate.status
    found = [state, project(candidate.project), *map(tag, candidate.tags)]
    if candidate.ref:
        found.append(ref(candidate.ref))
    return found


def _state(fact: Fact) -> str:
    last = fact.history[-1]
    if last.undone_by:
        return UNDONE
    if fact.forgotten_at:
        return FORGOTTEN
    return RETIRED if last.retired else CURRENT


def _of_fact(fact: Fact) -> list[str]:
    found = [_state(fact), project(fact.project), KIND + kind_of(fact)]
    for name in fact.tags:
        if not (fact.by_assistant and fold(name) == PINNED):
            found.append(tag(name))
    if not fact.kind or not (fact.cues or fact.history[-1].quote):
        found.append(UNDESCRIBED)
    if fact.former_subjects or fact.former_ids:
        found.append(RENAMED)
        found += map(former_subject, fact.former_subjects)
        found += [FORMER_ID + id for id in fact.former_ids]
    return found + _of_versions(fact)


def _of_versions(fact: Fact) -> list[str]:
    found = []
    may_be_imported = bool(fact.source)
    for version in fact.history:
        found.append(day(version.date))
        if version.ref:
            found.append(ref(version.ref))
        if version.proposal_ref:
            found.append(ref(version.proposal_ref))
        if version.imported_as:
            may_be_imported = True
    if may_be_imported:
        found += _of_import(fact)

    for version in fact.current:
        if version.files:
            found.append(NAMES_FILES)
    if typed_positions(fact):
        found.append(TYPED)
    if fact.disputed:
        found.append(DISPUTED)
    until = fact.until
    if until:
        found += [EXPIRING, UNTIL + until]
    if len(fact.history) > 1 or fact.retired or until:
        found.append(REVISED)
    return found


def _of_import(fact: Fact) -> list[str]:
    """The labels that a fact has for having been imported; none if it was not."""
    found = [IMPORTED_AS + version.imported_as for version in fact.history if version.imported_as]
    found += [ORIGIN + origin for origin in fact.imported_from]
    is_as_imported = bool(fact.history[-1].imported_as)
    if fact.source and fact.subject.startswith("#") and re.match(_NUMBERED_SUBJECT, fact.subject):
        found.append(NUMBERED)
        is_as_imported = is_as_imported or len(fact.history) == 1
    if is_as_imported:
        for name in re.findall(_SOURCE_FILE, ",".join(fact.source)):
            found += [FROM_MARKDOWN, IMPORTED_FROM + name]
        if not fact.confirmed_at:
            found.append(IMPORTED)
    return found
