"""Telling that a prompt is the template of one of OpenCode's slash commands, filled in.

OpenCode stores that as the person's message. Version 2 neither marks it nor tells a plugin, so we compare the text.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import DshmemError, decode, log_failure
from dshmem_plugins.hosts.kit import agent_folder, inner, text_of
from dshmem_plugins.hosts.kit.json_file import JsonFile

# OpenCode's own templates, up to the words that follow their arguments. A last gap stands for the rest.
_BUILT_IN = {
    "init": (
        "Create or update `AGENTS.md` for this repository.\n\nThe goal is a compact instruction file that helps future"
        ' OpenCode sessions avoid mistakes and ramp up quickly. Every line should answer: "Would an agent likely miss'
        ' this without help?" If not, leave it out.\n\nUser-provided focus or constraints (honor these):\n$ARGUMENTS'
        "\n\n## How to investigate $1"
    ),
    "review": (
        "You are a code reviewer. Your job is to review code changes and provide actionable feedback."
        "\n\n---\n\nInput: $ARGUMENTS\n\n---\n\n## Determining What to Review $1"
    ),
    "schedule": "Manage scheduled prompts for this session.\n\nRequest: $ARGUMENTS\n\nUse the schedule tools $1",
}
_ARGUMENT = r"\$ARGUMENTS|\$[1-9]\d*"
_SHELL_OUTPUT = r"!`[^`]+`"
_GAP = re.compile(rf"(?:(?:{_ARGUMENT}|{_SHELL_OUTPUT})\s*)+")  # what OpenCode fills in
_FRONT_MATTER = re.compile(r"\A---\n.*?^---$", re.DOTALL | re.MULTILINE)
_SETTINGS_NAMES = ("opencode.jsonc", "opencode.json")
_KEYS = ("command", "commands")  # of the settings, and the names of the folders too
_MIN_FIXED_BYTES = 12  # a template with less text of its own would match what people type
_MAX_FILE_BYTES = 2**20


class Command(NamedTuple):
    """A slash command, with its template cut at the gaps that OpenCode fills in."""

    name: str
    fixed_texts: list[str]
    """What stands before, between and after the gaps. Only the first and the last may be empty."""
    takes_words_first: bool
    """Whether the first gap holds only what the person typed, and no output of a shell."""

    @classmethod
    def of(cls, name: str, template: str) -> "Command":
        if not re.search(_ARGUMENT, template):
            template += "$ARGUMENTS"  # OpenCode then adds them at the end
        fixed_texts = [text.strip() for text in _GAP.split(template)]
        first_gap = _GAP.findall(template)[0]
        return cls(name, fixed_texts, takes_words_first="!`" not in first_gap)

    @property
    def fixed_bytes(self) -> int:
        return sum(len(text.encode(errors="replace")) for text in self.fixed_texts)

    def typed_for(self, prompt: str) -> str:
        """Return what the person typed to get this prompt, such as `/review main`; "" if it is not this command's."""
        opening, *middle, ending = self.fixed_texts
        if not prompt.startswith(opening):
            return ""
        rest = prompt.removeprefix(opening)
        gaps = []
        for text in middle:
            gap, found, rest = rest.partition(text)
            if not found:
                return ""
            gaps.append(gap)
        if not rest.endswith(ending):
            return ""
        gaps.append(rest.removesuffix(ending))
        # A later gap may hold some of the template, if an earlier one happened to have the text that ends it.
        words = gaps[0].strip() if self.takes_words_first else ""
        return f"/{self.name} {words}".strip()


class Commands:
    """The slash commands that a session in `folder` has now: OpenCode's own, the user's and the project's."""

    def __init__(self, folder: str, config_folder: Path) -> None:
        commands = [Command.of(name, template) for name, template in _BUILT_IN.items()]
        for path in _files_with_commands(folder, config_folder):
            commands += _read_commands(path)
        telling = [command for command in commands if command.fixed_bytes >= _MIN_FIXED_BYTES]
        self._commands = sorted(telling, key=lambda command: command.fixed_bytes, reverse=True)

    def as_typed(self, prompt: str) -> str:
        """Return the command that the person typed, if the prompt is a template; else the prompt."""
        text = prompt.replace("\r\n", "\n").strip()
        for command in self._commands:
            typed = command.typed_for(text)
            if typed:
                return typed
        return prompt


def _files_with_commands(folder: str, config_folder: Path) -> Iterator[Path]:
    """Yield the settings and the Markdown files that may define a command for a session in `folder`."""
    own_folders = [config_folder, agent_folder("OPENCODE_CONFIG_DIR", "~/.opencode")]
    if os.path.isabs(folder):
        for one in (Path(folder), *Path(folder).parents):
            yield from (one / name for name in _SETTINGS_NAMES)
            own_folders.append(one / ".opencode")
    for own in filter(os.path.isdir, own_folders):
        yield from (own / name for name in _SETTINGS_NAMES)
        for key in _KEYS:
            yield from own.glob(f"{key}/**/*.md")


def _read_commands(path: Path) -> list[Command]:
    """Return the commands that a file defines; none if it is missing, huge or cannot be read."""
    try:
        if not os.path.isfile(path) or path.stat().st_size > _MAX_FILE_BYTES:
            return []
        templates = _templates(path)
    except (DshmemError, OSError, RecursionError) as error:
        log_failure(f"Reading {path}", error)
        return []
    return [Command.of(name, template) for name, template in templates.items()]


def _templates(path: Path) -> dict[str, str]:
    """Return a file's templates, by their commands' names."""
    if path.suffix == ".md":
        text = decode(path.read_bytes()).replace("\r\n", "\n")
        return {path.stem: _FRONT_MATTER.sub("", text)}
    settings = JsonFile(path, trailing_commas=True).get([], {})
    templates = {}
    for key in _KEYS:
        commands = inner(settings, key)
        for name in commands:
            templates[name] = text_of(inner(commands, name).get("template")).replace("\r\n", "\n")
    return templates
