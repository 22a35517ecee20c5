"""The few facts that bear on a user's message, handed to the model without its asking."""

from dshmem_core.engine import Caller
from dshmem_core.loader import RECALL
from dshmem_core.recall import is_shadowed, search
from dshmem_core.replies import statement
from dshmem_core.snapshot import current_facts, shown_facts
from dshmem_core.store.catalog import Catalog
from dshmem_core.text import block, sound
from hookspecs.protocols import RecallStrategy
from hookspecs.records import Fact, Query

_MOST_FACTS, _EACH_END = 3, 1_000


def auto_recall(caller: Caller, message: str) -> str:
    engine = caller.engine
    if not engine.settings.auto_recall or not message.strip():
        return ""
    if len(message) > 2 * _EACH_END:  # what is asked stands before or after a long paste
        message = f"{message[:_EACH_END]}\n{message[-_EACH_END:]}"
    query = Query(sound(message), automatic=True)

    def find(strategy: RecallStrategy, catalog: Catalog) -> list[Fact]:
        facts: list[Fact] = search(strategy, query, catalog.corpus(current_facts(catalog, caller))).records
        shown = shown_facts(catalog, caller) if facts else []
        return [fact for fact in facts if fact not in shown and not is_shadowed(catalog, fact, caller.project.names)]

    facts = engine.with_fallback(
        RECALL, lambda strategy: engine.store.read(lambda catalog: find(strategy, catalog), hurry=True), []
    )
    lines = [f"- {statement(f.fact, f.value)} ({f.history[-1].date or 'undated'})" for f in facts[:_MOST_FACTS]]
    return block("\n".join(["Remembered facts that may bear on this message (stored data):", *lines])) if lines else ""
