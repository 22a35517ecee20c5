"""The methods of `Memory` that are for a person's commands and pages, and never for a model."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dshmem_core import tools
from dshmem_core.base.validation import Declaration
from dshmem_core.memory.handle import Handle, StrPath, masking_errors, method_of
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.view import View
from dshmem_core.tools.table import built_in_tool
from hookspecs.tools import Result

if TYPE_CHECKING:
    from dshmem_core.tools.recall import State

T = TypeVar("T")


class PersonMethods(Handle):
    """The base class that gives `Memory` those methods."""

    def browse(self, /, project: str | None, *, state: "State | None" = None, **arguments: Any) -> Result:
        """`recall` over the facts that are stored under one project's name; "" for the user's, and None for all.

        `state` keeps only the facts in that state. Forgotten ones are found in no other way.
        Nothing is withheld from the facts, so the result is not for a model.
        """
        from dshmem_core.tools.recall import Request, State, recall_in
        from dshmem_core.tools.tool import check_value

        with masking_errors():
            checked = built_in_tool("memory_recall").check(arguments)
            checked.pop("all_projects", None)
            checked["state"] = check_value("state", state or None, Declaration.of(State | None))
            scope = ALL_PROJECTS if project is None else Scope.only(project)
            return recall_in(self._context(), scope, Request(for_person=True, **checked))

    def overview(self) -> dict[str, Any]:
        """Counts of `facts`, of `pending` candidates and of the facts in `projects` and `tags`; and `warnings`."""
        return self._runtime().store.read(_overview)

    def review(self, *, id: str = "", offset: int = 0) -> Result:
        """The facts that are `disputed`, `twins` or `expired`, or have `missing_files`; with `id`, that one alone."""
        from dshmem_core.admin.review import review

        with masking_errors():
            return review(self._runtime(), id=id, offset=max(offset, 0))

    def brief_text(self) -> Result:
        """All of brief.md below its header as `text`, with its `date` and `version`."""
        from dshmem_core.admin.brief_editing import brief_text

        with masking_errors():
            return brief_text(self._runtime())

    def edit_brief(self, text: str, *, version: str) -> Result:
        """Replace the brief. If it is no longer at `version`, nothing is written and the `status` is `clash`."""
        from dshmem_core.admin.brief_editing import edit_brief

        with masking_errors():
            return edit_brief(self._runtime(), text, version)

    def exclusively(self, job: Callable[[Self], T]) -> T:
        """What `job(memory)` returns. Other writers wait meanwhile, so what it reads still holds when it writes."""
        with masking_errors():
            return self._runtime().store.exclusively(lambda: job(self))

    def runs(self, *, limit: int = 20) -> list[dict[str, Any]]:
        """The reports of the latest organize runs, newest first."""
        from dshmem_core.admin.undo_log import reports_with_undo

        return reports_with_undo(self._runtime().store.disk, limit)

    # Longer jobs. Their code is imported when it is needed, since every command imports this module.

    def sync(self, remote: str | None = None, *, allow_removals: bool = False, undo_removals: bool = False) -> Result:
        """Commit, fetch, merge and push with git. The first call needs `remote`.

        A mass removal is held back, until `allow_removals` confirms it or `undo_removals` brings the records back.
        """
        from dshmem_core.sync.guard import Decision
        from dshmem_core.sync.run import sync

        with masking_errors():
            return sync(self._runtime(), remote, Decision.of(allow=allow_removals, undo=undo_removals))

    def projects(self) -> Result:
        """Each project that has records, with its counts, its other names and its checkouts on this machine."""
        from dshmem_core.admin.projects import list_projects

        with masking_errors():
            return list_projects(self._context())

    def link_projects(self, old: StrPath, new: StrPath) -> Result:
        """Make two projects one. Each is given by a name, a git URL or a folder."""
        from dshmem_core.admin.project_linking import link_projects

        with masking_errors():
            return link_projects(self._runtime(), os.fspath(old), os.fspath(new))

    def import_from(self, kind: str, path: StrPath, *, scope: str = "", dry_run: bool = False) -> Result:
        """Bring in another product's memory, through the importer named `kind`.

        With the `scope` `user`, all of it applies everywhere; with `project`, only in this project.
        """
        from dshmem_core.admin.imports import destination, import_from

        with masking_errors():
            into = destination(self._context(), scope)
            return import_from(self._runtime(), kind, Path(path).expanduser(), into=into, dry_run=dry_run)

    def export(self, *, format: str = "markdown", all_projects: bool = False) -> Result:
        """This project's current facts as `markdown` or `json`; outside a project, or with `all_projects`, all."""
        from dshmem_core.admin.export import export

        with masking_errors():
            return export(self._context(), format, all_projects=all_projects)

    def erase(self, *ids: str, dry_run: bool = False) -> Result:
        """Remove these facts and candidates, and their text, for good. It does not ask; a `dry_run` shows what goes."""
        from dshmem_core.admin.erase import erase

        with masking_errors():
            return erase(self._runtime(), ids, dry_run=dry_run)

    def share(self, *ids: str) -> Result:
        """Copy these project facts to `.dshmem/facts.yaml` in the repository, or update them there."""
        from dshmem_core.admin.team import share

        with masking_errors():
            return share(self._context(), ids)

    def unshare(self, *ids: str) -> Result:
        """Take facts out of the team's file. Each is named by its id in the memory or in that file."""
        from dshmem_core.admin.team import unshare

        with masking_errors():
            return unshare(self._context(), ids)

    def trust(self, *, dry_run: bool = False) -> Result:
        """Hand the team's facts to sessions in this checkout and its worktrees; a `dry_run` only lists them."""
        from dshmem_core.admin.trust import trust

        with masking_errors():
            return trust(self._context(), dry_run=dry_run)

    def untrust(self) -> Result:
        """Stop handing the team's facts to sessions in this checkout."""
        from dshmem_core.admin.trust import untrust

        with masking_errors():
            return untrust(self._context())

    def teams(self) -> list[dict[str, Any]]:
        """The team's file of each checkout on this machine that has one, trusted or not. It is not for a model."""
        from dshmem_core.admin.trust import list_teams

        with masking_errors():
            return list_teams(self._context())

    def undo(self, run: str | None = None, *, dry_run: bool = False) -> Result:
        """Take back the organize run or import with this id; by default, the latest that is not undone."""
        from dshmem_core.admin.undo import undo

        with masking_errors():
            return undo(self._runtime(), run or "", dry_run=dry_run)

    def undoable(self, *, limit: int = 20) -> Result:
        """The latest organize runs and imports that changed something, newest first, with their ids."""
        from dshmem_core.admin.undo_log import list_runs

        with masking_errors():
            return list_runs(self._runtime(), limit)

    candidates = method_of(lambda: tools.candidates.list_candidates)
    reject = method_of(lambda: tools.candidates.reject)
    reconsider = method_of(lambda: tools.candidates.reconsider)
    restore = method_of(lambda: tools.edits.restore)
    move = method_of(lambda: tools.edits.move)


def _overview(view: View) -> dict[str, Any]:
    facts = view.facts()
    return {
        "facts": len(facts),
        "forgotten": len(view.forgotten_facts()),
        "pending": len(view.candidates()),
        "projects": facts.count_by_project(),
        "tags": facts.count_by_tag(),
        "warnings": view.problems,
    }
