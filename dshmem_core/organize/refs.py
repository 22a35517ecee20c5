"""Refs in the lines of the brief. There a long session id is cut to a start that no other session's has."""

import re
from collections.abc import Iterable, Mapping

MIN_ID_CHARACTERS = 8  # of a shortened id
MAX_WHOLE_ID_CHARACTERS = 16  # an id up to this length stays whole

REF = re.compile(
    r"""
    [\[(]? (?:ref:?[ ]?)?              # a bracket and a label, which go if the ref does
    (?<![\w-])
    (?P<ref>
        [a-z][\w-]{0,40} : (?!//)      # the host, which is not a URL's scheme
        [^\s\#\[\](),]{1,200}          # the session
        \#\d+                          # the message
    )
    [\])]?
    """,
    re.ASCII | re.VERBOSE,
)


def short_keys(keys: Iterable[str]) -> dict[str, str]:
    """The short form of each of these session keys, `host:id`, that has a long id."""
    ordered = sorted(set(keys))
    short = {}
    for position, key in enumerate(ordered):
        host, _, id = key.partition(":")
        if len(id) > MAX_WHOLE_ID_CHARACTERS:
            neighbours = [other for other in ordered[max(0, position - 1) : position + 2] if other != key]
            shared = max((_shared_length(key, other) for other in neighbours), default=0)
            short[key] = key[: max(shared + 1, len(f"{host}:") + MIN_ID_CHARACTERS)]
    return short


def _shared_length(one: str, other: str) -> int:
    """How many characters two texts have in common at their start."""
    for position, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return position
    return min(len(one), len(other))


def shortened(line: str, short: Mapping[str, str]) -> str:
    """The line with the short form of each ref that has one."""

    def shorten(found: re.Match[str]) -> str:
        key = found["ref"].rpartition("#")[0]
        return found[0].replace(key, short.get(key, key))

    return REF.sub(shorten, line)


def stands_for(written: str, key: str) -> bool:
    """Whether `written` is a session's key, or a short form of it."""
    return written == key or (key.startswith(written) and len(written.partition(":")[2]) >= MIN_ID_CHARACTERS)


def is_same_message(written: str, ref: str) -> bool:
    """Whether `written` is this ref, or a short form of it."""
    written_key, _, written_seq = written.rpartition("#")
    key, _, seq = ref.rpartition("#")
    return written_seq == seq and stands_for(written_key, key)
