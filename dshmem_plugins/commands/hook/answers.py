"""What the hook has the agent's model told, on each occasion."""

import os
import sys
import time
from collections.abc import Callable

import msgspec

from dshmem_core.plugin import (
    CliContext,
    DshmemError,
    Memory,
    SettingsError,
    describe,
    log_failure,
    mask,
    quick_recall,
    start_behind,
    wrap_block,
)
from dshmem_plugins.commands.hook.event import Event
from dshmem_plugins.commands.hook.marks import SnapshotMark, is_first_to_claim
from dshmem_plugins.hosts.events import work_folder

# Claude Code takes 10,000 characters and Codex about 2,500 tokens. Either cuts the middle or the end out of more.
_MAX_BYTES = 7_990
_LATE_SNAPSHOT_BYTES = 6_500  # which leaves room for what a prompt usually recalls
_INDEX_WAIT_SECONDS = 1.0  # of a prompt whose session has no snapshot yet
_INDEX_POLL_SECONDS = 0.1
_GOING_ON = ("resume", "compact")  # the sources of a start event with which an earlier session goes on
# A statement, since Claude Code may take a command from a hook for an injection.
_ORGANIZE_NOTICE = wrap_block(
    "An organize run is due: earlier sessions of this project hold things that the memory has not taken in yet."
    " The tool memory_organize does that, and can wait until the user's request is done."
    " Where a sub-agent can be started, it is a job for one, so that the transcripts stay out of this chat."
)


class Answer(msgspec.Struct, frozen=True):
    """The hook's answer to one event."""

    text: str
    """For the model; empty if there is nothing to say."""
    mark: SnapshotMark | None = None
    """The session's mark, if the text has its snapshot."""
    if_second: str | None = None
    """What to say instead if another hook has handed over the snapshot meanwhile; None for the text all the same."""

    def claim_text(self) -> str:
        """Return what to send, and set the mark. Call it last, so that a hook which is cut off leaves no mark."""
        if not self.text or self.mark is None:
            return self.text
        is_first = self.mark.claim()
        if is_first or self.if_second is None:
            return self.text
        return self.if_second


def complain(error: Exception) -> None:
    """Say on standard error what went wrong."""
    log_failure("The hook", error)
    print(f"dshmem hook: {mask(describe(error))}", file=sys.stderr)


def at_start(cli: CliContext, event: Event) -> Answer:
    """Return the snapshot, with a notice if an organize run is due and no model is set."""
    memory = _open(cli, event, lenient=True)
    try:
        mark = SnapshotMark(memory.settings, event.host, event.session_id)
    except SettingsError:
        return Answer(memory.snapshot())  # which says what is wrong
    is_new = event.source not in _GOING_ON
    if not (is_new and event.races_with_prompt()):  # where a new session's mark is that of its first prompt
        mark.clear()
    is_ready = _is_ready(memory)
    snapshot = memory.snapshot(
        wait=False,
        new_session=is_new,
        compacted=event.source == "compact",
        max_bytes=_room_beside(_ORGANIZE_NOTICE),
    )
    _see_to_past_sessions(memory)
    text = _joined(snapshot, _see_to_organizing(memory, event))
    if not (is_ready and event.is_start_heard()):
        return Answer(text)  # with no mark, so that a prompt gets the snapshot
    return Answer(text, mark, if_second="" if event.races_with_prompt() else None)


def at_prompt(cli: CliContext, event: Event) -> Answer:
    """Return the facts that bear on the prompt, with all that a start gets if the session has no snapshot."""
    memory = _open_for_search(cli, event)
    mark = SnapshotMark(memory.settings, event.host, event.session_id)
    typed = event.typed()
    is_lost = event.has_lost_snapshot()
    needs_snapshot = bool(typed) and (is_lost or mark.is_missing())
    is_ready = _is_ready(memory, _INDEX_WAIT_SECONDS if needs_snapshot else 0)
    if not (needs_snapshot and is_ready):
        return Answer(memory.auto_recall(typed))  # which heeds #nomem even without the index
    # The snapshot is made first, so that nothing comes twice.
    snapshot = memory.snapshot(wait=False, compacted=is_lost, max_bytes=_LATE_SNAPSHOT_BYTES)
    recalled = memory.auto_recall(typed)
    _see_to_past_sessions(memory)
    rest = _joined(recalled, _see_to_organizing(memory, event))
    if len(snapshot.encode()) > _room_beside(rest):
        snapshot = memory.snapshot(wait=False, compacted=True, max_bytes=_room_beside(rest))
    return Answer(_joined(snapshot, rest), mark, if_second=None if is_lost else recalled)


def at_failure(cli: CliContext, event: Event) -> Answer:
    """Return the lessons that match the output of a failed tool call."""
    output = event.failure()
    if not output:
        return Answer("")
    if event.agent_id:  # what a sub-agent is told, the session itself has yet to hear
        event = event._replace(session_id=f"{event.session_id}/{event.agent_id}")
    return Answer(_open_for_search(cli, event).recall_lessons(output))


ANSWERS: dict[str, Callable[[CliContext, Event], Answer]] = {
    "start": at_start,
    "prompt": at_prompt,
    "failure": at_failure,
}
"""By the values of the option --on."""


def _joined(*texts: str) -> str:
    return "\n".join(text for text in texts if text)


def _room_beside(text: str) -> int:
    """Return how many bytes are left for the snapshot in an answer that has `text` too."""
    return _MAX_BYTES - len(f"\n{text}".encode())


def _open(cli: CliContext, event: Event, **keywords: object) -> Memory:
    """Return the memory as the event's session sees it."""
    folder = work_folder(os.environ.get("CLAUDE_PROJECT_DIR", ""), event.cwd or os.getcwd())
    return cli(cwd=cli.project or folder, session=event.session_id, host=event.host, **keywords)


def _open_for_search(cli: CliContext, event: Event) -> Memory:
    """Return the memory with a recall strategy that starts quickly."""
    memory = _open(cli, event)
    strategy = quick_recall(memory.settings)
    if strategy == memory.settings.recall:
        return memory
    return _open(cli, event, recall=strategy.use)


def _is_ready(memory: Memory, wait_seconds: float = 0) -> bool:
    """Whether the facts can be read, at the latest after `wait_seconds`. If not at once, the indexer is started."""
    try:
        if memory.ready():
            return True
        from dshmem_plugins.commands.hook.indexer import start_indexer  # here, since it is slow to import

        start_indexer(memory)
        deadline = time.monotonic() + wait_seconds
        while time.monotonic() < deadline:
            time.sleep(_INDEX_POLL_SECONDS)
            if memory.ready():
                return True
    except (DshmemError, OSError) as error:  # the answer is still worth making
        complain(error)
    return False


def _see_to_past_sessions(memory: Memory) -> None:
    """Have the index of past sessions brought up to date in the background, since no prompt's hook reads a log."""
    try:
        if memory.has_session_index and is_first_to_claim(memory.settings, "session indexer"):
            memory.index_sessions(wait=False)
    except (DshmemError, OSError) as error:  # the snapshot is still worth handing over
        complain(error)


def _see_to_organizing(memory: Memory, event: Event) -> str:
    """If a run is due, start it in the background. With no model to do it, return the notice for the agent."""
    try:
        if not memory.settings.enable_schedule or not memory.organize_due():
            return ""
        if not (memory.settings.model or memory.settings.model_url):
            return _ORGANIZE_NOTICE
        if is_first_to_claim(memory.settings, "organizer"):
            start_behind(memory.settings, "organize", "--if-due", "--host", event.host)
    except (DshmemError, OSError) as error:  # the snapshot is still worth handing over
        complain(error)
    return ""
