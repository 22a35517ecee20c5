"""The process that the dsh adapter talks to, one JSON object a line, and the nightly timer that lives in it.

In: `{settings}` first; then `{id, method, params, off}` for a call, and `{answer, result}` for the model's answer.
Out: `{id, result}` or `{id, error}` for a call, and `{ask, ...}` to have dsh's model called.
A `{ping}` gets a `{pong}` at once, by which the adapter tells a busy process from a frozen one.

The main thread only reads. It hands each call to a worker, and each answer to the worker that waits for it.
"""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, BinaryIO

import click

from dshmem_core.plugin import CliContext, Memory, describe, log_failure, mask
from dshmem_plugins.hosts.dsh.channel import Channel, DshModel, Json
from dshmem_plugins.hosts.dsh.host import loads_instructions

TIMER_SECONDS = 60  # between looks at whether the nightly run is due
EXIT_GRACE_SECONDS = 1  # for calls that are under way when the input ends
# What the user goes without, for each service that the adapter may report as `off`.
_FEATURES = {
    "llm": "the host's model (you answer organize requests yourself)",
    "systemPrompt": "the guide and the snapshot",
}


class Bridge:
    """Answers one adapter's calls from the memory that its `settings` name."""

    def __init__(self, cli: CliContext, settings: Json, channel: Channel) -> None:
        self._cli = cli
        self._settings = settings
        self._channel = channel
        self._model = DshModel(channel)
        self._memories: dict[bool, Memory] = {}
        self._opening = threading.Lock()
        self._starting_to_index = threading.Lock()
        self._indexing: Future[None] | None = None
        self._services_off: Sequence[str] = ()  # as of the latest call, since dsh may load one after us
        # An idle thread is used again. With a limit, calls that wait for the model could hold up all the others.
        self._workers = ThreadPoolExecutor(max_workers=sys.maxsize)

    def serve(self, lines: BinaryIO) -> None:
        """Handle each line until the input ends, and then give the calls under way a moment to finish."""
        threading.Thread(target=self._run_timer, daemon=True).start()
        for line in lines:
            try:
                self._dispatch(json.loads(line))
            except Exception as error:
                log_failure("Reading a line from dsh", error)
        finishing = threading.Thread(target=self._workers.shutdown, daemon=True)
        finishing.start()
        finishing.join(EXIT_GRACE_SECONDS)

    def _dispatch(self, message: Json) -> None:
        if "answer" in message:
            self._model.receive(message["answer"], message.get("result") or {})
        elif "ping" in message:
            self._channel.send({"pong": True})
        else:
            self._services_off = message.get("off", ())
            self._workers.submit(self._reply, message["id"], message["method"], message["params"])

    def _reply(self, call_id: int, method: str, params: Json) -> None:
        try:
            reply = {"id": call_id, "result": self._result(method, params)}
        except Exception as error:
            reply = {"id": call_id, "error": mask(describe(error))}
        try:
            self._channel.send(reply)
        except OSError as error:
            log_failure("Replying to dsh", error)

    def _result(self, method: str, params: Json) -> object:
        memory = self._memory().view(cwd=params.get("cwd"), session=params.get("session"))
        loads_instructions.set(params.get("loadsInstructions", False))
        if method == "describe":
            return {"tools": memory.tools, "guide": memory.guide}
        if method == "auto_recall":
            return memory.auto_recall(params["message"])
        if method == "recall_lessons":
            return memory.recall_lessons(params["output"])
        if method == "snapshot":
            self._await_index(params.get("waitSeconds", 0))
            return memory.snapshot(wait=False, compacted=params.get("compacted", False))
        text = memory.call(params["name"], params.get("arguments")).text
        if params["name"] == "memory_brief" and self._services_off:
            features = "; ".join(_FEATURES[service] for service in self._services_off)
            text += f"\nOff, because this dsh lacks the service: {features}."
        return text

    def _memory(self) -> Memory:
        """Return the memory, which has dsh's model if dsh has one. While a setting is wrong, each call reports it."""
        has_model = "llm" not in self._services_off
        with self._opening:
            if has_model not in self._memories:
                keywords: dict[str, Any] = {"model": self._model} if has_model else {}
                keywords.update(self._settings)  # where the user may name another model
                keywords.update(cwd=None, host="dsh", lenient=True)
                self._memories[has_model] = self._cli(**keywords)
            return self._memories[has_model]

    def _await_index(self, seconds: float) -> None:
        """Have one worker build the index if it is missing, and wait up to `seconds` for it."""
        try:
            if self._memory().ready():
                return
        except Exception as error:  # the snapshot tells the model what is wrong
            log_failure("Looking at the index", error)
            return
        with self._starting_to_index:
            if self._indexing is None or self._indexing.done():
                self._indexing = self._workers.submit(self._index)
            indexing = self._indexing
        wait([indexing], seconds)

    def _index(self) -> None:
        try:
            self._memory().ready(wait=True)
        except Exception as error:
            log_failure("Indexing", error)

    def _run_timer(self) -> None:
        """Start the nightly run when it is due. Its outcome goes to the run log."""
        time.sleep(TIMER_SECONDS)  # so that a dsh that is started for one short task does not begin a run
        while True:
            try:
                memory = self._memory()
                if memory.settings.enable_schedule:
                    memory.organize_if_due()
            except Exception as error:
                log_failure("The nightly run", error)
            time.sleep(TIMER_SECONDS - time.time() % TIMER_SECONDS)  # until the next full minute


@click.command("dsh-bridge", hidden=True)
@click.option("--adapter", is_flag=True, help="Print the adapter's folder, for `dsh plugin add`.")
@click.pass_obj
def command(cli: CliContext, adapter: bool) -> None:
    """Serve the dsh adapter on standard input and output."""
    if adapter:
        click.echo(Path(__file__).with_name("adapter"))
        return
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a plugin prints must not reach the protocol
    logger = logging.getLogger("dshmem")
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())  # the adapter passes standard error on to dsh's log
    greeting = json.loads(sys.stdin.buffer.readline() or "{}")
    Bridge(cli, greeting.get("settings", {}), Channel(output)).serve(sys.stdin.buffer)
    os._exit(0)  # without waiting for a model; a write that is cut off is safe


def build() -> click.Command:
    """Return the command, for its offer."""
    return command
