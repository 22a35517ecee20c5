"""`Memory`: the one door for hosts, commands and programs."""

import os
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Literal, Self

from dshmem_core.base.errors import BusyError, DshmemError, describe
from dshmem_core.base.masking import mask
from dshmem_core.base.projects import find_project, named_project
from dshmem_core.base.text import one_line, wrap_block
from dshmem_core.cache.corpus import Progress
from dshmem_core.runtime.runtime import CallContext, HostOptions, RuntimeReloader
from dshmem_core.tools import recall, snapshot
from dshmem_core.tools.auto_recall import auto_recall
from dshmem_core.tools.guide import GUIDE
from dshmem_core.tools.table import TOOLS, find_tool
from hookspecs.organizing import Model
from hookspecs.settings import Settings
from hookspecs.tools import Result

StrPath = str | os.PathLike[str]


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "self"}


class Memory:
    """One memory directory, seen from a folder (`cwd`, which decides the project) and a session. Thread-safe.

    `model` is a callable from system text and prompt text to reply text, a `Model`, or the setting of that name.
    `host` names the host whose model or agent this is. `plugins` are plugin objects; with `discover` off, no other
    package's are loaded. `progress(label, done, total)` hears of slow work. Other keywords are settings.
    """

    guide = GUIDE
    """Fixed text for the system prompt."""

    def __init__(
        self,
        memory_dir: StrPath | None = None,
        *,
        cwd: StrPath | None = None,
        session: str | None = None,
        plugins: Sequence[object] = (),
        discover: bool = True,
        model: Callable[[str, str], str] | Model | str | Mapping[str, Any] | None = None,
        host: str = "",
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        host_options = HostOptions(tuple(plugins), discover, None, host)
        host_options = host_options._replace(progress=progress) if progress else host_options
        if isinstance(model, str | Mapping):
            settings["model"] = model
        else:
            host_options = host_options._replace(model=model)
        self._runtimes = RuntimeReloader(settings | {"memory_dir": memory_dir}, host_options)
        self._runtimes.current()
        self._cwd, self._named, self._session, self._is_view = _folder(cwd), "", session or "", False

    def view(self, *, cwd: StrPath | None = None, session: str | None = None, project: str | None = None) -> Self:
        """A cheap handle on the same memory for another folder or session. What is left out stays; "" means none.

        `project`, in place of `cwd`, is a project's name as facts have it.
        """
        view = copy(self)
        view._is_view = True
        if session is not None:
            view._session = session
        if cwd is not None or project is not None:
            view._cwd, view._named = _folder(cwd), project or ""
        return view

    def close(self) -> None:
        """Let go of the cache's files. A view has nothing to close."""
        if not self._is_view:
            self._runtimes.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _caller(self) -> CallContext:
        runtime = self._runtimes.current()
        root = runtime.settings.memory_dir
        project = named_project(self._named, root) if self._named else find_project(self._cwd, root)
        return CallContext(runtime, project, self._session)

    @property
    def settings(self) -> Settings:
        return self._runtimes.current().settings

    @property
    def project(self) -> str | None:
        """The name of the project that `cwd` is in."""
        return self._caller().project.name or None

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters` (a JSON Schema)."""
        return [tool.definition() for tool in TOOLS.values()]

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Run a tool with arguments as a model gave them. Raises a DshmemError whose message the model can act on."""
        try:
            tool = find_tool(name)
            return tool.function()(self._caller(), **tool.check({} if arguments is None else arguments))
        except DshmemError as error:
            error.args = (mask(str(error)),)  # it may quote an argument or a file
            raise

    def snapshot(self, *, wait: bool = True) -> str:
        """The context for this session; never raises. Without `wait`, facts are left out until indexed."""
        try:
            return snapshot.snapshot(self._caller(), nonblocking=not wait)
        except Exception as error:
            return wrap_block(f"The memory is unavailable. {one_line(mask(describe(error)))}")

    def auto_recall(self, message: str) -> str:
        """Up to three facts that bear on a user's message and are not in the snapshot; else "". Never raises."""
        try:
            return auto_recall(self._caller(), message)
        except Exception:
            return ""

    def ready(self, *, wait: bool = False) -> bool:
        """Whether the facts can be read at once. With `wait`, index them first, however long that takes."""
        try:
            return self._runtimes.current().store.read(lambda catalog: True, nonblocking=not wait)
        except BusyError:
            return False

    def brief(self) -> Result:
        """The snapshot as of now, with counts."""
        return self.call("memory_brief")

    def recall(
        self,
        query: str | None = None,
        *,
        tags: Sequence[str] | None = None,
        limit: int | None = None,
        as_of: str | None = None,
        all_projects: bool = False,
    ) -> Result:
        """The facts that match, best first; with no query, the newest."""
        return self.call("memory_recall", _given(locals()))

    def note(
        self,
        fact: str | None = None,
        value: str | None = None,
        *,
        id: str | None = None,
        tags: Sequence[str] | None = None,
        note: str | None = None,
        source: str | None = None,
        scope: Literal["user", "project"] | None = None,
        date: str | None = None,
        retire: bool = False,
    ) -> Result:
        """Record a value. It is on disk when this returns."""
        return self.call("memory_note", _given(locals()))

    def candidate(
        self, fact: str, *, tags: Sequence[str] | None = None, note: str | None = None, source: str | None = None
    ) -> Result:
        """Keep something unconfirmed, or count it again."""
        return self.call("memory_candidate", _given(locals()))

    def promote(
        self,
        id: str | None = None,
        *,
        fact: str | None = None,
        value: str | None = None,
        tags: Sequence[str] | None = None,
    ) -> Result:
        """Make a candidate a fact."""
        return self.call("memory_promote", _given(locals()))

    def organize(
        self,
        *,
        dry_run: bool = False,
        scan_sessions: int | None = None,
        reshard: bool = False,
        ticket: str | None = None,
        reply: str | None = None,
    ) -> Result:
        """One organize run and its report. `ok` is false if any part failed."""
        return self.call("memory_organize", _given(locals()))

    def source(
        self, query: str | None = None, *, ref: str | None = None, limit: int | None = None, all_projects: bool = False
    ) -> Result:
        """Past messages that match `query`, or those around `ref`."""
        return self.call("memory_source", _given(locals()))

    def candidates(self, *, limit: int = 100, all_projects: bool = False) -> Result:
        """The pending candidates with their evidence, newest first."""
        from dshmem_core.tools.notes import candidates

        return candidates(self._caller(), limit, all_projects)

    def reject(self, id: str) -> Result:
        """Mark a candidate rejected, so that the same evidence does not bring it back."""
        from dshmem_core.tools.notes import reject

        return reject(self._caller(), TOOLS["memory_promote"].check({"id": id}).get("id", ""))

    def browse(self, project: str, **arguments: Any) -> Result:
        """`recall` over the facts stored under one project's name; "" for those that apply everywhere."""
        return recall.recall(self._caller(), **TOOLS["memory_recall"].check(arguments), only_project=project)

    def overview(self) -> dict[str, Any]:
        """Counts of `facts`, of `pending` candidates and of facts in `projects` and `tags`, and `warnings`."""
        return dict(self._runtimes.current().store.read(lambda catalog: catalog.overview()))

    def preview(self, project: str) -> str:
        """The snapshot that a new session would get in the project of this name; "" for no project."""
        return self.view(project=project, session="").snapshot()

    def runs(self, *, limit: int = 20) -> list[dict[str, Any]]:
        """The reports of the latest organize runs, newest first."""
        from dshmem_core.organize.report import recent_runs

        return recent_runs(self._runtimes.current().store.disk, limit)

    def organize_due(self) -> bool:
        """Whether `daily_time` has passed since the last nightly run, and a session has something new."""
        from dshmem_core.organize.schedule import has_work

        return has_work(self._caller())

    def organize_if_due(self) -> Result | None:
        """The nightly run, and a sync if that is set up; None if tonight's has been tried already, by any process."""
        from dshmem_core.admin.nightly import run_nightly

        return run_nightly(self._caller())

    def sync(self, remote: str | None = None) -> Result:
        """Commit, fetch, merge and push with git. The first call needs `remote`."""
        from dshmem_core.sync.run import sync

        return sync(self._runtimes.current(), remote)

    def import_from(self, kind: str, path: StrPath, *, dry_run: bool = False) -> Result:
        """Bring in another product's memory through the importer named `kind`."""
        from dshmem_core.admin.imports import import_from

        return import_from(self._runtimes.current(), kind, Path(path).expanduser(), dry_run)


def _folder(cwd: StrPath | None) -> str:
    return os.path.abspath(os.path.expanduser(cwd)) if cwd else ""
