"""Which facts a snapshot holds. They are chosen by worth, and a value is shown whole or not at all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile

from dshmem_core.base.text import fold, size
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.kinds import FACT, PINNED, RULE, kind_of
from dshmem_core.store.order import last_word
from dshmem_core.store.scope import USER, Scope
from dshmem_core.store.selection import Selection
from dshmem_core.store.twins import with_twins_together
from dshmem_core.store.view import View
from dshmem_core.tools.serving import holding_now, unexpired_facts
from dshmem_core.tools.session_state import Contents
from dshmem_core.tools.wording import line_size
from hookspecs.brief import BriefRenderer
from hookspecs.facts import Fact

_MAX_READ = 400  # facts of each sort; more than fit
_LOOKED_UP_AT_ONCE = 25
_MAX_MISSES = 8  # after so many facts of one sort that do not fit, the rest are not tried
_MAX_TOPICS = 12
_LONG_VALUE_BYTES = 700  # unless there is room for everything, a longer one is only named, or it would crowd others out
_MAX_NAME_BYTES = 120  # a longer subject is a sentence, and is not listed
_DETAIL_TAGS = ("detail", "relation")  # an imported fact with one of these comes last

# What a layout is expected to spend, in bytes. If it spends more, the last facts are dropped.
_HEADING_BYTES = 70
_NAME_BYTES = len("; ")
_TOPIC_BYTES = len(" (12), ")
_RULE_BYTES = len("- : \n")  # a rule stands without its date and place

# The most that each part takes of the room that is left for it, so that some remains for those after it.
_PINNED_SHARE = 0.9
_NOTED_SHARE = 0.35
_RULES_SHARE = 0.88
_MINOR_RULES_SHARE = 0.4  # imported rules that are tagged as details
_BRIEF_SHARE = 0.65
_NAMES_SHARE = 0.6
_MAX_NAMES_BYTES = 2_000
_TOPICS_SHARE = 0.3


class _Packing:
    """A snapshot's contents in the making, with the room that is left."""

    def __init__(self, context: CallContext, view: View, room: int) -> None:
        self._context = context
        self._view = view
        self.room = room
        self.facts: list[Fact] = []
        self.named: dict[str, Fact] = {}  # by folded subject

        self._repeated: set[str] = set()  # of the folded subjects that have been read, those of several records

        self.settled: set[Fact] = set()
        """The records that are shown, or that are shadowed and so never will be."""

    def show(self, facts: Iterable[Fact], share: float = 1, *, max_bytes: int | None = None) -> list[Fact]:
        """Take in as many of the first facts as fit a share of the room. Returns those that were tried and did not."""
        floor = self.room * (1 - share)
        misses = []
        for key, record in self._read(facts):
            if record in self.settled:
                continue
            needed = _expected_size(record)
            if self.room - needed < floor or (max_bytes and needed > max_bytes):
                misses.append(record)
                if len(misses) == _MAX_MISSES:
                    break
                continue
            self.settled.add(record)
            for fact in self._in_force(key, record):
                if fact == record or fact not in self.facts:
                    self.facts.append(fact)
                    self.room -= needed
                    self._unname(key, fact)
        return misses

    def name(self, facts: Iterable[Fact], share: float) -> None:
        """List the subjects of as many of the first facts as fit a share of the room."""
        floor = self.room - min(self.room * share, _MAX_NAMES_BYTES)
        for key, record in self._read(facts):
            needed = size(record.subject) + _NAME_BYTES
            if record in self.settled or needed > _MAX_NAME_BYTES or key in self.named:
                continue
            if self.room - needed < floor:
                break
            for fact in self._in_force(key, record):
                self.named[key] = fact
                self.room -= needed

    def _read(self, facts: Iterable[Fact]) -> Iterator[tuple[str, Fact]]:
        """The first facts, each after its folded subject. One look-up serves many of them."""
        first = islice(facts, _MAX_READ)
        while some := list(islice(first, _LOOKED_UP_AT_ONCE)):
            keys = [fold(fact.subject) for fact in some]
            self._repeated |= self._view.repeated_among(keys)
            yield from zip(keys, some, strict=True)

    def _in_force(self, key: str, record: Fact) -> list[Fact]:
        return self._view.in_force([record], self._context.project) if key in self._repeated else [record]

    def _unname(self, key: str, fact: Fact) -> None:
        if key in self.named:
            del self.named[key]
            self.room += size(fact.subject) + _NAME_BYTES


def _expected_size(fact: Fact) -> int:
    if kind_of(fact) == RULE:
        return size(fact.subject) + size(fact.value) + _RULE_BYTES
    return line_size(fact)


def choose_contents(
    context: CallContext, view: View, renderer: BriefRenderer, *, room: int, brief_bytes: int, noted_since: str
) -> Contents:
    """The contents of a new snapshot, in `room` bytes. The brief would take `brief_bytes` if it had its way.

    `noted_since` is the time at which the session began, if it has had a snapshot before.
    """
    facts = unexpired_facts(view, context)
    packing = _Packing(context, view, room)
    choose = getattr(renderer, "choose", None)
    if choose:
        packing.room -= brief_bytes
        packing.show(_real_ones(choose(facts), facts))
        return Contents(packing.facts, left_out=len(facts) - len(packing.settled), brief_bytes=brief_bytes)

    pinned = facts.tagged(PINNED)
    imported = facts.imported().without(pinned)
    own = facts.without(imported)
    rules = own.of_kind(RULE)
    packing.room -= _HEADING_BYTES * (1 + bool(pinned) + bool(rules) + bool(brief_bytes))
    packing.show(pinned, _PINNED_SHARE)
    if noted_since:
        packing.show(takewhile(lambda fact: last_word(fact) >= noted_since, own), _NOTED_SHARE)
    newest_rules = _first_bytes_of(rules, 3 * room)
    stated_first = sorted(newest_rules, key=lambda rule: rule.kind != RULE)  # before those that we guessed
    packing.show(stated_first, _RULES_SHARE)
    packing.name(chain(pinned, stated_first), _NAMES_SHARE)

    others = own.without(rules).without(pinned)
    if others:
        brief_bytes = min(brief_bytes, int(packing.room * _BRIEF_SHARE))
    brief_bytes = max(0, min(brief_bytes, packing.room))
    packing.room -= brief_bytes

    topics: list[tuple[str, int]] = []
    if _all_fit(others, packing.room):
        packing.show(others)
    else:
        packing.room -= 2 * _HEADING_BYTES
        personal = others.within(Scope.only(USER)).of_kind(FACT)
        packing.name(personal, _NAMES_SHARE)
        topics = _topics(others.without(personal) or others, packing.room * _TOPICS_SHARE)
        packing.room -= sum(size(tag) + _TOPIC_BYTES for tag, _ in topics)
        too_long = packing.show(others, max_bytes=_LONG_VALUE_BYTES)
        packing.name([fact for fact in too_long if line_size(fact) > _LONG_VALUE_BYTES], share=1)
    if imported:
        topics += _add_imported(packing, imported, has_topics=bool(topics))

    left_out = len(facts) - len(packing.settled)
    return Contents(with_twins_together(packing.facts), list(packing.named.values()), topics, left_out, brief_bytes)


def _add_imported(packing: _Packing, imported: Selection[Fact], *, has_topics: bool) -> list[tuple[str, int]]:
    """Fill the room that the user's own facts have left: rules, other statements, then details. Returns topics."""
    rules = imported.of_kind(RULE)
    minor_rules = rules.tagged(*_DETAIL_TAGS)
    main_rules = rules.without(minor_rules)
    details = imported.without(rules).tagged(*_DETAIL_TAGS)
    others = imported.without(rules).without(details)
    packing.room -= _HEADING_BYTES * bool(rules)
    if _all_fit(imported, packing.room):
        packing.show(chain(main_rules, minor_rules, others, details))
        return []
    packing.room -= 2 * _HEADING_BYTES
    packing.show(main_rules, _RULES_SHARE)
    packing.show(minor_rules, _MINOR_RULES_SHARE)
    topics = [] if has_topics else _topics(imported, packing.room * _TOPICS_SHARE)
    packing.room -= sum(size(tag) + _TOPIC_BYTES for tag, _ in topics)
    packing.name(rules, _TOPICS_SHARE)
    left_out = packing.show(others, max_bytes=_LONG_VALUE_BYTES)
    packing.name(left_out, share=1)
    if all(line_size(fact) > _LONG_VALUE_BYTES for fact in left_out):
        packing.show(details, max_bytes=_LONG_VALUE_BYTES)
    return topics


def _first_bytes_of(facts: Iterable[Fact], room: int) -> list[Fact]:
    """As many of the first facts as it takes to fill this room."""
    first = []
    for fact in facts:
        first.append(fact)
        room -= _expected_size(fact)
        if room <= 0:
            break
    return first


def _all_fit(facts: Selection[Fact], room: int) -> bool:
    if len(facts) > _MAX_READ:
        return False
    for fact in facts:
        room -= line_size(fact)
        if room < 0:
            return False
    return True


def _topics(facts: Selection[Fact], room: float) -> list[tuple[str, int]]:
    """The commonest tags that fit."""
    counts = sorted(facts.count_by_tag().items(), key=lambda entry: -entry[1])
    topics = []
    for tag, count in counts[:_MAX_TOPICS]:
        room -= size(tag) + _TOPIC_BYTES
        if room < 0:
            break
        topics.append((tag, count))
    return topics


def _real_ones(answer: Iterable[object], offered: Selection[Fact]) -> Iterable[Fact]:
    """Of a plugin's answer, only the facts that it was offered, unchanged."""
    for fact in answer:
        if not isinstance(fact, Fact):
            raise TypeError(f"choose must give Fact records, not {fact!r:.80}")
        if fact in offered.with_id(fact.id):
            yield fact


def renew_contents(context: CallContext, view: View, contents: Contents) -> Contents:
    """The same subjects with the values that they have now. A project's fact takes the place of the user's."""
    today = context.runtime.clock.today()

    def renewed(facts: Sequence[Fact]) -> list[Fact]:
        now: dict[Fact, None] = {}
        for fact in facts:
            holding = holding_now(view, fact.subject, context.project, today)
            same = [one for one in holding if one.id == fact.id]
            now.update(dict.fromkeys(same or holding[:1]))
        return list(now)

    topics = contents.topics
    if view.forgotten_facts():  # a tag may give one away
        remembered = view.facts(Scope.of(context.project))
        topics = [(tag, count) for tag, count in topics if remembered.tagged(tag)]
    return contents._replace(facts=renewed(contents.facts), named=renewed(contents.named), topics=topics)
