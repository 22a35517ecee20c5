"""One call of `AsyncMemory`: blocking work in a thread of its own, which can have the caller's event loop ask a model.

The loop's pool is not used: a few users who wait for a model or a lock would fill it, and hold up all others.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar, copy_context
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

current_call: ContextVar["ThreadedCall[Any]"] = ContextVar("dshmem_current_call")
"""Set in the call's thread."""


class ThreadedCall(Generic[T]):
    """A job that starts at once. Make it on the event loop."""

    def __init__(self, job: Callable[[], T]) -> None:
        self.ended: Future[T] = Future()
        """Done when the thread is, which may be after the caller has stopped waiting."""
        self.ended.set_running_or_notify_cancel()  # a thread cannot be stopped, so this cannot be cancelled
        self._loop = asyncio.get_running_loop()
        self._cancelled: Future[None] = Future()
        self._asking: asyncio.Future[Any] | None = None
        threading.Thread(target=copy_context().run, args=(self._run, job), name="dshmem").start()

    # On the event loop

    async def result(self) -> T:
        """What the job returns. Cancelling this cancels the job's request to a model, and any that it would make."""
        try:
            return await asyncio.wrap_future(self.ended)
        except asyncio.CancelledError:
            self._cancelled.set_result(None)
            if self._asking:
                self._asking.cancel()
            raise

    async def _await_reply(self, reply: Awaitable[R]) -> R:
        self._asking = asking = asyncio.ensure_future(reply)
        if self._cancelled.done():
            asking.cancel()
        return await asking

    # In the call's thread

    def _run(self, job: Callable[[], T]) -> None:
        current_call.set(self)
        try:
            self.ended.set_result(job())
        except BaseException as error:
            self.ended.set_exception(error)

    def ask(self, request: Callable[[], Awaitable[R] | R]) -> R:
        """The reply to a request to a model, which the caller's loop awaits if it is async."""
        self._stop_if_cancelled()
        reply = request()
        if not inspect.isawaitable(reply):
            return reply
        asked = asyncio.run_coroutine_threadsafe(self._await_reply(reply), self._loop)
        either: list[Future[Any]] = [asked, self._cancelled]  # once it is cancelled, the loop may never run again
        wait(either, return_when=FIRST_COMPLETED)
        self._stop_if_cancelled()
        return asked.result()

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.done():
            raise asyncio.CancelledError  # it ends a run as Ctrl-C does, and is not taken for a failure of the model
