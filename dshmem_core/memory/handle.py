"""The base class of `Memory`: opening a memory, knowing who calls from where, and running a tool."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from functools import cached_property, wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, cast

from dshmem_core.base.errors import DshmemError, SettingsError
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.projects import find_project, named_project
from dshmem_core.cache.folder import Progress
from dshmem_core.runtime.runtime import CallContext, HostOptions, Runtime, RuntimeReloader
from dshmem_core.runtime.session_projects import SessionPlaces, live_project, record_live
from dshmem_core.tools import keeping_out
from dshmem_core.tools.session_state import SessionStates
from dshmem_core.tools.table import BUILT_IN, PREFIX, built_in_tool
from hookspecs.tools import Result

if TYPE_CHECKING:
    from dshmem_core.tools.tool import Tool
    from hookspecs.organizing import Model

P = ParamSpec("P")
StrPath = str | os.PathLike[str]

_FORGET = "memory_forget"  # it stores nothing of a session, so a private one may call it


def method_of(
    find: Callable[[], Callable[Concatenate[CallContext, P], Result]],
) -> Callable[Concatenate["Handle", P], Result]:
    """A method with the parameters and docstring of the function that `find` returns, checked as a tool's are."""
    return cast(Callable[..., Result], _ToolMethod(find))


class _ToolMethod:
    """A descriptor that imports its function when the method is first looked up."""

    def __init__(self, find: Callable[[], Callable[..., Result]]) -> None:
        self._find = find

    def __get__(self, handle: "Handle | None", owner: type | None = None) -> Callable[..., Result]:
        return self._method if handle is None else MethodType(self._method, handle)

    @cached_property
    def _method(self) -> Callable[..., Result]:
        from dshmem_core.tools.tool import Tool

        function = self._find()
        name = PREFIX + function.__name__
        tool = built_in_tool(name) if name in BUILT_IN else Tool(function.__name__, function)

        @wraps(function)
        def method(self: "Handle", /, *values: object, **keywords: object) -> Result:
            return self._run(tool, tool.by_name(values) | keywords)

        return method


@contextmanager
def masking_errors(*, literal: bool = False) -> Iterator[None]:
    """Mask the secrets in the message of an error that the block raises, which may quote an argument or a file."""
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
        """What hands out the runtime. Raises SettingsError, each time, if an argument or a variable is wrong."""
        return RuntimeReloader(self._settings, self._host_options)


class Handle:
    """A memory directory with a caller's folder and session. `Memory` describes the arguments."""

    def __init__(
        self,
        memory_dir: StrPath | None = None,
        *,
        cwd: StrPath | None = None,
        session: str | None = None,
        plugins: Sequence[object] = (),
        discover: bool = True,
        model: "Callable[[str, str], str] | Model | str | Mapping[str, Any] | None" = None,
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
        """What a call works with: the runtime as it is now, and the caller's project, session and folder."""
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

    def _run(self, tool: "Tool", arguments: object) -> Result:
        """A tool's result for a caller's unchecked arguments. One that stores is refused where that is kept out."""
        literal = isinstance(arguments, Mapping) and arguments.get("literal") is True
        with masking_errors(literal=literal):
            context = self._context()
            is_storing = tool.name in BUILT_IN and not tool.traits.read_only and tool.name != _FORGET
            if is_storing:
                keeping_out.refuse_writing(context)
            result = tool.function(context, **tool.check(arguments))
        assert isinstance(result, Result)
        if is_storing:
            keeping_out.record_write(context, result)
        return result._replace(text=printable(result.text))


def _absolute(cwd: StrPath | None) -> str:
    return os.path.abspath(os.path.expanduser(cwd)) if cwd else ""
