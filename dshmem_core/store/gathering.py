"""Bringing a project's records together in the files, once several names have turned out to be its own."""

from dshmem_core.base.dates import Clock
from dshmem_core.base.projects import Project, named_project
from dshmem_core.base.projects.names import is_folder
from dshmem_core.base.text import fold
from dshmem_core.store.fact_index import Row
from dshmem_core.store.forgotten_mark import as_forgotten
from dshmem_core.store.items import restyled
from dshmem_core.store.joining import joined
from dshmem_core.store.layout import ARCHIVE_FOLDER
from dshmem_core.store.records import R, union
from dshmem_core.store.scope import Scope
from dshmem_core.store.transaction import Transaction
from hookspecs.facts import Candidate, Fact


def gather_projects(transaction: Transaction, clock: Clock) -> int:
    """Give each project one fact for a subject, and move what is under its folders to its address.

    Other machines' clones know only the address. Returns how many facts were merged into others.
    """
    view = transaction.view
    projects = {name: named_project(name, transaction.disk.root) for name in view.project_names()}
    for name, project in projects.items():
        if is_folder(name) and not is_folder(project.name) and name in project.own_names:
            _move(transaction, Fact, name, project)
            _move(transaction, Candidate, name, project)

    merged = 0
    for subject in view.repeated_subjects():
        for name in {row.record.project for row in view.by_subject(Fact, subject)} & projects.keys():
            merged += merge_subject(transaction, clock, subject, projects[name])
    return merged


def merge_subject(transaction: Transaction, clock: Clock, subject: str, project: Project) -> int:
    """Make one fact of those that a project has for a subject. Returns how many went; their text is archived."""
    rows = transaction.view.by_subject(Fact, subject, Scope(project.own_names))
    rows = [row for row in rows if _can_change(transaction, row)]
    if len(rows) < 2:
        return 0
    # Every machine keeps the same one, and one that they all can see.
    kept, *others = sorted(rows, key=lambda row: (is_folder(row.record.project), row.record.id))
    absorb(transaction, clock, kept, others)
    return len(others)


def absorb(transaction: Transaction, clock: Clock, kept: Row[Fact], others: list[Row[Fact]]) -> Row[Fact]:
    """Give `kept` the versions and lists of the others, whose text moves to the archive. Their names still find it."""
    from dshmem_core.yamltext.list_file import YamlListFile  # here, since a read never needs it

    archive_name = f"{ARCHIVE_FOLDER}/merged-{clock.today()}.yaml"
    archive = YamlListFile(transaction.read(archive_name) or b"")
    for row in others:
        origin = transaction.list_file(row.file)
        archive.append(restyled(origin.item_text(row.position), origin, archive))
        transaction.remove(row)
    transaction.put(archive_name, archive.content())

    whole = joined([transaction.view.timed(row) for row in (kept, *others)])
    subjects = union(whole.former_subjects, [row.record.subject for row in others])
    ids = union(whole.former_ids, [row.record.id for row in others])
    whole = whole._replace(
        former_subjects=tuple(subject for subject in subjects if fold(subject) != fold(whole.subject)),
        former_ids=tuple(id for id in ids if id != whole.id),
    )
    forgotten_at = max(row.record.forgotten_at for row in (kept, *others))
    if forgotten_at:
        whole = as_forgotten(whole, forgotten_at, clock)
    return transaction.update(kept, whole)


def finish_merges(transaction: Transaction, clock: Clock) -> int:
    """After a sync, merge what one machine merged or renamed while the other wrote to it. Returns how many went."""
    merged = 0
    while pair := _unfinished_merge(transaction):
        absorb(transaction, clock, pair[0], [pair[1]])
        merged += 1
    return merged


def _unfinished_merge(transaction: Transaction) -> tuple[Row[Fact], Row[Fact]] | None:
    view = transaction.view
    for kept in sorted(view.with_former_names(), key=lambda row: row.record.id):
        fact = kept.record
        others = [row for id in fact.former_ids for row in view.by_own_id(id)]
        if not fact.forgotten_at:
            others += view.by_subject(Fact, fact.subject, Scope.only(fact.project))
        for other in others:
            if other.number != kept.number and _can_change(transaction, kept) and _can_change(transaction, other):
                return kept, other
    return None


def _can_change(transaction: Transaction, row: Row[R]) -> bool:
    return row.is_standalone and row.file not in transaction.view.damaged_files


def _move(transaction: Transaction, kind: type[R], name: str, project: Project) -> None:
    for row in transaction.view.records(kind, Scope.only(name)).rows():
        if _can_change(transaction, row):
            transaction.update(row, row.record._replace(project=project.stored_name))
