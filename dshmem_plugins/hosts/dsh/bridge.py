"""The process that the dsh adapter talks to, one JSON object a line, and the nightly timer that lives in it.

In: `{settings}` first; then `{id, method, params, off}`, and `{answer, result}` for a model call.
Out: `{id, result}` or `{id, error}`, and `{ask, ...}` to have the host's model called.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

import click

from dshmem_core.plugin import Memory, ModelError, ModelReply, Prompt, Settings, describe, mask, wrap_block

_OFF = {"llm": "the host's model (you answer organize requests yourself)", "systemPrompt": "the guide and the snapshot"}
_CATCH_UP_SECONDS = 60


class Bridge:
    def __init__(self, open_memory: Callable[..., Memory], settings: dict[str, Any], output: BinaryIO) -> None:
        self._open, self._settings, self._output = open_memory, settings, output
        self._sending, self._opening, self._indexing = threading.Lock(), threading.Lock(), threading.Lock()
        self._memories: dict[bool, Memory] = {}
        self._answers: dict[int, SimpleQueue[dict[str, Any]]] = {}
        self._numbers = count(1)
        self._off: list[str] = []

    def _send(self, message: dict[str, Any]) -> None:
        with self._sending:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def _memory(self) -> Memory:
        """Raises while a setting is wrong, so that every tool call reports it."""
        has_model = "llm" not in self._off
        with self._opening:
            if has_model not in self._memories:
                model = {"model": self} if has_model else {}
                self._memories[has_model] = self._open(**model | self._settings | {"cwd": None, "host": "dsh"})
            return self._memories[has_model]

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        """Implements `Model` with dsh's own."""
        number = next(self._numbers)
        self._answers[number] = SimpleQueue()
        route = {"provider": settings.organizer_provider, "model": settings.organizer_model}
        self._send({"ask": number, "system": prompt.system, "text": prompt.user, "maxTokens": max_tokens} | route)
        answer = self._answers[number].get()
        del self._answers[number]
        reason, usage = answer.get("reason") or {}, answer.get("usage") or {}
        if reason.get("kind") not in ("stop", "max-tokens"):
            failure = reason.get("failure") or {}
            why = " ".join(str(failure[key]) for key in ("code", "message") if key in failure) or reason.get("kind")
            raise ModelError(
                f"dsh's model failed: {why}", retry_after=2 if failure.get("code") in ("RATE_LIMIT", "SERVER") else None
            )
        tokens = usage.get("inputTokens", 0), usage.get("outputTokens", 0)
        return ModelReply(answer["text"], *tokens, cut_off=reason["kind"] == "max-tokens")

    def _answer(self, method: str, params: dict[str, Any]) -> Any:
        if method == "describe":
            return {"tools": self._open(**self._settings, lenient=True).tools, "guide": Memory.guide}
        memory = self._memory().view(cwd=params.get("cwd"), session=params.get("session"))
        if method == "auto_recall":
            return memory.auto_recall(params["message"])
        if method == "snapshot":
            if not self._indexing.locked() and not memory.ready():
                _in_background(self._index)
            return memory.snapshot(wait=False)
        result = memory.call(params["name"], params.get("arguments"))
        if params["name"] == "memory_brief" and self._off:
            off = "; ".join(_OFF[service] for service in self._off)
            return f"{result.text}\nOff, because this dsh lacks the service: {off}."
        return result.text

    def _index(self) -> None:
        with self._indexing, suppress(Exception):
            self._memory().ready(wait=True)

    def handle(self, message: dict[str, Any]) -> None:
        if "answer" in message:
            return self._answers[message["answer"]].put(message["result"])
        self._off = message.get("off", [])
        try:
            answer = {"result": self._answer(message["method"], message["params"])}
        except Exception as error:
            why = mask(describe(error))
            answer = (
                {"result": wrap_block(f"The memory is unavailable. {why}")}
                if message["method"] == "snapshot"
                else {"error": why}
            )
        return self._send({"id": message["id"]} | answer)

    def run_nightly(self) -> None:
        """Look at `daily_time`, and once a minute for a night that was missed. A run's outcome is in the log."""
        while True:
            pause: float = _CATCH_UP_SECONDS
            with suppress(Exception):
                pause = min(pause, _seconds_until_due(self._memory().settings) + 0.1)
            time.sleep(pause)
            with suppress(Exception):
                if self._memory().settings.enable_schedule:
                    self._memory().organize_if_due()


def _seconds_until_due(settings: Settings) -> float:
    from zoneinfo import ZoneInfo

    now = datetime.now(ZoneInfo(settings.time_zone) if settings.time_zone else None)
    hour, minute, second = map(int, settings.daily_time.split(":"))
    return (now.replace(hour=hour, minute=minute, second=second, microsecond=0) - now).total_seconds() % 86400


def _in_background(job: Callable[[], None]) -> threading.Thread:
    (thread := threading.Thread(target=job, daemon=True)).start()
    return thread


def _serve(bridge: Bridge, lines: BinaryIO) -> None:
    """Handle each line until the input ends. A thread answers the line that it read; if slow, another reads on."""
    reading, started, ended = threading.Lock(), threading.Event(), threading.Event()

    def work() -> None:
        while reading.acquire(blocking=False):
            if not (line := lines.readline()):
                ended.set()
                return started.set()
            reading.release()
            started.set()
            with suppress(Exception):
                bridge.handle(json.loads(line))
        return None

    workers = [_in_background(work)]
    while not ended.is_set() and started.wait():
        time.sleep(0.005)
        started.clear()
        if not reading.locked():
            workers = [*filter(threading.Thread.is_alive, workers), _in_background(work)]
    deadline = time.monotonic() + 1
    for worker in workers:
        worker.join(max(0, deadline - time.monotonic()))


@click.command("dsh-bridge", hidden=True)
@click.option("--adapter", is_flag=True, help="Print the adapter's folder, for `dsh plugin add`.")
@click.pass_obj
def command(open_memory: Callable[..., Memory], adapter: bool) -> None:
    """Serve the dsh adapter on standard input and output."""
    if adapter:
        return click.echo(Path(__file__).with_name("adapter"))
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a plugin prints must not reach the protocol
    bridge = Bridge(open_memory, json.loads(sys.stdin.buffer.readline() or "{}").get("settings", {}), output)
    _in_background(bridge.run_nightly)
    _serve(bridge, sys.stdin.buffer)
    os._exit(0)  # without waiting for a model; a write that is cut off is safe


def build() -> click.Command:
    return command
