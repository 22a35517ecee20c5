"""Which facts a snapshot holds."""

from collections.abc import Iterable
from itertools import chain

import msgspec

from dshmem_core.base.projects import Project
from dshmem_core.base.replies import statement
from dshmem_core.base.text import size
from dshmem_core.store.scope import Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.view import View
from dshmem_core.tools.session_state import Baseline
from dshmem_core.tools.snapshot_text import SNAPSHOT_BYTES
from hookspecs.brief import BriefRenderer
from hookspecs.facts import Fact

_MAX_FACTS = 400  # more than any layout can fit
_VALUE_BYTES = 300  # of a value, roughly, that a layout shows


class Chosen(msgspec.Struct, frozen=True):
    """The facts for a new snapshot."""

    facts: list[Fact]
    """In order. They are usually more than will fit."""

    left_out: int
    """How many others apply."""


def choose_facts(view: View, project: Project, renderer: BriefRenderer) -> Chosen:
    """The renderer's choice, if it makes one; else the pinned facts and then the newest."""
    current = view.current_facts(Scope.of(project))
    choose = getattr(renderer, "choose", None)
    if choose:
        wanted: Iterable[Fact] = _real_ones(choose(current), current)
    else:
        pinned = current.tagged("pinned")
        wanted = chain(pinned, current.without(pinned))
    facts = _enough_to_fill(wanted)
    return Chosen(view.in_force(facts, project), len(current) - len(facts))


def _real_ones(answer: Iterable[object], current: Selection[Fact]) -> Iterable[Fact]:
    """Of a plugin's answer, each fact once, and only if it is one that the plugin was offered, unchanged."""
    seen = []
    for fact in answer:
        if not isinstance(fact, Fact):
            raise TypeError(f"choose must give Fact records, not {fact!r:.80}")
        if fact not in seen and fact in current.with_id(fact.id):
            seen.append(fact)
            yield fact


def _enough_to_fill(wanted: Iterable[Fact]) -> list[Fact]:
    """The first facts. They take twice the room that there is, since some may be shadowed, or be laid out briefly."""
    facts = []
    room = 2 * SNAPSHOT_BYTES
    for fact in wanted:
        facts.append(fact)
        room -= size(statement(fact.subject, fact.value, _VALUE_BYTES))
        if room <= 0 or len(facts) == _MAX_FACTS:
            break
    return facts


def current_values(view: View, project: Project, baseline: Baseline) -> list[Fact]:
    """The facts that now give a baseline's subjects their values. A project's takes the place of the user's."""
    facts: dict[Fact, None] = {}
    for shown in baseline.facts:
        in_force = view.resolve(shown.subject, project).in_force
        same = [fact for fact in in_force if fact.id == shown.id]
        facts.update(dict.fromkeys(same or in_force[:1]))
    return list(facts)
