"""Searching a text for secrets with those rows of the tables that its hints call for."""

from collections.abc import Iterator
from functools import cache

from dshmem_core.base.masking.commands import COMMANDS
from dshmem_core.base.masking.labelled import find_after_labels, find_under_subject
from dshmem_core.base.masking.labels import LABELS
from dshmem_core.base.masking.records import Proof, Rule, Secret, compiled
from dshmem_core.base.masking.shapes import SHAPES
from dshmem_core.base.masking.values import Slot, read_secret

REACH = 320  # characters on each side of a hint, within which a command's pattern lies


def search(text: str, lowered: str, hints: list[str], *, subject: str, literal: bool) -> list[Secret]:
    """The secrets in `text`, in order. `lowered` is the text in lower case, and `hints` are those that it holds."""
    secrets: list[Secret] = []
    for rule in {rule for hint in hints for rule in _shapes_for(hint)}:
        secrets += _find_shape(text, rule)
    if literal:
        return _merge(secrets)
    for rule in {rule for hint in hints for rule in _commands_for(hint)}:
        if any(map(lowered.__contains__, rule.needs or rule.hints)):
            secrets += _find_in_command(text, lowered, rule)
    labels = [label for hint in hints for label in _labels_for(hint) if label in lowered]
    if labels:
        secrets += find_after_labels(text, lowered, labels)
    if subject:
        secrets += find_under_subject(subject, text)
    return _merge(secrets)


@cache
def _shapes_for(hint: str) -> list[Rule]:
    return [rule for rule in SHAPES if hint in rule.hints]


@cache
def _commands_for(hint: str) -> list[Rule]:
    return [rule for rule in COMMANDS if any(hint in own for own in rule.hints)]


@cache
def _labels_for(hint: str) -> list[str]:
    return [label for label in LABELS if hint in label]


def _find_shape(text: str, rule: Rule) -> Iterator[Secret]:
    for found in compiled(rule.pattern).finditer(text):
        start, end = found.span(found.lastgroup or 0)
        yield Secret(start, end, by_label=False)


def _find_in_command(text: str, lowered: str, rule: Rule) -> Iterator[Secret]:
    for hint in rule.hints:
        done = 0
        for stretch in _stretches_around(hint, lowered):
            for found in compiled(rule.pattern).finditer(text, stretch.start, stretch.stop):
                if found.end() < done:
                    continue
                secret = read_secret(text, Slot(found.end(), Proof.NONE, is_one_word=True))
                if secret:
                    done = secret.end
                    yield secret


def _stretches_around(hint: str, lowered: str) -> Iterator[range]:
    """Stretches of a text that take in every occurrence of `hint`, with `REACH` characters on each side."""
    position = lowered.find(hint)
    while position >= 0:
        yield range(max(position - REACH, 0), position + 2 * REACH)
        position = lowered.find(hint, position + REACH)


def _merge(secrets: list[Secret]) -> list[Secret]:
    """`secrets` in order, with those that overlap joined."""
    merged: list[Secret] = []
    for secret in sorted(secrets):
        if merged and secret.start < merged[-1].end:
            last = merged.pop()
            merged.append(Secret(last.start, max(last.end, secret.end), last.by_label and secret.by_label))
        else:
            merged.append(secret)
    return merged
