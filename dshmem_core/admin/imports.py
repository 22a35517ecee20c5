"""Writing what an importer reads from another product. A second import of the same thing adds nothing."""

import os
from collections import Counter
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from dshmem_core.base import replies
from dshmem_core.base.dates import Clock, parse_date
from dshmem_core.base.errors import InputError
from dshmem_core.base.files import MAX_FILE
from dshmem_core.base.masking import MASKED_NOTICE, mask
from dshmem_core.base.projects import Project, find_project, named_project
from dshmem_core.base.text import drop_surrogates, one_line
from dshmem_core.runtime.registry import IMPORTER, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store import notes
from dshmem_core.store.codec import masked
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Fact, Version
from hookspecs.importers import Imported, Skipped
from hookspecs.offers import Choice
from hookspecs.tools import Result


def _project(memory_dir: Path, name: str) -> Project:
    """The project of this name, or the one that this folder is in."""
    return (find_project if os.path.isabs(name) else named_project)(name, memory_dir)


def _dated(version: Version, clock: Clock, now: str) -> Version:
    """`version` with its date and time as we store them, and not in the future. With neither, it is from `now`."""
    typed, at = version.at or version.date, now
    try:
        if ":" in typed:
            at = min(clock.parse(typed), now)
        elif typed:
            return version._replace(date=min(parse_date(typed), clock.day(now)), at="")
        return version._replace(date=clock.day(at), at=at)
    except (ValueError, OverflowError) as error:
        raise InputError(f'"{typed[:40]}" is not a time such as 2026-04-18T07:12:03Z.') from error


def _value(version: Version) -> str | None:
    return None if version.retired else version.value.strip()


def _import(change: Transaction, clock: Clock, item: Imported, project: Project) -> tuple[str, bool]:
    """Whether the item was `imported`, `already_present` or `differs` from what stays; and if it held a secret."""
    if not item.fact.strip() or not item.history or not all(version.value.strip() for version in item.history):
        raise InputError("it has no subject or no text.")
    now = clock.now()
    versions = sorted((_dated(one, clock, now) for one in item.history), key=lambda one: (one.date, one.at))
    typed = Fact("", item.fact, tuple(versions), item.tags, source=(item.source,))
    for version in versions:
        notes.check_limits(typed, version)
    fact, outcome = masked(typed), "already_present"
    known = [row.record for row in change.catalog.named(fact.fact) if row.record.project in (project.names or [""])]
    # What came before must not come again, over a person's later note, retirement or correction.
    values = Counter(_value(old) for one in known for old in one.history)
    times = {old.at for one in known for old in one.history if old.at}
    if any(source.partition(":")[0] == item.source.partition(":")[0] for one in known for source in one.source):
        times.add(now)  # an undated statement cannot be shown to be newer than the last import's
    for value, (version, *_) in groupby(fact.history, _value):
        values[value] -= 1
        if values[value] < 0:
            draft, status = fact._replace(history=(version,)), "yielded"
            if version.at not in times:
                status = notes.note(change, clock, draft, project, live=False).status
            if outcome != "imported":
                outcome = {"unchanged": outcome, "yielded": "differs"}.get(status, "imported")
    return outcome, fact != typed


def import_from(runtime: Runtime, kind: str, path: Path, dry_run: bool) -> Result:
    importer = runtime.plugins.get(IMPORTER, Choice(kind))
    if not path.exists() or path.stat().st_size > MAX_FILE:
        raise InputError(f"{path} {'is larger than the limit of 256 MB' if path.exists() else 'does not exist'}.")
    with plugin_errors(IMPORTER, Choice(kind)):
        read = list(importer.read(path)) or [Skipped("", f"{path} holds no memories.")]
    items = [item for item in read if not isinstance(item, Skipped)]
    project = cache(partial(_project, runtime.settings.memory_dir))

    def job(change: Transaction) -> Result:
        counts, secrets = Counter(imported=0, already_present=0), False
        skipped = [item for item in read if isinstance(item, Skipped)]
        for done, item in enumerate(items, 1):
            try:
                outcome, secret = _import(change, runtime.clock, item, project(item.project))
                counts[outcome] += 1
                secrets |= secret
            except InputError as error:
                skipped.append(Skipped(item.source or item.fact, str(error)))
            if done % 200 == 0 or done == len(items):
                runtime.cache.progress("Importing", done, len(items))
        return _report(counts, skipped, change.catalog.problems, secrets=secrets, dry_run=dry_run)

    return runtime.store.write(job, dry_run=dry_run)


def _report(
    counts: Counter[str], skipped: list[Skipped], problems: list[str], *, secrets: bool, dry_run: bool
) -> Result:
    """A skip with no place is a warning about the whole import."""
    skipped = [Skipped(*(one_line(mask(drop_surrogates(part))) for part in one)) for one in skipped]
    warnings, skipped = [why for where, why in skipped if not where], [one for one in skipped if one.where]
    if differing := counts.pop("differs", 0):
        counts["already_present"] += differing
        warnings.append(f"For {replies.plural(differing, 'fact')} the memory has another value, and keeps it.")
    shown = replies.within_budget([f"Skipped {where}: {why}" for where, why in skipped])
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {replies.plural(counts['imported'], 'fact')};"
        f" {counts['already_present']:,} already present, {len(skipped):,} skipped.",
        *shown,
        "--json lists the rest." * (len(shown) < len(skipped)),
        MASKED_NOTICE * secrets,
    ]
    failed = bool(skipped) and not counts.total()
    data: dict[str, Any] = {**counts, "skipped": [one._asdict() for one in skipped], "dry_run": dry_run}
    data |= {"masked": secrets, "errors": [f"Nothing could be imported. {shown[0]}"] if failed else []}
    return replies.reply(lines, data, warnings + problems, ok=not failed)
