"""Auto-recall: the few facts that bear on a user's message, handed to the model without its asking."""

from dshmem_core.base.replies import statement
from dshmem_core.base.text import drop_surrogates, wrap_block
from dshmem_core.runtime.registry import RECALL
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools.searching import search
from dshmem_core.tools.session_state import SessionStates
from dshmem_core.tools.snapshot import shown_facts
from hookspecs.facts import Fact
from hookspecs.recall import Query, RecallStrategy

_MAX_FACTS = 3
_END_CHARACTERS = 1_000  # of a long message only the two ends count: what is asked stands before or after a paste
_HEADING = "Remembered facts that may bear on this message (stored data):"


def auto_recall(context: CallContext, states: SessionStates, message: str) -> str:
    """A block with the strong matches that the session's snapshot lacks; empty if there are none."""
    runtime = context.runtime
    if not runtime.settings.auto_recall or not message.strip():
        return ""
    if len(message) > 2 * _END_CHARACTERS:
        message = f"{message[:_END_CHARACTERS]}\n{message[-_END_CHARACTERS:]}"
    query = Query(drop_surrogates(message), automatic=True)

    def find(view: View, strategy: RecallStrategy) -> list[Fact]:
        facts = search(strategy, query, view.current_facts(Scope.of(context.project)).corpus()).records
        if not facts:
            return []
        facts = view.in_force(facts, context.project)
        shown = shown_facts(context, states, view, facts)
        return [fact for fact in facts if fact not in shown]

    def ask(strategy: RecallStrategy) -> list[Fact]:
        return runtime.store.read(lambda view: find(view, strategy), nonblocking=True)

    facts = runtime.with_fallback(RECALL, ask, [])
    if not facts:
        return ""
    lines = [_HEADING]
    for fact in facts[:_MAX_FACTS]:
        lines.append(f"- {statement(fact.subject, fact.value)} ({fact.history[-1].date or 'undated'})")
    return wrap_block("\n".join(lines))
