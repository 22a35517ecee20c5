"""Reading a model's reply as claims and a brief, with its secrets masked."""

import json
import re
from typing import Any, Literal, NamedTuple

import msgspec

from dshmem_core.base.masking import MASK, mask, mask_value
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.applying.reply_json import find_json_object
from dshmem_core.organize.model import BadReply
from dshmem_core.organize.report import Refusal
from dshmem_core.store.kinds import FACT, LESSON, RULE

MAX_PROPOSALS = 500  # in one reply
MAX_REFUSED_CHARACTERS = 200  # of a refused subject or value, in the report

MAX_CUES = 16  # of one proposal
MAX_CUE_CHARACTERS = 80

_KEYS = ("facts", "candidates", "brief", "project_brief")

Kind = Literal["fact", "candidate"]


class Claim(NamedTuple):
    """A fact or a candidate as the model proposes it, with its secrets masked. Nothing in it is checked yet."""

    kind: Kind
    subject: str
    value: str
    quote: str
    """The words that are said to prove it."""
    id: str
    """Of the known fact that it changes; else empty."""
    tags: tuple[str, ...]
    note: str
    scope: str
    """`user`, `project` or empty."""
    date: str
    """When it is said to have become true."""
    fact_kind: str
    """`rule`, `lesson`, `fact` or empty."""
    cues: tuple[str, ...]
    until: str
    retire: bool
    proposal: str
    """The second quote of an approval. It should be the assistant's, but models swap the two."""


class Description(NamedTuple):
    """What the model gives a stored fact that lacked it."""

    kind: str = ""
    cues: tuple[str, ...] = ()


class Reply(NamedTuple):
    """What the model proposes for one batch."""

    claims: list[Claim]
    malformed: list[Refusal]
    """The items that could not be read as claims."""
    brief: str
    """The new general part of the brief; empty to leave it."""
    project_brief: str
    """The same for the project's part."""

    @property
    def has_brief(self) -> bool:
        return bool(self.brief or self.project_brief)


class _Item(msgspec.Struct):
    """An item of `facts` or `candidates`, as it must be written."""

    fact: str
    value: str = ""
    quote: str = ""
    id: str = ""
    tags: list[str] | str = []
    note: str = ""
    scope: str = ""
    date: str = ""
    kind: str = ""
    cues: list[str] | str = []
    until: str = ""
    retire: str = ""
    proposal: str = ""
    approval: str = ""
    """Another name for the second quote."""


class _Described(msgspec.Struct):
    """An item of the answer about facts that lack a kind or cues."""

    id: str
    kind: str | None = None
    cues: list[str] | str | None = None


def refusal(subject: str, value: str, why: str, ref: str = "") -> Refusal:
    """The report's item for something that the model wrote, cut to size."""
    return Refusal(subject[:MAX_REFUSED_CHARACTERS], value[:MAX_REFUSED_CHARACTERS], why, ref)


def parse_reply(text: str) -> Reply:
    """The proposals in a reply. A malformed one is set aside; raises BadReply if the whole has the wrong shape."""
    answer = find_json_object(text)
    if answer and not any(key in answer for key in _KEYS):
        raise BadReply(f"The model's JSON has none of the keys {', '.join(_KEYS)}.")
    items: dict[Kind, list[object]] = {"fact": _list_at(answer, "facts"), "candidate": _list_at(answer, "candidates")}
    brief = _text_at(answer, "brief")
    project_brief = _text_at(answer, "project_brief")
    count = len(items["fact"]) + len(items["candidate"])
    if count > MAX_PROPOSALS:
        raise BadReply(f"The model's reply has {count} proposals; the limit is {MAX_PROPOSALS}.")

    claims = []
    malformed = []
    for kind, items_of_kind in items.items():
        for item in items_of_kind:
            try:
                claims.append(_to_claim(kind, item))
            except msgspec.ValidationError as error:
                malformed.append(refusal(_clean(str(item)), "", f"it is malformed: {error}"))
    if malformed and not claims:
        raise BadReply(f"Every proposal in the model's reply is malformed. The first: {malformed[0].why}.")
    return Reply(claims, malformed, brief, project_brief)


def parse_descriptions(text: str) -> dict[str, Description]:
    """The kind and cues that a reply gives each fact, by its id. Raises BadReply if the whole has the wrong shape."""
    descriptions = {}
    for written in _list_at(find_json_object(text), "facts"):
        try:
            item = msgspec.convert(written, _Described)
        except msgspec.ValidationError:
            continue  # that fact stays as it is
        descriptions[item.id] = Description(_known_kind(item.kind or ""), _clean_cues(item.cues or []))
    return descriptions


def _list_at(answer: dict[str, Any], key: str) -> list[object]:
    value = answer.get(key) or []
    if not isinstance(value, list):
        raise BadReply(f'In the model\'s reply, "{key}" is not a list.')
    return value


def _text_at(answer: dict[str, Any], key: str) -> str:
    value = answer.get(key) or ""
    if not isinstance(value, str):
        raise BadReply(f'In the model\'s reply, "{key}" is not text.')
    return value


def _clean(text: str) -> str:
    return mask(drop_surrogates(text))


def _to_claim(kind: Kind, written: object) -> Claim:
    """The claim that an item of the reply makes. Raises msgspec.ValidationError."""
    if isinstance(written, dict):
        written = {key: _spell_boolean(value) for key, value in written.items() if value is not None}
    item = msgspec.convert(written, _Item)
    subject = _clean(item.fact).strip()
    return Claim(
        kind=kind,
        subject=subject,
        value=mask_value(subject, drop_surrogates(item.value).strip()),
        quote=_clean(item.quote).strip(),
        id=drop_surrogates(item.id),
        tags=_clean_tags(item.tags),
        note=_clean(item.note),
        scope=item.scope if item.scope in ("user", "project") else "",
        date=item.date,
        fact_kind=_known_kind(item.kind),
        cues=_clean_cues(item.cues),
        until=item.until,
        retire=fold(item.retire) in ("true", "yes", "1"),
        proposal=_clean(item.proposal or item.approval).strip(),
    )


def _known_kind(written: str) -> str:
    kind = fold(written)
    return kind if kind in (RULE, LESSON, FACT) else ""


def _clean_cues(written: list[str] | str) -> tuple[str, ...]:
    if isinstance(written, str):
        written = re.split("[,，、]", written)
    cues = [_clean(cue).strip() for cue in written]
    return tuple(cue for cue in cues if 0 < len(cue) <= MAX_CUE_CHARACTERS and MASK not in cue)[:MAX_CUES]


def _spell_boolean(value: object) -> object:
    if isinstance(value, bool):
        return json.dumps(value)
    return value


def _clean_tags(written: list[str] | str) -> tuple[str, ...]:
    if isinstance(written, str):
        written = [written]
    tags = [_clean(tag).strip() for tag in written]
    return tuple(tag for tag in tags if tag and fold(tag) != "pinned")  # only a person, or their agent, pins
