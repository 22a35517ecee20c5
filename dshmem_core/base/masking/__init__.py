"""Finding secrets in text and masking them: by their shape, or by the label that stands next to them.

The patterns are tables, in `shapes`, `commands`, `links`, `columns`, `nearby`, `leading` and `harmless`; `labels` and
`words` hold the vocabulary. Nothing is imported or compiled until a text needs it, and time is linear in its length.
"""

from typing import Literal

from dshmem_core.base.masking.hints import hints_in, may_hold_secret, those_with_hints
from dshmem_core.base.masking.records import MASK, Secret, lower_in_place

__all__ = [
    "LITERAL_ADVICE",
    "MASK",
    "MASKED_NOTICE",
    "MaskedBy",
    "Secret",
    "find_secrets",
    "mask",
    "mask_repeats",
    "mask_value",
    "may_hold_secret",
    "those_with_hints",
]

MaskedBy = Literal["shape", "label"]
"""How a secret was known: by a key's own shape, or only by a label such as "password" beside it."""

LITERAL_ADVICE = "If it is no secret, `literal: true` (--literal) on a note stores it as typed."
MASKED_NOTICE = f"A secret was masked as {MASK}; secrets are never stored or shown."
MIN_REPEAT = 6  # characters; a shorter secret may stand in other text by chance
MAX_ROUNDS = 8  # of masking; a text that still has secrets after these was built for it, and is masked whole


def find_secrets(text: str) -> list[Secret]:
    """The secrets in `text`, in order and not overlapping. Masked text has none."""
    return _find("", text, literal=False)


def mask(text: str, *, literal: bool = False) -> str:
    """`text` with its secrets replaced. With `literal`, labels count for nothing, and only known shapes are masked."""
    return _mask("", text, literal=literal)


def mask_value(subject: str, value: str, *, literal: bool = False) -> str:
    """A fact's value, masked also when only its subject ("database password") shows that it is a secret."""
    if literal or not may_hold_secret(subject):
        return _mask("", value, literal=literal)
    return _mask(subject, value, literal=False)


def mask_repeats(text: str, *, subject: str, value: str) -> str:
    """`text`, such as a fact's note, with the secrets of that fact's value masked in it too, label or no label."""
    for secret in _find(subject if may_hold_secret(subject) else "", value, literal=False):
        typed = value[secret.start : secret.end]
        if typed == value or (len(typed) >= MIN_REPEAT and not typed.isalpha()):  # "admin" may be an ordinary word too
            text = text.replace(typed, MASK)
    return text


def _mask(subject: str, text: str, *, literal: bool) -> str:
    # Masking changes the surroundings of what is left, so it is repeated until there is nothing more to find.
    rounds = 0
    while secrets := _find(subject, text, literal=literal):
        rounds += 1
        if rounds > MAX_ROUNDS:
            return MASK
        text = _replace(text, secrets)
    return text


def _find(subject: str, text: str, *, literal: bool) -> list[Secret]:
    if not text:
        return []
    lowered = lower_in_place(text)
    hints = hints_in(lowered)
    if not hints and not subject:
        return []
    from dshmem_core.base.masking.search import search  # every command imports this module, and few need the tables

    return search(text, lowered, hints, subject=subject, literal=literal)


def _replace(text: str, secrets: list[Secret]) -> str:
    parts = []
    done = 0
    for secret in secrets:
        parts += [text[done : secret.start], MASK]
        done = secret.end
    return "".join(parts) + text[done:]
