"""Which Markdown files of a folder are memories, and where the entries of a file apply."""

import os
import re
from pathlib import Path

_INSTRUCTION_FILE = re.compile(r"(claude|agents|gemini|qwen|copilot-instructions)(\.local|\.override)?\.md")
# In a repository or an agent's own folder, where other Markdown files are documents, skills or plans.
_MEMORY_FILES = ("MEMORY.md", "USER.md", "memories/*.md", "memory/*.md", "workspace/MEMORY.md", "workspace/USER.md")
_INSTRUCTION_FOLDERS = (".", ".claude", ".github")


def is_instruction_file(file: Path) -> bool:
    """Whether a file is one in which people instruct an agent, such as AGENTS.md."""
    return _INSTRUCTION_FILE.fullmatch(file.name.lower()) is not None


def is_profile(file: Path) -> bool:
    """Whether a file is an agent's lasting memory of its user, rather than a note on any matter."""
    return file.name.lower() in ("user.md", "memory.md")


def files_in(path: Path) -> list[Path]:
    """Return the files to import: a folder's instruction and memory files if it has any, or else all its notes."""
    if not path.is_dir():
        return [path]
    instructions = [file for folder in _INSTRUCTION_FOLDERS for file in sorted((path / folder).glob("*.md"))]
    known = list(filter(is_instruction_file, instructions))
    known += [file for pattern in _MEMORY_FILES for file in sorted(path.glob(pattern))]
    if known or path == Path.home():
        return known
    notes = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "node_modules"]
        notes += [Path(folder, name) for name in names if name.lower().endswith(".md")]
    return sorted(notes)


def project_of(file: Path) -> str:
    """Return the folder of the project that a file belongs to; empty if it applies everywhere."""
    home = Path.home()
    folder = file.parent
    repository = repository_around(folder)
    if repository:
        return str(repository)
    if not is_instruction_file(file) or folder == home or _is_agents_folder(folder, home):
        return ""
    return str(folder.parent if folder.name in _INSTRUCTION_FOLDERS else folder)  # agents heed it only there


def repository_around(start: Path) -> Path | None:
    """Return the top of the repository that a folder is in, unless that is the home folder or an agent's own."""
    home = Path.home()
    for folder in (start, *start.parents):
        if folder == home or _is_agents_folder(folder, home):
            break
        if (folder / ".git").exists():
            return folder
    return None


def _is_agents_folder(folder: Path, home: Path) -> bool:
    """Whether a folder is one such as ~/.claude or ~/.openclaw/workspace. People keep those in git, as a backup."""
    if not folder.is_relative_to(home) or folder == home:
        return False
    first, *rest = folder.relative_to(home).parts
    return first.startswith(".") and len(rest) <= 1
