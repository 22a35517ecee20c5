"""`dshmem doctor`: what state the memory, the plugins and the hosts are in."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dshmem_core.admin import organizer_findings
from dshmem_core.admin.private_findings import learnt_from_private_sessions
from dshmem_core.admin.project_findings import stranded_facts
from dshmem_core.admin.trust import team_findings
from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DshmemError
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import find_project
from dshmem_core.base.replies import plural
from dshmem_core.base.text import one_line
from dshmem_core.organize.ledger import read_ledger
from dshmem_core.runtime.registry import HOST
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.brief import BRIEF, read_brief
from dshmem_core.store.disk import Disk
from dshmem_core.store.fact_index import Row
from dshmem_core.store.order import horizon, is_ahead, said_at
from dshmem_core.store.sync_marks import held_back
from dshmem_core.store.view import View
from dshmem_core.sync.outgoing import describe_places
from dshmem_core.sync.run import is_set_up, secrets_in_the_way
from dshmem_core.yamltext.list_file import YamlListFile
from hookspecs.facts import Fact
from hookspecs.hosts import Finding
from hookspecs.tools import Result

MAX_FINDINGS = 20  # of secrets, and of duplicates
MAX_LINES = 5  # named for one set of duplicates
_SUBJECT_BYTES = 80
_SHARED_BYTES = 120  # of the text that duplicates share
ERASE_IT = "holds a secret. It is masked when shown; erase it."


def doctor(runtime: Runtime, folder: str) -> Result:
    """A line for each finding, as seen from `folder`. `ok` is false if any is a problem."""
    project = find_project(folder, runtime.settings.memory_dir)  # first, so that every check knows this checkout

    def team(runtime: Runtime) -> Iterator[Finding]:
        return team_findings(CallContext(runtime, project, "", folder))

    checks = (
        _folders,
        _records,
        _order,
        _other_files,
        learnt_from_private_sessions,
        stranded_facts,
        team,
        _plugins,
        organizer_findings.model,
        _sync,
        organizer_findings.backlog,
        organizer_findings.last_run,
    )
    findings: list[Finding] = []
    for check in checks:
        literal = check is _records  # what the index holds is masked already, unless it is meant to be shown as typed
        findings += [Finding(finding.ok, mask(finding.text, literal=literal)) for finding in check(runtime)]
    lines = []
    for finding in findings:
        verdict = "ok" if finding.ok else "PROBLEM"
        lines.append(f"{verdict:7} {finding.text}")
    data = {"memory_dir": str(runtime.settings.memory_dir), "findings": [finding._asdict() for finding in findings]}
    return Result("\n".join(lines), data, all(finding.ok for finding in findings))


def _folders(runtime: Runtime) -> Iterator[Finding]:
    memory_dir = runtime.settings.memory_dir
    if memory_dir.exists():
        yield Finding(True, f"Memory: {memory_dir}")
    else:
        yield Finding(True, f"Memory: {memory_dir} (not created yet)")
    yield Finding(True, f"Cache: {runtime.cache.folder.path}")


class _Lines:
    """Says on which line a record stands. Each file is read once."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._files: dict[str, YamlListFile] = {}

    def describe(self, row: Row[Any]) -> str:
        """Such as `facts.yaml, line 3`."""
        file = row.file
        if file not in self._files:
            self._files[file] = YamlListFile(self._disk.read(file) or b"")
        return f"{file}, line {self._files[file].line(row.position)}"

    def with_subject(self, row: Row[Any]) -> str:
        """Such as `facts.yaml, line 3: "editor"`."""
        return f'{self.describe(row)}: "{one_line(row.record.subject, _SUBJECT_BYTES)}"'


def _records(runtime: Runtime) -> list[Finding]:
    return runtime.store.read(lambda view: list(_record_findings(view, _Lines(runtime.store.disk))))


def _order(runtime: Runtime) -> list[Finding]:
    return runtime.store.read(lambda view: list(_order_findings(view, _Lines(runtime.store.disk), runtime.clock)))


def _order_findings(view: View, lines: _Lines, clock: Clock) -> Iterator[Finding]:
    for row in islice(_with_time_to_come(view, clock), MAX_FINDINGS):
        named = lines.with_subject(row)
        yield Finding(False, f"{named} has a time in the future. Check the clock, and correct it in the file.")
    for row in view.facts().disputed().rows()[:MAX_FINDINGS]:
        yield Finding(False, f"{lines.with_subject(row)} has values in dispute. Note the one that holds.")


def _with_time_to_come(view: View, clock: Clock) -> Iterator[Row[Fact]]:
    latest = horizon(clock)
    recent = min(clock.today(), latest)  # what was said before this is not worth asking the clock about
    for row in view.facts().each_row():
        versions = [version for version in row.record.history if said_at(version) >= recent]
        if row.record.confirmed_at > latest or any(is_ahead(version, clock) for version in versions):
            yield row


def _record_findings(view: View, lines: _Lines) -> Iterator[Finding]:
    facts = plural(len(view.facts()), "fact")
    if view.shards:
        facts += f" in {plural(len(view.shards), 'shard')}"
    yield Finding(True, f"{facts}, {plural(len(view.candidates()), 'pending candidate')}.")

    for problem in (*sorted(view.damaged_files.values()), *view.remarks):
        yield Finding(False, problem)
    for row in view.with_secrets(MAX_FINDINGS):
        text = f"{lines.with_subject(row)} {ERASE_IT}"
        if view.masked_by_label([row.record]):
            text += " If it is no secret, add `literal: true` to the record."
        yield Finding(False, text)
    for duplicates in islice(view.duplicates(), MAX_FINDINGS):
        shared = one_line(f'{duplicates.shared} "{duplicates.text}"', _SHARED_BYTES)
        where = "; ".join(lines.describe(row) for row in duplicates.rows[:MAX_LINES])
        yield Finding(False, f"These facts share the {shared}: {where}.")


def _other_files(runtime: Runtime) -> Iterator[Finding]:
    stored = read_brief(runtime.store.disk, runtime.clock)
    brief = stored.brief
    _, ledger_problem = read_ledger(runtime.store.disk)
    for problem in (stored.problem, *brief.remarks[:MAX_FINDINGS], ledger_problem):
        if problem:
            yield Finding(False, problem)
    if any(mask(section.body) != section.body for section in brief.sections):
        yield Finding(False, f"{BRIEF} {ERASE_IT}")


def _plugins(runtime: Runtime) -> Iterator[Finding]:
    chosen = ", ".join(f"{choice.use} ({point.noun})" for point, choice in runtime.choices())
    yield Finding(True, f"Plugins: {chosen}")
    for failure in runtime.plugins.loaded.failures:
        origin = failure.origin
        yield Finding(False, f'The plugin "{origin.name}" ({origin.package}) was skipped: {failure.why}')
    for point, choice in runtime.choices():
        try:
            built = runtime.plugins.get(point, choice)
            if point is HOST and getattr(built, "check", None):
                yield from built.check(runtime.settings)
        except DshmemError as error:
            yield Finding(False, str(error))
    for sentence in runtime.observers.failures():
        yield Finding(False, sentence)


def _sync(runtime: Runtime) -> Iterator[Finding]:
    if not is_set_up(runtime):
        yield Finding(True, "Sync: not set up.")
        return
    for notice in held_back(runtime.store.disk):
        yield Finding(False, notice)
    try:
        places = secrets_in_the_way(runtime)
    except DshmemError as error:
        yield Finding(False, f"Sync: {error}")
        return
    if places:
        yield Finding(False, f"Sync: nothing can be pushed. {describe_places(places)}")
    else:
        yield Finding(True, "Sync: set up; the nightly run does it too.")
