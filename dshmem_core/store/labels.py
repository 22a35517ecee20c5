"""The labels under which the index files a record, so that a filter is one look-up.

A candidate's status is a label too. Nothing outside this package knows how labels are spelt.
"""

from dshmem_core.base.text import fold
from dshmem_core.cache.corpus import DAY_LABEL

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
DAY = DAY_LABEL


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
