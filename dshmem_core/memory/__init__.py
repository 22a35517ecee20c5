"""`Memory`: the one door for hosts, commands and programs."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from dshmem_core import tools as tool_modules
from dshmem_core.base.errors import BusyError, SettingsError, describe
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.text import one_line, wrap_block
from dshmem_core.memory.handle import masking_errors, method_of
from dshmem_core.memory.person import PersonMethods
from dshmem_core.runtime.privacy import is_nested
from dshmem_core.tools import keeping_out
from dshmem_core.tools.guide import GUIDE
from dshmem_core.tools.table import BUILT_IN, built_in_tool
from hookspecs.settings import Settings
from hookspecs.tools import Result

if TYPE_CHECKING:
    from dshmem_core.tools.tool import Tool


class Memory(PersonMethods):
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

    # What a host gives its model. The snapshot and auto-recall are imported on first use, since a hook needs only one.

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description` and `parameters` (a JSON Schema)."""
        return [tool.definition() for tool in self._tools()]

    @property
    def read_only_tools(self) -> list[str]:
        """The names of the tools that change nothing."""
        return [tool.name for tool in self._tools() if tool.traits.read_only]

    def _tools(self) -> "list[Tool]":
        from dshmem_core.tools.plugin_tools import plugin_tools

        ours = [built_in_tool(name) for name in BUILT_IN]
        try:
            return [*ours, *plugin_tools(self._runtime())]
        except SettingsError:  # a host must still list ours, since calling one is how the user learns what is wrong
            return ours

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Run a tool with arguments as a model gave them. Raises a DshmemError whose message the model can act on."""
        if arguments is None:
            arguments = {}
        if isinstance(name, str) and name in BUILT_IN:
            return self._run(built_in_tool(name), arguments)
        from dshmem_core.tools.plugin_tools import call_plugin_tool

        with masking_errors():
            return call_plugin_tool(self._context(), self.view(), name, arguments)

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
            from dshmem_core.tools.snapshot import snapshot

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
            from dshmem_core.tools.auto_recall import auto_recall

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
            from dshmem_core.tools.auto_recall import recall_lessons

            return recall_lessons(self._context(), output)
        except Exception as error:
            log_failure("Recalling lessons", error)
            return ""

    def add(self, messages: Sequence[object]) -> Result:
        """Hand over this session's messages, each with a `role` and a `content`, for `organize` and `source`.

        Pass the new ones, or the whole conversation again. With no session, they are a new one. Nothing is
        kept of a private session.
        """
        from dshmem_core.tools.conversations import add_conversation

        in_session = self.view(session=self._session or os.urandom(16).hex())
        with masking_errors():
            return add_conversation(in_session._recorded_context(), messages)

    def ready(self, *, wait: bool = False) -> bool:
        """Whether the facts can be read at once. With `wait`, index them first, however long that takes."""
        try:
            return self._runtime().store.read(lambda view: True, nonblocking=not wait)
        except BusyError:
            return False

    @property
    def has_session_index(self) -> bool:
        """Whether past sessions have been indexed, so that auto-recall can name them."""
        return self._runtime().privacy.has_index

    def index_sessions(self, *, wait: bool = True) -> None:
        """Bring the index of past sessions up to date. Without `wait`, a process of its own does that."""
        if wait:
            from dshmem_core.admin.session_indexing import index_sessions

            index_sessions(self._runtime())
        else:
            from dshmem_core.admin.session_indexing import start_indexing

            start_indexing(self._runtime())

    def preview(self, project: str) -> str:
        """The snapshot that a new session would get in the project of this name; "" for no project."""
        return self._as_new_session(project).snapshot()

    def preview_recall(self, project: str, message: str) -> str:
        """What auto-recall would add to that snapshot if `message` were the session's first. Nothing is recorded."""
        self.ready(wait=True)
        return self._as_new_session(project).auto_recall(message)

    def _as_new_session(self, project: str) -> Self:
        """A view from one of the project's checkouts if it has any here, since only that can miss a file."""
        from dshmem_core.admin.projects import checkouts_of

        folders = checkouts_of(project, self.settings.memory_dir)
        if folders:
            return self.view(cwd=folders[0], session="")
        return self.view(project=project, session="")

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
        from dshmem_core.organize.model.limits import forget_model
        from dshmem_core.organize.series import organize_all

        tool = built_in_tool("memory_organize")
        arguments = {"dry_run": dry_run, "scan_sessions": scan_sessions, "reshard": reshard}
        with masking_errors():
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

        with masking_errors():
            return run_nightly(self._context())

    # The tools as methods

    brief = method_of(lambda: tool_modules.brief.brief)
    recall = method_of(lambda: tool_modules.recall.recall)
    note = method_of(lambda: tool_modules.notes.note)
    edit = method_of(lambda: tool_modules.edits.edit)
    forget = method_of(lambda: tool_modules.edits.forget)
    candidate = method_of(lambda: tool_modules.candidates.candidate)
    promote = method_of(lambda: tool_modules.candidates.promote)
    source = method_of(lambda: tool_modules.source.source)
