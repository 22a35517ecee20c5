"""Running an importer, and making checked, dated facts of what it yields."""

from hashlib import sha256
from pathlib import Path

import msgspec

from dshmem_core.base.dates import Clock, parse_date
from dshmem_core.base.errors import InputError
from dshmem_core.base.files import MAX_FILE, TOO_LARGE
from dshmem_core.base.masking import mask
from dshmem_core.runtime.registry import IMPORTER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.kinds import FACT, LESSON, RULE
from dshmem_core.store.order import said_at
from dshmem_core.store.records import check_limits
from hookspecs.facts import Fact, Version
from hookspecs.importers import Imported, Skipped, WholeFile
from hookspecs.offers import Choice

_DIGEST_DIGITS = 16  # hexadecimal


class Statement(msgspec.Struct, frozen=True):
    """An item, and the digest that its versions have as `imported_as`."""

    item: Imported
    digest: str


class Reading(msgspec.Struct, frozen=True):
    """All that the importer named `kind` made of `path`."""

    kind: str
    path: Path
    statements: list[Statement]
    skips: list[Skipped]
    whole_files: list[WholeFile]


def read(runtime: Runtime, kind: str, path: Path) -> Reading:
    """Return what an importer makes of a file or folder. Raises InputError."""
    importer = runtime.plugins.get(IMPORTER, Choice(kind))
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.stat().st_size > MAX_FILE:
        raise InputError(f"{path} is {TOO_LARGE}.")
    reading = Reading(kind, path, [], [], [])
    for item in importer.read(path):
        if isinstance(item, Skipped):
            reading.skips.append(item)
        elif isinstance(item, WholeFile):
            reading.whole_files.append(item)
        else:
            reading.statements.append(Statement(item, digest_of(item.key or item.fact)))
    if not reading.statements and not reading.skips:
        reading.skips.append(Skipped("", f"{path} holds no memories."))
    return reading


def digest_of(key: str) -> str:
    """Return the digest of a statement's key. It is of masked text, so it gives no secret away."""
    text = " ".join(mask(key).split())
    return sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_DIGITS]


def checked_fact(statement: Statement, clock: Clock, now: str) -> Fact:
    """Return a statement as a fact, with its versions dated and in order. Raises InputError."""
    item = statement.item
    has_text = bool(item.history) and all(version.value.strip() for version in item.history)
    if not item.fact.strip() or not has_text:
        raise InputError("it has no subject or no text.")
    if item.kind not in ("", RULE, LESSON, FACT):
        raise InputError(f'its kind is "{item.kind[:40]}", not rule, lesson or fact.')
    versions = []
    for version in item.history:
        date, at = _date_and_time(version, clock, now)
        versions.append(version._replace(date=date, at=at, imported_as=statement.digest))
    versions.sort(key=lambda version: said_at(version, clock))
    fact = Fact("", item.fact, tuple(versions), item.tags, source=(item.source,), kind=item.kind)
    check_limits(fact)
    return fact


def _date_and_time(version: Version, clock: Clock, now: str) -> tuple[str, str]:
    """Return a version's date and time as we store them, never in the future. With neither, it is from `now`."""
    typed = version.at or version.date
    try:
        if not typed:
            return clock.day(now), now
        if ":" in typed:
            at = min(clock.parse(typed), now)
            return clock.day(at), at
        day = parse_date(typed)
    except (ValueError, OverflowError) as error:
        raise InputError(f'"{typed[:40]}" is not a time such as 2026-04-18T07:12:03Z.') from error
    if day >= clock.day(now):  # the end of that day would outrank all that is said until then
        return clock.day(now), now
    return day, ""
