"""`dshmem import`: storing what an importer reads from another product, and following that on a second import."""

from pathlib import Path

from dshmem_core.admin.imports.origins import Origins
from dshmem_core.admin.imports.reading import read
from dshmem_core.admin.imports.storing import Import
from dshmem_core.base.errors import InputError
from dshmem_core.base.projects import Project
from dshmem_core.runtime.runtime import CallContext, Runtime
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.undoing.change_log import new_run_id
from dshmem_core.store.undoing.recording import recording
from hookspecs.tools import Result


def destination(context: CallContext, scope: str) -> Project | None:
    """Return the project that a scope stands for; None if there is no scope, and the importer is to say."""
    if not scope:
        return None
    if scope == "user":
        return Project()
    if scope != "project":
        raise InputError(f'The scope is "{scope[:40]}", not user or project.')
    if not context.project.name:
        raise InputError("No project is known here. Run this in the project's repository, or give --project FOLDER.")
    if context.runtime.privacy.is_excluded(context.folder, context.project):
        raise InputError("The setting `exclude` covers this project.")
    return context.project


def import_from(runtime: Runtime, kind: str, path: Path, *, into: Project | None, dry_run: bool) -> Result:
    """Import a file or folder with the importer named `kind`, in one transaction, and return the report.

    With `into`, every fact goes to that project, whichever the importer gave it.
    """
    reading = read(runtime, kind, path)
    origins = Origins(reading, runtime.settings.memory_dir)

    def job(transaction: Transaction) -> Result:
        with recording(transaction, runtime.clock, new_run_id("import", runtime.clock)) as entry:
            entry.importer = kind
            report = Import(runtime, transaction, reading, origins, into).run()
        undo_id = entry.run if entry.records and not dry_run else None
        return report.reply(undo_id=undo_id, dry_run=dry_run)

    return runtime.store.write(job, dry_run=dry_run)
