"""`dshmem doctor` and `dshmem plugins`: what state the memory, the plugins and the hosts are in."""

from collections.abc import Iterator
from typing import Any

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.masking import mask
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.organize.model import model_name
from dshmem_core.organize.report import recent_runs
from dshmem_core.runtime.registry import EXTENSION_POINTS, HOST, MODEL, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import BRIEF, read_brief
from dshmem_core.store.fact_index import FactIndex, Row
from dshmem_core.sync.run import is_set_up
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.hosts import Finding
from hookspecs.tools import Result

_MOST = 20


def _records(catalog: FactIndex) -> Iterator[Finding]:
    sheets: dict[str, YamlListFile] = {}

    def where(row: Row[Any]) -> str:
        if row.file not in sheets:
            sheets[row.file] = YamlListFile(catalog.disk.read(row.file) or b"")
        return f"{row.file}, line {sheets[row.file].line(row.position)}"

    counts = catalog.overview()
    shards = f" in {plural(len(catalog.shards), 'shard')}" * bool(catalog.shards)
    yield Finding(True, f"{plural(counts['facts'], 'fact')}{shards}, {plural(counts['pending'], 'pending candidate')}.")
    yield from (Finding(False, problem) for problem in catalog.problems)
    for row in catalog.rows(catalog.index.newest(catalog.index.labelled("secret"), _MOST)):
        yield Finding(
            False, f'{where(row)}: "{one_line(row.record.fact, 80)}" holds a secret. It is masked when shown; erase it.'
        )
    for what, rows in list(catalog.twins())[:_MOST]:
        yield Finding(False, f"These facts share the {one_line(what, 120)}: {'; '.join(map(where, rows[:5]))}.")


def _checks(runtime: Runtime) -> Iterator[Finding]:
    settings, disk = runtime.settings, runtime.store.disk
    yield Finding(True, f"Memory: {settings.memory_dir}" + " (not created yet)" * (not settings.memory_dir.exists()))
    yield Finding(True, f"Cache: {runtime.cache.folder.path}")
    yield from runtime.store.read(lambda catalog: list(_records(catalog)))
    brief, _, problem = read_brief(disk, runtime.clock)
    yield from (Finding(False, text) for text in (problem, read_ledger(disk)[1]) if text)
    if any(mask(section.body) != section.body for section in brief.sections):
        yield Finding(False, f"{BRIEF} holds a secret. It is masked when shown; erase it.")
    yield Finding(True, "Plugins: " + ", ".join(f"{choice.use} ({kind.noun})" for kind, choice in runtime.choices()))
    for origin, why in runtime.plugins.failures:
        yield Finding(False, f'The plugin "{origin.name}" ({origin.package}) was skipped: {why}')
    for kind, choice in runtime.choices():
        try:
            with plugin_errors(kind, choice):
                built = runtime.plugins.get(kind, choice)
                yield from built.check(settings) if kind is HOST and hasattr(built, "check") else ()
        except DshmemError as error:
            yield Finding(False, str(error))
    outside = model_name(runtime) or "none, so the calling agent answers the request (set model_url to use a service)"
    inside = "/".join(filter(None, (settings.organizer_provider, settings.organizer_model))) or "dsh's default"
    yield Finding(True, f"Organizer's model: {outside}." + f" Inside dsh: {inside}." * (not settings.model))
    yield Finding(True, f"Sync: {'set up; the nightly run does it too' if is_set_up(runtime) else 'not set up'}.")
    if runs := recent_runs(disk, 1):
        errors = " ".join(map(str, runs[0].get("errors", ())))
        yield Finding(not errors, f"Last organize run: {runs[0]['time']}, {runs[0].get('status')}. {errors}".strip())
    else:
        yield Finding(True, "Last organize run: none yet.")


def doctor(runtime: Runtime) -> Result:
    findings = [Finding(ok, mask(text)) for ok, text in _checks(runtime)]
    text = "\n".join(f"{'ok     ' if finding.ok else 'PROBLEM'} {finding.text}" for finding in findings)
    data = {"memory_dir": str(runtime.settings.memory_dir), "findings": [finding._asdict() for finding in findings]}
    return Result(text, data, all(finding.ok for finding in findings))


def plugins(runtime: Runtime) -> Result:
    chosen = {(kind.hook, choice.use) for kind, choice in runtime.choices()}
    if runtime.settings.model_url and not runtime.settings.model:
        chosen.add((MODEL.hook, "openai-compatible"))
    offers: list[dict[str, Any]] = [
        {"hook": kind.hook, "name": offer.name, "plugin": origin.name, "package": origin.package}
        | {"chosen": (kind.hook, offer.name) in chosen}
        for kind in EXTENSION_POINTS
        for offer, origin in runtime.plugins.offers[kind.hook]
    ]
    failed = [
        {"plugin": origin.name, "package": origin.package, "why": why} for origin, why in runtime.plugins.failures
    ]
    disabled = [origin.name for origin in runtime.plugins.disabled]
    lines = [f"{one['hook']}: {one['name']} ({one['package']}){' chosen' * one['chosen']}" for one in offers]
    notes = [f"Failed to load: {one['plugin']} ({one['package']}): {one['why']}" for one in failed]
    for kind, choice in runtime.choices():
        try:
            runtime.plugins.prepare(kind, choice)
        except DshmemError as error:
            notes.append(f"Error: {error}")
    notes += [f"Disabled: {name}" for name in disabled]
    return Result("\n".join(lines + notes), {"offers": offers, "failed": failed, "disabled": disabled, "notes": notes})
