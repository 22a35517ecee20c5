"""`Memory`: the one door for hosts, commands and programs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self

from dshmem_core.base.errors import BusyError, DshmemError, SettingsError, describe
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.projects import find_project, named_project
from dshmem_core.base.text import one_line, wrap_block
from dshmem_core.cache.folder import Progress
from dshmem_core.runtime.privacy import is_nested
from dshmem_core.runtime.runtime import CallContext, HostOptions, Runtime, RuntimeReloader
from dshmem_core.runtime.session_projects import SessionPlaces, live_project, record_live
from dshmem_core.store.scope import Scope
from dshmem_core.store.view import View
from dshmem_core.tools import keeping_out
from dshmem_core.tools.auto_recall import auto_recall, recall_lessons
from dshmem_core.tools.candidates import candidate, list_pending, promote, reject
from dshmem_core.tools.guide import GUIDE
from dshmem_core.tools.notes import note
from dshmem_core.tools.recall import Request, recall, recall_in
from dshmem_core.tools.session_state import SessionStates
from dshmem_core.tools.snapshot import brief, snapshot
from dshmem_core.tools.source import source
from dshmem_core.tools.table import BUILT_IN, PREFIX, call_plugin_tool, plugin_tools
from dshmem_core.tools.tool import Tool
from hookspecs.organizing import Model
from hookspecs.settings import Settings
from hookspecs.tools import Result

P = ParamSpec("P")
StrPath = str | os.PathLike[str]


def _method(function: Callable[Concatenate[CallContext, P], Result]) -> Callable[Concatenate["Memory", P], Result]:
    """A method with the function's parameters and docstring. Its arguments are checked as a tool's are."""
    tool = BUILT_IN.get(PREFIX + function.__name__) or Tool(function.__name__, function)

    @wraps(function)
    def method(self: "Memory", /, *values: P.args, **keywords: P.kwargs) -> Result:
        return self._run(tool, tool.by_name(values) | keywords)

    return method


@contextmanager
def _masking_errors(*, literal: bool = False) -> Iterator[None]:
    """An error's message may quote an argument or a file."""
    try:
        yield
    except DshmemError as error:
        error.args = (printable(mask(str(error), literal=literal)),)
        raise


class _Shared:
    """What a memory and all its views have in common."""

    def __init__(self, settings: Mapping[str, Any], host_options: HostOptions) -> None:
        self._settings = settings
        self._host_options = host_options
        self.session_states = SessionStates()

    @cached_property
    def reloader(self) -> RuntimeReloader:
        """Raises SettingsError, each time, if a setting of the caller's or of the environment is wrong."""
        return RuntimeReloader(self._settings, self._host_options)


class Memory:
    """One memory directory, seen from one folder and one session. Threads may share it.

    `memory_dir` is where the files are. `cwd` is the folder that decides the project, and `session` the id of the
    conversation. `plugins` are plugin objects to load; with `discover` off, no other package's are. `model` organizes:
    it is a function from system text and prompt text to reply text, a `Model`, or the setting of that name. `host`
    names the host whose model or agent this is. `progress(label, done, total)` hears of slow work, and `clock` stands
    in for the system's. Other keywords are settings.

    A wrong setting raises SettingsError. With `lenient`, the memory opens all the same, and each call reports it.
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
        clock: Callable[[], datetime] | None = None,
        lenient: bool = False,
        **settings: Any,
    ) -> None:
        settings["memory_dir"] = memory_dir
        host_options = HostOptions(tuple(plugins), discover, host=host, clock=clock)
        if progress:
            host_options = host_options._replace(progress=progress)
        if isinstance(model, str | Mapping):
            settings["model"] = model
        else:
            host_options = host_options._replace(model=model)

        self._shared = _Shared(settings, host_options)
        self._cwd = _absolute(cwd)
        self._project_name = ""
        self._session = session or ""
        self._is_view = False
        try:
            self._runtime()
        except SettingsError:
            if not lenient:
                raise

    def view(self, *, cwd: StrPath | None = None, session: str | None = None, project: str | None = None) -> Self:
        """A cheap handle on the same memory for another folder or session. What is left out stays; "" means none.

        `project`, in place of `cwd`, is a project's name as facts have it.
        """
        view = copy(self)
        view._is_view = True
        if session is not None:
            view._session = session
        if cwd is not None or project is not None:
            view._cwd = _absolute(cwd)
            view._project_name = project or ""
        return view

    def close(self) -> None:
        """Let go of the cache's files. A view has nothing to close."""
        if not self._is_view and "reloader" in vars(self._shared):
            self._shared.reloader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _runtime(self) -> Runtime:
        return self._shared.reloader.current()

    def _context(self) -> CallContext:
        runtime = self._runtime()
        if self._project_name:
            project = named_project(self._project_name, runtime.settings.memory_dir)
        elif self._session:
            project = live_project(self._places(runtime), self._cwd, runtime.settings.memory_dir)
        else:
            project = find_project(self._cwd, runtime.settings.memory_dir)
        return CallContext(runtime, project, self._session, self._cwd)

    def _places(self, runtime: Runtime) -> SessionPlaces:
        return SessionPlaces(runtime.seen_sessions, runtime.host_options.host, self._session)

    def _recorded_context(self, *, new_session: bool = False) -> CallContext:
        """The same as `_context`, once the session's place is on record."""
        if not self._session or not self._cwd or self._project_name:
            return self._context()
        runtime = self._runtime()
        places = self._places(runtime)
        project = record_live(places, self._cwd, runtime.settings.memory_dir, new_session=new_session)
        context = CallContext(runtime, project, self._session, self._cwd)
        keeping_out.record_entering(context, places)
        return context

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self._runtime().settings

    @property
    def project(self) -> str | None:
        """The name of the session's project, or else of the one that `cwd` is in."""
        return self._context().project.name or None

    @property
    def is_kept_out(self) -> bool:
        """Whether nothing may be stored from here, since the session is private or the place is excluded."""
        return bool(keeping_out.notice(self._context()))

    # What a host gives its model

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters` (a JSON Schema)."""
        return [tool.definition() for tool in self._tools()]

    @property
    def read_only_tools(self) -> list[str]:
        """The names of the tools that change nothing."""
        return [tool.name for tool in self._tools() if tool.traits.read_only]

    def _tools(self) -> list[Tool]:
        try:
            return [*BUILT_IN.values(), *plugin_tools(self._runtime())]
        except SettingsError:  # a host must still list ours, since calling one is how the user learns what is wrong
            return list(BUILT_IN.values())

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Run a tool with arguments as a model gave them. Raises a DshmemError whose message the model can act on."""
        if arguments is None:
            arguments = {}
        if isinstance(name, str) and name in BUILT_IN:
            return self._run(BUILT_IN[name], arguments)
        with _masking_errors():
            return call_plugin_tool(self._context(), self.view(), name, arguments)

    def _run(self, tool: Tool, arguments: object) -> Result:
        literal = isinstance(arguments, Mapping) and arguments.get("literal") is True
        with _masking_errors(literal=literal):
            context = self._context()
            is_storing = tool.name in BUILT_IN and not tool.traits.read_only
            if is_storing:
                keeping_out.refuse_writing(context)
            result = tool.function(context, **tool.check(arguments))
        assert isinstance(result, Result)
        if is_storing:
            keeping_out.record_write(context, result)
        return result._replace(text=printable(result.text))

    def snapshot(
        self, *, wait: bool = True, new_session: bool = False, compacted: bool = False, max_bytes: int | None = None
    ) -> str:
        """The context for this session. It never raises. Without `wait`, facts are left out until they are indexed.

        The first one records the session's project. With `new_session`, so does this one, even if the id is not new.
        After the host has `compacted` the session, it is made anew. `max_bytes` lowers the setting `snapshot_bytes`.
        """
        if is_nested(self._cwd):
            return ""
        try:
            context = self._recorded_context(new_session=new_session)
            if compacted:
                self._shared.session_states.forget(context)
            return snapshot(context, self._shared.session_states, nonblocking=not wait, max_bytes=max_bytes)
        except Exception as error:
            log_failure("Making the snapshot", error)
            return wrap_block(f"The memory is unavailable. {one_line(mask(describe(error)))}")

    def auto_recall(self, message: str) -> str:
        """What bears on a user's message and is new to the session, and what has changed; else "". It never raises.

        A message with #nomem makes the session private, and gets a line that says so.
        """
        if is_nested(self._cwd):
            return ""
        try:
            context = self._recorded_context()
            notice = keeping_out.hear_prompt(context, message)
            if notice:
                return wrap_block(notice)
            return auto_recall(context, self._shared.session_states, message)
        except Exception as error:
            log_failure("Auto-recall", error)
            return ""

    def recall_lessons(self, output: str) -> str:
        """The lessons that match the output of a failed call and are new to the session; else "". It never raises."""
        if is_nested(self._cwd):
            return ""
        try:
            return recall_lessons(self._context(), output)
        except Exception as error:
            log_failure("Recalling lessons", error)
            return ""

    def ready(self, *, wait: bool = False) -> bool:
        """Whether the facts can be read at once. With `wait`, index them first, however long that takes."""
        try:
            return self._runtime().store.read(lambda view: True, nonblocking=not wait)
        except BusyError:
            return False

    # For a page that shows the memory

    def browse(self, project: str, **arguments: Any) -> Result:
        """`recall` over the facts that are stored under one project's name; "" for those that apply everywhere."""
        with _masking_errors():
            checked = BUILT_IN["memory_recall"].check(arguments)
            checked.pop("all_projects", None)
            return recall_in(self._context(), Scope.only(project), Request(**checked))

    def overview(self) -> dict[str, Any]:
        """Counts of `facts`, of `pending` candidates and of the facts in `projects` and `tags`; and `warnings`."""
        return self._runtime().store.read(_overview)

    def preview(self, project: str) -> str:
        """The snapshot that a new session would get in the project of this name; "" for no project."""
        return self.view(project=project, session="").snapshot()

    def runs(self, *, limit: int = 20) -> list[dict[str, Any]]:
        """The reports of the latest organize runs, newest first."""
        from dshmem_core.organize.report import recent_runs

        return recent_runs(self._runtime().store.disk, limit)

    # Longer jobs. Their code is imported when it is needed, since every command imports this module.

    def organize(
        self,
        *,
        dry_run: bool = False,
        scan_sessions: int | None = None,
        reshard: bool = False,
        ticket: str = "",
        reply: str = "",
        all_projects: bool = False,
        all: bool = False,
        relearn: bool = False,
    ) -> Result:
        """The tool `memory_organize`, with two keywords that no model is offered.

        With `all`, it runs until no session is pending, or a run gets nowhere; with `dry_run` too, it only estimates
        the cost. `relearn` first forgets what was learnt of the model's limits and fields.
        """
        from dshmem_core.organize.limits import forget_model
        from dshmem_core.organize.series import organize_all

        tool = BUILT_IN["memory_organize"]
        arguments = {"dry_run": dry_run, "scan_sessions": scan_sessions, "reshard": reshard}
        with _masking_errors():
            checked = tool.check(arguments | {"ticket": ticket, "reply": reply, "all_projects": all_projects})
            if relearn:
                forget_model(self._runtime())
            if not all:
                return self._run(tool, checked)
            context = self._context()
            keeping_out.refuse_writing(context)
            result = organize_all(context, **checked)
        return result._replace(text=printable(result.text))

    def organize_due(self) -> bool:
        """Whether `daily_time` has passed since the last nightly run, and a session has something new."""
        from dshmem_core.organize.schedule import has_work

        context = self._context()
        return has_work(context) and not keeping_out.notice(context)

    def organize_if_due(self) -> Result | None:
        """The night's runs, and a sync if that is set up; None if they have been tried already, by any process."""
        from dshmem_core.admin.nightly import run_nightly

        with _masking_errors():
            return run_nightly(self._context())

    def sync(self, remote: str | None = None, *, allow_removals: bool = False, undo_removals: bool = False) -> Result:
        """Commit, fetch, merge and push with git. The first call needs `remote`.

        A mass removal is held back, until `allow_removals` confirms it or `undo_removals` brings the records back.
        """
        from dshmem_core.sync.guard import Decision
        from dshmem_core.sync.run import sync

        with _masking_errors():
            return sync(self._runtime(), remote, Decision.of(allow=allow_removals, undo=undo_removals))

    def projects(self) -> Result:
        """Each project that has records, with its counts, its other names and its checkouts on this machine."""
        from dshmem_core.admin.projects import list_projects

        with _masking_errors():
            return list_projects(self._context())

    def link_projects(self, old: StrPath, new: StrPath) -> Result:
        """Make two projects one. Each is given by a name, a git URL or a folder."""
        from dshmem_core.admin.projects import link_projects

        with _masking_errors():
            return link_projects(self._runtime(), os.fspath(old), os.fspath(new))

    def import_from(self, kind: str, path: StrPath, *, dry_run: bool = False) -> Result:
        """Bring in another product's memory, through the importer named `kind`."""
        from dshmem_core.admin.imports import import_from

        with _masking_errors():
            return import_from(self._runtime(), kind, Path(path).expanduser(), dry_run)

    # The tools as methods, and the two things that only a person does with candidates

    brief = _method(brief)
    recall = _method(recall)
    note = _method(note)
    candidate = _method(candidate)
    promote = _method(promote)
    source = _method(source)
    candidates = _method(list_pending)
    reject = _method(reject)


def _absolute(cwd: StrPath | None) -> str:
    return os.path.abspath(os.path.expanduser(cwd)) if cwd else ""


def _overview(view: View) -> dict[str, Any]:
    facts = view.facts()
    return {
        "facts": len(facts),
        "pending": len(view.candidates()),
        "projects": facts.count_by_project(),
        "tags": facts.count_by_tag(),
        "warnings": view.problems,
    }
