"""`AsyncMemory`: `Memory` for programs that run on asyncio."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future, wait
from copy import copy
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from dshmem_core.memory import Memory
from dshmem_core.memory.handle import StrPath
from dshmem_core.memory.threaded_call import ThreadedCall, current_call
from hookspecs.organizing import Model, ModelReply, Prompt
from hookspecs.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

_CLOSE_PATIENCE = 5.0  # seconds; any write is over by then, but a model that blocks may take minutes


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
        call = ThreadedCall(partial(method, self._memory, *values, **keywords))
        self._under_way.add(call.ended)
        call.ended.add_done_callback(self._under_way.discard)
        return await call.result()

    return awaitable


class _BlockingModel:
    """A `Model` for the core, made of one that may be async."""

    def __init__(self, model: AnyModel) -> None:
        self._model = model

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        call = current_call.get()
        if hasattr(self._model, "complete"):
            return call.ask(partial(self._model.complete, prompt, max_tokens, settings))
        return ModelReply(call.ask(partial(self._model, prompt.system, prompt.user)))


class AsyncMemory:
    """`Memory` with methods to await. It takes the same arguments, and `model` may be async.

    Each call runs in a thread of its own. Cancelling one stops its requests to `model`, but cuts no write short.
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
        self._under_way: set[Future[Any]] = set()  # the calls of this memory and of its views
        self._is_view = False

    def view(self, *, cwd: StrPath | None = None, session: str | None = None, project: str | None = None) -> Self:
        """As `Memory.view`. There is nothing to await."""
        view = copy(self)
        view._memory = self._memory.view(cwd=cwd, session=session, project=project)
        view._is_view = True
        return view

    async def close(self) -> None:
        """Let go of the cache's files, once the calls that are under way have ended. A view has nothing to close."""
        if not self._is_view:
            await ThreadedCall(partial(self._close_after, self._under_way.copy())).result()

    def _close_after(self, calls: set[Future[Any]]) -> None:
        _, late = wait(calls, _CLOSE_PATIENCE)
        self._memory.close()
        for call in late:  # it will open files again
            call.add_done_callback(lambda _: self._memory.close())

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
    edit = _awaitable(Memory.edit)
    edit_brief = _awaitable(Memory.edit_brief)
    erase = _awaitable(Memory.erase)
    exclusively = _awaitable(Memory.exclusively)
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
