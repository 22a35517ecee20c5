"""Reading a model's reply: finding the JSON object in its text, and the proposals in that object."""

import json
import re
from typing import Any, Literal, NamedTuple

import msgspec

from dshmem_core.base.masking import MASK, mask, mask_value
from dshmem_core.base.text import drop_surrogates, fold
from dshmem_core.organize.model import BadReply
from dshmem_core.organize.report import Refusal
from dshmem_core.store.kinds import FACT, LESSON, RULE

MAX_PROPOSALS = 500  # in one reply
MAX_REFUSED_CHARACTERS = 200  # of a refused subject or value, in the report

MAX_CUES = 16  # of one proposal
MAX_CUE_CHARACTERS = 80

_KEYS = ("facts", "candidates", "brief", "project_brief")
_LIST_START = r'\[\s*\{\s*"(?!(?:facts|candidates|brief|project_brief)")'  # of proposals, with no object around it
_OBJECT_START = r'\{\s*(?:["}]|\Z)'  # a brace that is followed by a key, by its partner or by nothing
_THINKING_START = r"<think(?:ing)?>"
_THINKING_END = r"</think(?:ing)?>"
_LANDMARK = re.compile(
    f"(?P<object>{_LIST_START}|{_OBJECT_START})|(?P<thinking>{_THINKING_START})|(?P<thought>{_THINKING_END})"
)

# Numbers stay as they were written, since a value of 3.10 is not 3.1.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)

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
    """Raises msgspec.ValidationError."""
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


def find_json_object(text: str) -> dict[str, Any]:
    """The one JSON object among any reasoning, code fences and prose; a bare list is its `facts`. Raises BadReply."""
    objects = _objects_after_reasoning(text)
    if not _is_only_empty_object(text):  # in prose, {} is no answer
        objects = [found for found in objects if found]
    if not objects:
        raise BadReply("The model's reply holds no JSON object.")
    if any(found != objects[0] for found in objects):
        raise BadReply("The model's reply holds more than one JSON object.")
    return objects[0]


def _objects_after_reasoning(text: str) -> list[dict[str, Any]]:
    """The JSON objects that follow the model's reasoning. Raises BadReply if one is broken, or the reasoning is."""
    objects: list[dict[str, Any]] = []
    broken: Exception | None = None
    is_thinking = False
    position = 0
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if landmark["thinking"]:
            is_thinking = True
        elif landmark["thought"]:  # all that came before was reasoning, even with no opening tag
            is_thinking = False
            objects = []
            broken = None
        elif not is_thinking and not broken:  # what follows a broken object's brace is a part of it
            try:
                found, position = _DECODER.raw_decode(text, landmark.start())
            except (ValueError, RecursionError) as error:
                if not _is_sketch(text, error):
                    broken = error
            else:
                objects.append({"facts": found} if isinstance(found, list) else found)

    if is_thinking or (broken and _ends_inside_object(text)):
        raise BadReply("The model's reply is cut off.", cut_off=True)
    if broken:
        raise BadReply(f"The model's reply is not valid JSON ({broken}).")
    return objects


def _is_sketch(text: str, error: Exception) -> bool:
    """Whether decoding stopped at an ellipsis, as in prose about the format: `{"facts": [...]}`."""
    return isinstance(error, json.JSONDecodeError) and text.startswith(("...", "…"), error.pos)


def _ends_inside_object(text: str) -> bool:
    return not text.rstrip("` \n").endswith(("}", "]")) or text.count("{") > text.count("}")


def _is_only_empty_object(text: str) -> bool:
    """Whether, reasoning and a code fence aside, the reply is just `{}`."""
    answer = re.split(_THINKING_END, text)[-1]
    return re.sub(r"[`\s]|json", "", answer) == "{}"
