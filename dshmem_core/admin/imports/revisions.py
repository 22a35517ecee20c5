"""What an import makes of a fact that is there already."""

from collections.abc import Iterator, Sequence

from dshmem_core.store import order
from dshmem_core.store.kinds import is_pinned
from dshmem_core.store.records import union
from hookspecs.facts import Fact, Version


def is_as_imported(fact: Fact) -> bool:
    """Return whether an import had the last word on a fact: nobody has changed, repeated, merged or pinned it since."""
    last = fact.history[-1]
    if not last.imported_as or len(fact.current) > 1 or fact.former_ids or is_pinned(fact):
        return False
    is_typed = last.saved_at or last.saved_before or order.typed_positions(fact)
    return not is_typed and fact.confirmed_at <= order.said_at(last)


def last_import(fact: Fact) -> Version:
    """Return the newest version that an import gave a fact; with none, its first."""
    return next((version for version in reversed(fact.history) if version.imported_as), fact.history[0])


def products(fact: Fact) -> set[str]:
    """Return the products that a fact's sources name, such as `mem0` for `mem0:id 7`."""
    return {source.partition(":")[0] for source in fact.source}


def restated(old: Fact, offered: Fact, *, now: str, day: str) -> Fact:
    """Return a fact with the value that its file has now, whatever time the file gives it."""
    last = old.history[-1]
    said = offered.history[-1]
    if order.same_value(last, said):
        return old._replace(history=(*old.history[:-1], last._replace(imported_as=said.imported_as)))
    if said.at <= order.said_at(last):
        said = said._replace(date=day, at=now)
    tags = union(old.tags, offered.tags)
    return old._replace(history=(*old.history, said), tags=tags, kind=offered.kind or old.kind)


def retired(fact: Fact, why: str, *, now: str, day: str) -> Fact:
    """Return a fact as retired by an import, so that a later one may bring it back."""
    last = fact.history[-1]
    retirement = Version(last.value, day, why, now, retired=True, literal=last.literal, imported_as=last.imported_as)
    return fact._replace(history=(*fact.history, retirement))


def new_versions(offered: Sequence[Version], stored: list[Version]) -> Iterator[Version]:
    """Yield the offered versions that change the value, less one for each time that their value is stored."""
    unmatched = [_value(version) for version in stored]
    previous = None
    for version in offered:
        value = _value(version)
        if previous and _value(previous) == value:
            continue
        previous = version
        if value in unmatched:
            unmatched.remove(value)
        else:
            yield version


def _value(version: Version) -> str | None:
    """Return what a version says; None for a retirement."""
    return None if version.retired else version.value.strip()
