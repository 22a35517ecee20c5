"""Giving a kind and cues to facts that lack them, with the requests that a run has to spare.

No value changes and none counts as confirmed. Each fact is asked about once.
"""

from typing import NamedTuple

from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.projects import named_project
from dshmem_core.base.text import size
from dshmem_core.organize.applying.reply import Description, parse_descriptions
from dshmem_core.organize.asking.material import shorten_fact
from dshmem_core.organize.ledger import editing_ledger, read_ledger, text_checksum
from dshmem_core.organize.reading.chunks import OVERHEAD_BYTES
from dshmem_core.organize.report import Report, likely_twins
from dshmem_core.organize.state import Run
from dshmem_core.runtime.registry import ORGANIZER
from dshmem_core.store.records import with_details_of
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from hookspecs.facts import Fact
from hookspecs.organizing import Prompt

MAX_FACTS = 40  # in one request
REPLY_TOKENS_PER_FACT = 100
MAX_FACTS_BYTES = 8_000
TICKET_PREFIX = "k"  # a ticket for sessions starts with "t"


class Question(NamedTuple):
    """One request about facts of one project."""

    facts: list[Fact]
    prompt: Prompt

    @property
    def ticket(self) -> str:
        """A name that is the same for as long as the same facts are next, so that it need not be stored."""
        return TICKET_PREFIX + text_checksum(self.prompt.user)


def next_question(run: Run) -> Question | None:
    """The request about the newest facts that lack a kind or cues; None if none does, or the organizer cannot ask."""
    runtime = run.runtime
    facts = runtime.store.read(lambda view: _next_facts(run, view))
    if not facts:
        return None
    describe = getattr(runtime.plugins.get(ORGANIZER, runtime.settings.organizer), "describe", None)
    if describe is None:
        return None
    return Question(facts, describe([shorten_fact(fact) for fact in facts]))


def _next_facts(run: Run, view: View) -> list[Fact]:
    runtime = run.runtime
    scope = ALL_PROJECTS if run.audience.project is None else Scope.of(run.audience.project)
    lacking = view.current_facts(scope).undescribed()
    if not lacking:
        return []
    asked = {*read_ledger(runtime.store.disk).ledger.described, *run.described}
    max_facts = min(MAX_FACTS, run.limits.reply_tokens // REPLY_TOKENS_PER_FACT)
    for name in lacking.count_by_project():
        if name and runtime.privacy.is_excluded("", named_project(name, runtime.settings.memory_dir)):
            continue
        facts: list[Fact] = []
        room = _room(run)
        for fact in lacking.within(Scope.only(name)):
            if fact.id in asked or fact.literal:  # what is literal may be a secret, and is not masked
                continue
            facts.append(fact)
            room -= size(fact.subject + shorten_fact(fact).value) + OVERHEAD_BYTES
            if len(facts) >= max_facts or room < 0:
                break
        if facts:
            return facts
    return []


def _room(run: Run) -> int:
    """The bytes that a request has for its facts. Half of a small model's prompt is left for the instructions."""
    room = min(MAX_FACTS_BYTES, run.runtime.settings.request_bytes)
    if run.limits.prompt_bytes:
        return min(room, run.limits.prompt_bytes // 2)
    return room


def apply_descriptions(run: Run, question: Question, text: str) -> None:
    """Write what a reply gives, and record that its facts were asked about. Raises BadReply, and writes nothing."""
    descriptions = parse_descriptions(text)

    def apply(transaction: Transaction) -> Report:
        report = Report()
        still_lacking = []
        for fact in question.facts:
            described = _describe(transaction, fact, descriptions.get(fact.id, Description()))
            if described != fact:
                report.described += 1
            if not (described.kind and described.cues):
                still_lacking.append(fact.id)
        for fact in question.facts:
            scope = Scope.of(named_project(fact.project, transaction.disk.root))
            report.twins += likely_twins(fact, transaction.view.current_facts(scope))
        if still_lacking:
            with editing_ledger(transaction, run.runtime.clock) as ledger:
                ledger.add_described(still_lacking)
        return report

    applied = run.write_undoably(apply)
    run.described.update(fact.id for fact in question.facts)
    run.report.add(applied)
    run.shown.add(applied)


def _describe(transaction: Transaction, asked: Fact, description: Description) -> Fact:
    """The fact with what it lacked. It stays as it is if it has changed meanwhile, or cannot be written."""
    for row in transaction.view.by_id(Fact, asked.id):
        if row.record != asked:
            continue
        new_cues = () if asked.cues else description.cues
        given = Fact(id="", fact="", history=(), kind=asked.kind or description.kind, cues=new_cues)
        try:
            described = with_details_of(asked, given)
            return asked if described == asked else transaction.update(row, described).record
        except (InputError, StoreError):  # such as a record in a damaged file, of which the run warns already
            break
    return asked
