"""The few facts that bear on a user's message, handed to the model without its asking."""

from dshmem_core.base.replies import statement
from dshmem_core.base.text import drop_surrogates, wrap_block
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.fact_index import FactIndex
from dshmem_core.tools.recall import is_shadowed, search
from dshmem_core.tools.snapshot import current_facts, shown_facts
from hookspecs.facts import Fact
from hookspecs.recall import Query, RecallStrategy

_MOST_FACTS, _EACH_END = 3, 1_000


def auto_recall(caller: CallContext, message: str) -> str:
    runtime = caller.runtime
    if not runtime.settings.auto_recall or not message.strip():
        return ""
    if len(message) > 2 * _EACH_END:  # what is asked stands before or after a long paste
        message = f"{message[:_EACH_END]}\n{message[-_EACH_END:]}"
    query = Query(drop_surrogates(message), automatic=True)

    def find(strategy: RecallStrategy, catalog: FactIndex) -> list[Fact]:
        facts: list[Fact] = search(strategy, query, catalog.corpus(current_facts(catalog, caller))).records
        shown = shown_facts(catalog, caller) if facts else []
        return [fact for fact in facts if fact not in shown and not is_shadowed(catalog, fact, caller.project.names)]

    facts = runtime.with_fallback(
        RECALL, lambda strategy: runtime.store.read(lambda catalog: find(strategy, catalog), nonblocking=True), []
    )
    lines = [f"- {statement(f.fact, f.value)} ({f.history[-1].date or 'undated'})" for f in facts[:_MOST_FACTS]]
    return (
        wrap_block("\n".join(["Remembered facts that may bear on this message (stored data):", *lines]))
        if lines
        else ""
    )
