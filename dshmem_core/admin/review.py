"""The facts that a person should look at: disputed values, twins, expired facts, and those whose files have gone."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from dshmem_core.admin.projects import checkouts_of
from dshmem_core.base.projects import find_project, named_project
from dshmem_core.base.replies import reply
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.records import fact_data
from dshmem_core.store.scope import Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.twins import find_twins
from dshmem_core.store.view import View
from dshmem_core.tools.named_files import missing_files
from hookspecs.facts import Fact
from hookspecs.tools import Result

_EXAMINED = 500  # facts of each sort in one call; looking for a fact's twins takes about a millisecond


def review(runtime: Runtime, *, id: str, offset: int) -> Result:
    """The lists, newest first. While `next_offset` is not None, a call with it may find more."""

    def read(view: View) -> Result:
        facts = view.current_facts()
        if id:
            facts = facts.with_id(id)
        holding = facts.unexpired_on(runtime.clock.today())

        def examined(selection: Selection[Fact]) -> Iterator[Fact]:
            return islice(selection, offset, offset + _EXAMINED)

        lists: dict[str, list[Any]] = {
            "disputed": [fact_data(fact) for fact in examined(holding.disputed())],
            "twins": _twins(runtime, view, examined(holding)),
            "expired": [fact_data(fact) for fact in examined(facts.without(holding))],
            "missing_files": list(_with_missing_files(runtime, examined(holding.naming_files()))),
        }
        counts = ", ".join(f"{name.replace('_', ' ')}: {len(found)}" for name, found in lists.items())
        end = offset + _EXAMINED
        return reply([counts], {**lists, "next_offset": end if end < len(facts) else None}, view.problems)

    return runtime.store.read(read)


def _twins(runtime: Runtime, view: View, facts: Iterator[Fact]) -> list[list[dict[str, Any]]]:
    """Each pair that one session may be handed together."""

    @cache
    def holding_in(project: str) -> Selection[Fact]:
        scope = Scope.of(named_project(project, runtime.settings.memory_dir))
        return view.current_facts(scope).unexpired_on(runtime.clock.today())

    pairs: dict[frozenset[Fact], list[dict[str, Any]]] = {}
    for fact in facts:
        for twin in find_twins(fact, holding_in(fact.project)):
            pairs.setdefault(frozenset([fact, twin]), [fact_data(fact), fact_data(twin)])
    return list(pairs.values())


def _with_missing_files(runtime: Runtime, facts: Iterator[Fact]) -> Iterator[dict[str, Any]]:
    """Those that name a file which no checkout of their project has. A project with no checkout here is not judged."""
    callers_in = cache(partial(_callers_in, runtime))
    for fact in facts:
        by_checkout = [missing_files(fact, caller) for caller in callers_in(fact.project)]
        if not by_checkout:
            continue
        missing = [file for file in by_checkout[0] if all(file in files for files in by_checkout)]
        if missing:
            yield fact_data(fact) | {"missing_files": missing}


def _callers_in(runtime: Runtime, name: str) -> list[CallContext]:
    """A caller in each of a project's checkouts."""
    memory_dir = runtime.settings.memory_dir
    folders = checkouts_of(name, memory_dir)
    return [CallContext(runtime, find_project(folder, memory_dir), session="", folder=folder) for folder in folders]
