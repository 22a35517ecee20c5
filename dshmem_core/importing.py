"""Writing what an importer reads from another product. A second import of the same thing adds nothing."""

from collections import Counter
from pathlib import Path

from dshmem_core import replies
from dshmem_core.engine import Engine
from dshmem_core.errors import InputError
from dshmem_core.loader import IMPORTER, blamed
from dshmem_core.masking import MASKED_NOTICE, mask
from dshmem_core.projects import named_project
from dshmem_core.store import notes
from dshmem_core.store.disk import MAX_FILE
from dshmem_core.store.history import same_value
from dshmem_core.store.shapes import masked
from dshmem_core.store.store import Change
from dshmem_core.text import one_line, sound
from hookspecs.records import Choice, Fact, Imported, Result, Skipped


def _import(change: Change, engine: Engine, item: Imported) -> tuple[str, bool]:
    """Whether the item was `imported` or `already_present`, and whether it held a secret."""
    clock, project = engine.clock, named_project(item.project, engine.settings.memory_dir)
    if not item.fact.strip() or not item.history or not all(version.value.strip() for version in item.history):
        raise InputError("it has no subject or no value.")
    typed = Fact("", item.fact, item.history, item.tags, source=(item.source,))
    for version in item.history:
        notes.check_limits(typed, version)
    fact = masked(typed)
    known = [row.record for row in change.catalog.named(fact.fact) if row.record.project in (project.names or [""])]
    outcome = "already_present"
    for version in fact.history:
        try:
            at = version.at and min(clock.parse(version.at), clock.now())
            day = clock.day(at) if at else min(clock.day(clock.at(version.date or clock.today())), clock.today())
        except ValueError as error:
            raise InputError(f"it has a bad date: {error}.") from error
        version = version._replace(date=day, at=at or ("" if version.date else clock.now()))
        if not any(same_value(old, version) and (not at or old.at in ("", at)) for one in known for old in one.history):
            noted = notes.note(change, clock, fact._replace(history=(version,)), project, live=False)
            outcome = outcome if noted.status in ("unchanged", "yielded") else "imported"
    return outcome, fact != typed


def import_from(engine: Engine, kind: str, path: Path, dry_run: bool) -> Result:
    importer = engine.plugins.get(IMPORTER, Choice(kind))
    if not path.exists() or path.stat().st_size > MAX_FILE:
        raise InputError(f"{path} {'is larger than the limit of 256 MB' if path.exists() else 'does not exist'}.")
    with blamed(IMPORTER, Choice(kind)):
        items = [item if isinstance(item, Skipped) else Imported(*item) for item in importer.read(path)]

    def job(change: Change) -> Result:
        counts, skipped, secrets = Counter[str](), list[Skipped](), False
        for done, item in enumerate(items, 1):
            if isinstance(item, Skipped):
                skipped.append(item)
                continue
            try:
                outcome, secret = _import(change, engine, item)
                counts[outcome] += 1
                secrets |= secret
            except InputError as error:
                skipped.append(Skipped(item.fact[:60], str(error)))
            if done % 200 == 0:
                engine.workspace.progress("Importing", done, len(items))
        engine.workspace.progress("Importing", len(items), len(items))
        skipped = [Skipped(mask(sound(where)), mask(sound(why))) for where, why in skipped]
        lines = [
            f"{'Would import' if dry_run else 'Imported'} {replies.plural(counts['imported'], 'fact')};"
            f" {counts['already_present']:,} already present, {len(skipped):,} skipped.",
            *replies.within_budget([f"Skipped {one_line(where)}: {one_line(why)}" for where, why in skipped]),
            MASKED_NOTICE * secrets,
        ]
        data: dict[str, object] = {
            "imported": counts["imported"],
            "already_present": counts["already_present"],
            "dry_run": dry_run,
        }
        data |= {"skipped": [one._asdict() for one in skipped]}
        return replies.reply(lines, data, change.catalog.problems, ok=bool(counts or not skipped))

    return engine.store.write(job, dry_run=dry_run)
