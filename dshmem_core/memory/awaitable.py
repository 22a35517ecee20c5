"""`AsyncMemory`: `Memory` for programs that run on asyncio."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from copy import copy
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from dshmem_core.memory import Memory
from dshmem_core.memory.handle import StrPath
from hookspecs.organizing import Model, ModelReply, Prompt
from hookspecs.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

_callers_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("dshmem_callers_loop")


class AsyncModel(Protocol):
    """A `Model` whose one method is a coroutine."""

    async def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply: ...


AnyModel = Callable[[str, str], Awaitable[str] | str] | AsyncModel | Model


def _awaitable(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, T]]:
    """A method of `Memory` as a coroutine, with the same parameters and docstring."""

    @wraps(method)
    async def awaitable(self: "AsyncMemory", /, *values: P.args, **keywords: P.kwargs) -> T:
        return await _in_own_thread(partial(method, self._memory, *values, **keywords))

    return awaitable


async def _in_own_thread(job: Callable[[], T]) -> T:
    """Not in the loop's pool: a few users who wait for a model or a lock would fill that, and hold up all others."""
    loop = asyncio.get_running_loop()
    context = copy_context()
    context.run(_callers_loop.set, loop)
    thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="dshmem")
    try:
        return await loop.run_in_executor(thread, context.run, job)
    finally:
        thread.shutdown(wait=False)


def _wait_for(reply: Awaitable[T] | T) -> T:
    """In a call's own thread: the reply, once the caller's loop has awaited it."""
    if not inspect.isawaitable(reply):
        return reply
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(reply, None), _callers_loop.get()).result()


class _BlockingModel:
    """A `Model` for the core, made of one that may be async."""

    def __init__(self, model: AnyModel) -> None:
        self._model = model

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        if hasattr(self._model, "complete"):
            return _wait_for(self._model.complete(prompt, max_tokens, settings))
        return ModelReply(_wait_for(self._model(prompt.system, prompt.user)))


class AsyncMemory:
    """`Memory` with methods to await. It takes the same arguments, and `model` may be async.

    Each call runs in a thread of its own. One that is cancelled still runs to its end there, so no write is cut short.
    """

    guide = Memory.guide

    def __init__(
        self,
        memory_dir: StrPath | None = None,
        *,
        model: AnyModel | str | Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        if model is None or isinstance(model, str | Mapping):
            self._memory = Memory(memory_dir, model=model, **keywords)
        else:
            self._memory = Memory(memory_dir, model=_BlockingModel(model), **keywords)

    def view(self, *, cwd: StrPath | None = None, session: str | None = None, project: str | None = None) -> Self:
        """As `Memory.view`. There is nothing to await."""
        view = copy(self)
        view._memory = self._memory.view(cwd=cwd, session=session, project=project)
        return view

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def settings(self) -> Settings:
        return self._memory.settings

    @property
    def project(self) -> str | None:
        return self._memory.project

    @property
    def is_kept_out(self) -> bool:
        return self._memory.is_kept_out

    @property
    def has_session_index(self) -> bool:
        return self._memory.has_session_index

    @property
    def tools(self) -> list[dict[str, Any]]:
        return self._memory.tools

    @property
    def read_only_tools(self) -> list[str]:
        return self._memory.read_only_tools

    add = _awaitable(Memory.add)
    auto_recall = _awaitable(Memory.auto_recall)
    brief = _awaitable(Memory.brief)
    brief_text = _awaitable(Memory.brief_text)
    browse = _awaitable(Memory.browse)
    call = _awaitable(Memory.call)
    candidate = _awaitable(Memory.candidate)
    candidates = _awaitable(Memory.candidates)
    close = _awaitable(Memory.close)
    edit = _awaitable(Memory.edit)
    edit_brief = _awaitable(Memory.edit_brief)
    erase = _awaitable(Memory.erase)
    export = _awaitable(Memory.export)
    forget = _awaitable(Memory.forget)
    import_from = _awaitable(Memory.import_from)
    index_sessions = _awaitable(Memory.index_sessions)
    link_projects = _awaitable(Memory.link_projects)
    move = _awaitable(Memory.move)
    note = _awaitable(Memory.note)
    organize = _awaitable(Memory.organize)
    organize_due = _awaitable(Memory.organize_due)
    organize_if_due = _awaitable(Memory.organize_if_due)
    overview = _awaitable(Memory.overview)
    preview = _awaitable(Memory.preview)
    preview_recall = _awaitable(Memory.preview_recall)
    projects = _awaitable(Memory.projects)
    promote = _awaitable(Memory.promote)
    ready = _awaitable(Memory.ready)
    recall = _awaitable(Memory.recall)
    recall_lessons = _awaitable(Memory.recall_lessons)
    reconsider = _awaitable(Memory.reconsider)
    reject = _awaitable(Memory.reject)
    restore = _awaitable(Memory.restore)
    review = _awaitable(Memory.review)
    runs = _awaitable(Memory.runs)
    share = _awaitable(Memory.share)
    snapshot = _awaitable(Memory.snapshot)
    source = _awaitable(Memory.source)
    sync = _awaitable(Memory.sync)
    teams = _awaitable(Memory.teams)
    trust = _awaitable(Memory.trust)
    undo = _awaitable(Memory.undo)
    undoable = _awaitable(Memory.undoable)
    unshare = _awaitable(Memory.unshare)
    untrust = _awaitable(Memory.untrust)
