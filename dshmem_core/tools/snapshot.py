"""The snapshot: the brief and the current facts within a budget, kept steady through a session."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from pyroaring import FrozenBitMap
from xxhash import xxh3_64_hexdigest

from dshmem_core.base import replies
from dshmem_core.base.dates import days_between
from dshmem_core.base.errors import BusyError, PluginError
from dshmem_core.base.files import is_settled
from dshmem_core.base.masking import mask
from dshmem_core.base.text import drop_surrogates, escape_tags, fit_lines, fold, one_line, size, wrap_block
from dshmem_core.runtime.registry import RENDERER
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.brief import BRIEF, read_brief
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.tools.recall import is_shadowed
from hookspecs.brief import Briefing, BriefRenderer
from hookspecs.facts import Fact
from hookspecs.tools import Result

BUDGET = 6_000
_BRIEF_BYTES = BUDGET // 2 - 120  # its heading counts too
_MOST_FACTS = 400
_NEW_START_SECONDS, _KEEP_SECONDS, _MOST_SESSIONS = 12 * 3600, 7 * 86400, 500
_CUT = "(The rest is cut; the whole brief is in brief.md.)"


class Opening(NamedTuple):
    """What was so when a session started. Hosts re-send a snapshot that changes, so these must not."""

    subjects: list[tuple[str, str]]
    left_out: int
    today: str
    last_session: str


class _Sent(NamedTuple):
    opening: Opening
    version: object
    text: str
    when: float


def current_facts(catalog: FactIndex, caller: CallContext) -> FrozenBitMap:
    return catalog.index.labelled("current") & catalog.visible(caller.project.names)


def _newest(catalog: FactIndex, caller: CallContext) -> tuple[list[Fact], int]:
    """More facts than can fit, pinned first and then newest; and how many there are in all."""
    ids, index = current_facts(catalog, caller), catalog.index
    pinned = ids & index.labelled("tag:pinned")
    facts: list[Fact] = []
    room, shadowed = BUDGET, 0
    numbers = index.newest(pinned, _MOST_FACTS) + index.newest(ids - pinned, _MOST_FACTS)
    for start in range(0, len(numbers), 50):
        for fact in catalog.corpus(ids).records(numbers[start : start + 50]) if room > 0 else ():
            if is_shadowed(catalog, fact, caller.project.names):
                shadowed += 1
            else:
                facts.append(fact)
                room -= size(replies.statement(fact.fact, fact.value, 300))
    return facts, len(ids) - shadowed


def _again(catalog: FactIndex, caller: CallContext, opening: Opening) -> list[Fact]:
    """The subjects of an opening at their current values. A project's value takes the place of the user's."""
    facts: dict[int, Fact] = {}
    for id, subject in opening.subjects:
        rows = [row for row in catalog.named(subject) if not row.record.retired]
        rows = [row for row in rows if row.record.project in caller.project.names] or [
            row for row in rows if not row.record.project
        ]
        facts.update((row.number, row.record) for row in [row for row in rows if row.record.id == id] or rows[:1])
    return list(facts.values())


def _fit(renderer: BriefRenderer, briefing: Briefing, footer: str) -> tuple[str, int]:
    """The block within the budget, and how many facts it shows."""

    def rendered(count: int) -> str:
        facts = briefing.facts[:count]
        text = renderer.render(briefing._replace(facts=facts, left_out=briefing.left_out + len(briefing.facts) - count))
        if not isinstance(text, str):
            raise PluginError(f"The brief renderer returned {type(text).__name__}, not text")
        return drop_surrogates(text[: BUDGET + 1])

    room = BUDGET - size(wrap_block(footer))
    low, high = 0, len(briefing.facts)
    count = high
    while low < high:
        low, high = (count, high) if size(escape_tags(rendered(count))) <= room else (low, count - 1)
        count = (low + high + 1) // 2
    text = escape_tags(rendered(low))
    return wrap_block(fit_lines(text, room, "(The rest is cut; memory_recall finds it.)") + footer), low


def _compose(
    caller: CallContext, facts: list[Fact], opening: Opening, warnings: list[str], footer: str = ""
) -> tuple[str, Opening]:
    """The snapshot's text, and the opening narrowed to the facts that fitted."""
    runtime = caller.runtime
    brief, day, problem = read_brief(runtime.store.disk, runtime.clock)
    text = escape_tags(mask(brief.visible(caller.project.names)[: BUDGET * 4]))
    text = fit_lines(text, _BRIEF_BYTES, _CUT, per_line=len("> "))
    age = 0
    with suppress(ValueError):
        age = max(0, days_between(day, opening.today))
    briefing = Briefing(str(runtime.settings.memory_dir), facts, opening.left_out, caller.project.name, text, day, age)
    if opening.last_session:
        idle = max(0, days_between(opening.last_session, opening.today))
        briefing = briefing._replace(last_session=opening.last_session, idle_days=idle)
    warnings += filter(None, [problem])

    def fit(renderer: BriefRenderer) -> tuple[str, int]:
        notes = [footer, *(f"Warning: {one_line(warning, 300)}" for warning in warnings[:3])]
        return _fit(renderer, briefing, "".join(f"\n{note}" for note in notes if note))

    before = len(warnings)
    text, count = runtime.with_fallback(RENDERER, fit, warnings)
    if len(warnings) > before:  # once more, so that the text says so
        warnings.insert(0, warnings.pop())
        text, count = runtime.with_fallback(RENDERER, fit, [])
    left_out = opening.left_out + len(facts) - count
    return text, opening._replace(subjects=[(fact.id, fold(fact.fact)) for fact in facts[:count]], left_out=left_out)


def _open(
    caller: CallContext, catalog: FactIndex, last_session: str, footer: str = ""
) -> tuple[str, Opening, list[str]]:
    facts, total = _newest(catalog, caller)
    warnings = catalog.problems
    opening = Opening([], total - len(facts), caller.runtime.clock.today(), last_session)
    return (*_compose(caller, facts, opening, warnings, footer), warnings)


def _opening_file(caller: CallContext) -> Path:
    name = xxh3_64_hexdigest(repr((caller.session, caller.project.name)).encode())
    return caller.runtime.cache.folder.path / "openings" / name


def _keep(caller: CallContext, opening: Opening) -> None:
    """Leave the opening where another process, such as a hook's, can see what this session was shown."""
    with suppress(OSError):
        for path in caller.runtime.cache.folder.create("openings").iterdir():
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                path.unlink()
        _opening_file(caller).write_bytes(msgspec.msgpack.encode(opening))


def snapshot(caller: CallContext, *, nonblocking: bool) -> str:
    runtime, key = caller.runtime, (caller.session, caller.project.name)
    sent: _Sent | None = runtime.openings.get(key) if caller.session else None
    if sent and sent.when < time.time() - _NEW_START_SECONDS:  # a session that is taken up again starts anew
        sent = None
    last_session = sent.opening.last_session if sent else runtime.sessions.last_ended(caller.session)

    def build(catalog: FactIndex) -> _Sent:
        brief = runtime.store.disk.signature(BRIEF)
        version = (runtime, catalog.index.generation, brief if not brief or is_settled(brief) else object())
        if sent is None:
            text, opening, _ = _open(caller, catalog, last_session)
            return _Sent(opening, version, text, time.time())
        text = sent.text
        if version != sent.version:
            text = _compose(caller, _again(catalog, caller, sent.opening), sent.opening, catalog.problems)[0]
        return _Sent(sent.opening, version, text, time.time())

    try:
        now = runtime.store.read(build, nonblocking=nonblocking)
    except BusyError:
        if sent:
            return sent.text
        opening = Opening([], 0, runtime.clock.today(), last_session)
        if caller.session:
            _keep(caller, opening)
        return _compose(caller, [], opening, ["The facts are still being indexed; memory_recall will find them."])[0]
    if caller.session:
        runtime.openings.pop(key, None)
        runtime.openings[key] = now
        if sent is None:
            _keep(caller, now.opening)
            for old in list(runtime.openings)[:-_MOST_SESSIONS]:
                runtime.openings.pop(old, None)
    return now.text


def brief(caller: CallContext) -> Result:
    last_session = caller.runtime.sessions.last_ended(caller.session)

    def build(catalog: FactIndex) -> Result:
        facts = len(current_facts(catalog, caller))
        pending = len(catalog.index.labelled("pending") & catalog.visible(caller.project.names))
        counts = f"In all: {replies.plural(facts, 'fact')}, {replies.plural(pending, 'pending candidate')}."
        text, opening, warnings = _open(caller, catalog, last_session, counts)
        data = {"snapshot": text, "facts": facts, "pending_candidates": pending, "left_out": opening.left_out}
        return Result(text, data | {"project": caller.project.name or None, "warnings": warnings})

    return caller.runtime.store.read(build)


def shown_facts(catalog: FactIndex, caller: CallContext) -> list[Fact]:
    """The facts that this session's snapshot shows, also if another process made it."""
    if sent := caller.runtime.openings.get((caller.session, caller.project.name)):
        return _again(catalog, caller, sent.opening)
    try:
        opening = msgspec.msgpack.decode(_opening_file(caller).read_bytes(), type=Opening)
    except (OSError, msgspec.DecodeError):
        opening = _open(caller, catalog, "")[1]
    return _again(catalog, caller, opening)
