"""Changing the entries of a team's file. All else in it stays as it was typed, so that a diff is small."""

from collections.abc import Callable, Collection

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.text import fold
from dshmem_core.store.codec import Raw
from dshmem_core.store.items import read_item
from dshmem_core.store.layout import FACTS
from dshmem_core.store.team_file import Entry, read_entries
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors
from hookspecs.facts import Fact

_HEADER = b"# dshmem: the facts that this team shares. Review changes like code. `dshmem trust` turns them on.\n"
# The keys whose old values would contradict a new copy. Any other key of an entry is somebody's own, and stays.
_REPLACED_KEYS = ("tags", "cues", "date", "until", "by", "history", "retired", "forgotten_at")


class TeamEditor:
    """The bytes of a team's file, as they are changed. Raises DamagedError if any part of it cannot be read."""

    def __init__(self, data: bytes) -> None:
        self._file = YamlListFile(data or _HEADER)
        self._entries: list[Entry] = []
        for entry in read_entries(data):
            if isinstance(entry, DamagedError):
                raise entry
            self._entries.append(entry)
        self._count = len(self._entries)

    def content(self) -> bytes:
        return self._file.content()

    def put(self, fact: Fact, former_ids: Collection[str]) -> tuple[str, Fact]:
        """Add a fact, or update its entry. Returns `added`, `updated` or `unchanged`, and the fact as it stands."""
        ids = {fact.id, *former_ids}
        same = self._matching(lambda one: one.id in ids or fold(one.subject) == fold(fact.subject))
        if not same:
            self._file.append(self._file.render(_raw(fact)))
            self._entries.append(Entry(self._count, fact, holds=True))
            self._count += 1
            return "added", fact
        *others, entry = same
        fact = fact._replace(id=entry.fact.id)
        if entry.fact == fact and entry.holds and not others:
            return "unchanged", fact
        for other in others:
            self._remove(other)
        self._update(entry, fact)
        return "updated", fact

    def remove(self, ids: Collection[str], subject: str) -> list[Fact]:
        """Take out the entries that have one of these ids or this subject, and return them."""
        same = self._matching(lambda one: one.id in ids or fold(one.subject) == fold(subject))
        for entry in same:
            self._remove(entry)
        return [entry.fact for entry in same]

    def _matching(self, is_same: Callable[[Fact], bool]) -> list[Entry]:
        return [entry for entry in self._entries if is_same(entry.fact)]

    def _update(self, entry: Entry, fact: Fact) -> None:
        item = read_item(FACTS, self._file, self._file.item_text(entry.position), Anchors())
        new = _raw(fact)
        kept = {key: typed for key, typed in item.raw.items() if key in new or key not in _REPLACED_KEYS}
        self._file.replace(entry.position, self._file.edited(item.text, item.parsed, kept | new))
        self._entries[self._entries.index(entry)] = Entry(entry.position, fact, holds=True)

    def _remove(self, entry: Entry) -> None:
        self._file.replace(entry.position, self._file.comments_above_next(self._file.item_text(entry.position)))
        self._entries.remove(entry)


def _raw(fact: Fact) -> Raw:
    version = fact.history[-1]
    optional = {
        "tags": list(fact.tags),
        "cues": list(fact.cues),
        "date": version.date,
        "until": version.until,
        "by": version.by,
    }
    raw: Raw = {"id": fact.id, "fact": fact.subject, "value": fact.value, "kind": fact.kind}
    return raw | {key: value for key, value in optional.items() if value}
