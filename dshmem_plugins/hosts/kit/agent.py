"""The base class of a host whose agent takes an MCP server and hooks in its settings files."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dshmem_core.plugin import Finding, InputError, Settings
from dshmem_plugins.hosts.kit.wiring import MissingExtra, Wiring

if TYPE_CHECKING:
    from dshmem_plugins.hosts.kit.installation import Installation


def agent_folder(variable: str, default: str) -> Path:
    """Return the full path of an agent's own folder, which the environment variable `variable` may move."""
    folder = os.environ.get(variable) or default
    return Path(os.path.abspath(os.path.expanduser(folder)))


class Agent(ABC):
    """Gives a host the methods of an installer. The subclass adds `wiring`, `logs` and `read`."""

    has_logs = True
    """Whether the agent keeps its sessions where they can be read."""

    @abstractmethod
    def wiring(self) -> Wiring:
        """Return where the agent's settings are now."""

    def switches(self, installation: "Installation") -> Iterable[Finding]:
        """Return findings on the agent's own settings that can keep an installed dshmem from running.

        One that is not `ok` is a problem. The text of any other is added to the line that says all is well.
        """
        return ()

    def is_here(self) -> bool:
        """Whether this machine has the agent's settings, their folder, or its program."""
        from shutil import which  # no hook process needs it

        wiring = self.wiring()
        paths = [place.path for place in (wiring.server, wiring.hooks) if place]
        paths += [path.parent for path in paths if path.parent != Path.home()]
        return any(map(os.path.exists, paths)) or bool(which(wiring.program or wiring.name))

    def hands_over_snapshot(self) -> bool:
        """Whether the agent's settings now have a hook of ours that gives a session its snapshot."""
        from dshmem_plugins.hosts.kit.hook_entries import HookEntries  # here, as no hook process needs them
        from dshmem_plugins.hosts.kit.json_file import JsonFile

        wiring = self.wiring()
        if wiring.hooks is None:
            return wiring.script is not None and wiring.script.path.exists()
        entries = HookEntries(JsonFile(wiring.hooks.path), wiring.hooks)
        return bool(entries.ours(wiring.hooks.start_event) or entries.ours(wiring.hooks.prompt_event))

    def preview(self, settings: Settings) -> list[str]:
        """Return lines that say what `install` would change."""
        return self._installation().preview(settings.memory_dir)

    def install(self, settings: Settings, profile: str | None) -> list[str]:
        """Add the MCP server and the hooks, and return lines that say what was changed."""
        _refuse_profile(profile)
        return self._edit(lambda installation: installation.install(settings.memory_dir))

    def uninstall(self, settings: Settings, profile: str | None) -> list[str]:
        """Restore the agent's settings, and return lines that say what was changed."""
        _refuse_profile(profile)
        return self._edit(lambda installation: installation.uninstall())

    def check(self, settings: Settings) -> list[Finding]:
        """Return whether the server and the hooks are there, agree, start, and use this memory."""
        name = self.wiring().name
        try:
            installation = self._installation()
        except MissingExtra as error:  # which someone who only has the sessions read can do without
            return [Finding(True, f"{name}: sessions are read, but its settings were not checked. {error}")]
        if not installation.is_present():
            state = "sessions are read, but not installed" if self.has_logs else "not installed"
            return [Finding(True, f"{name}: {state} (dshmem install {name}).")]

        switches = list(self.switches(installation))
        problems = [finding.text for finding in switches if not finding.ok]
        if problem := installation.problem(settings):
            problems.append(problem)
        if problems:
            return [Finding(False, f"{name}: {problem}") for problem in problems]
        sentences = [f"{name}: installed; it can start dshmem and uses this memory."]
        sentences += [finding.text for finding in switches]
        if installation.hooks and installation.hooks.lacks_failure_hook():
            sentences.append(f"To have a lesson come back when a tool call fails, run dshmem install {name} again.")
        return [Finding(True, " ".join(sentences))]

    def _edit(self, change: Callable[["Installation"], list[str]]) -> list[str]:
        """Make a change to the settings, losing none that the agent makes at the same time."""
        from dshmem_plugins.hosts.kit.other_writers import holding, until_undisturbed  # no hook process needs it

        with holding(self.wiring().server.lock):
            return until_undisturbed(lambda: change(self._installation()))

    def _installation(self) -> "Installation":
        from dshmem_plugins.hosts.kit.installation import Installation  # here, so that no hook process pays for it

        return Installation(self.wiring())


def _refuse_profile(profile: str | None) -> None:
    if profile:
        raise InputError("--profile is only for dsh. Nothing was changed.")
