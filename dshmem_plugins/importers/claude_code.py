"""`claude-code`: Claude Code's auto memory, for one project or for all."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, Imported, InputError, Skipped, Version, decode, from_epoch, load_yaml
from dshmem_plugins.importers.reading import Subjects, each, items, text

_INDEX = "MEMORY.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])[ \t]+")
_POINTER = re.compile(r"\[[^\n]*?\]\(([^)\n]+\.md)\)[^\n]*")
# A heading; or a list item or paragraph, with its indented lines and fenced code.
_BLOCK = re.compile(
    rf"^#+[ \t]+(?P<heading>.*)|(?:^ *```(?s:.*?)(?:^ *```.*|\Z)|^ *\S.*)"
    rf"(?:\n+ *```(?s:.*?)(?:^ *```.*|\Z)|\n+[ \t]+\S.*|\n(?!#+[ \t]|{_BULLET.pattern})\S.*)*",
    re.MULTILINE,
)


class ClaudeCodeMemory:
    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        path, subjects = path.resolve(), Subjects()
        nested = [found for pattern in ("memory", "*/memory", "projects/*/memory") for found in path.glob(pattern)]
        folders = [path.parent] if path.is_file() else sorted(nested) or [path]
        files = {folder: [path] if path.is_file() else sorted(folder.rglob("*.md")) for folder in folders}
        if not any(files.values()):
            raise InputError(f"{path} holds no Markdown files; give ~/.claude, or one project's memory folder.")
        for folder in filter(files.get, folders):
            project, unknown = _project(folder)
            placed = False
            for file in files[folder]:
                for note in each(str(file), partial(_notes, file, folder, project, subjects)):
                    placed |= isinstance(note, Imported) and bool(note.project)
                    yield note
            if placed and unknown:
                yield Skipped("", f'Nothing shows whose notes {folder} holds, so their project is "{project}".')


def _notes(file: Path, folder: Path, project: str, subjects: Subjects) -> Iterator[Imported]:
    try:
        front, body = _split(re.sub(r"\r\n?", "\n", decode(file.read_bytes())))
    except DamagedError as error:
        raise InputError(f"line {error.line}: {error}.") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error
    kind, session, description = text(front, "type"), text(front, "originSessionId"), text(front, "description")
    at = text(front, "modified") or from_epoch(file.stat().st_mtime)
    name = f"{folder.parent.name}/{file.relative_to(folder).as_posix()}"
    source = f"claude-code:{name}" + f", session {session}" * bool(session)
    tags = tuple(tag for tag in (kind, *items(front.get("tags"))) if tag and isinstance(tag, str))
    project = "" if kind.lower() == "user" else project
    if file.name == _INDEX:
        for heading, statement in _statements(body, file.parent):
            yield Imported(subjects(heading, statement), (Version(statement, at=at),), source, tags, project)
    else:
        version = Version(body or description, note=description if body else "", at=at)
        yield Imported(subjects(text(front, "name") or file.stem, name), (version,), source, tags, project)


def _split(content: str) -> tuple[dict[str, Any], str]:
    """A note's front matter, with the keys under `metadata` beside the others, and its body."""
    if not (found := _FRONT_MATTER.match(content)):
        return {}, content.strip()
    try:
        front = load_yaml(found[1].encode()) or {}
    except DamagedError:  # a model wrote it, and often leaves a colon unquoted
        front = {key: value.strip("\"' ") for key, value in re.findall(r"(?m)^[^\S\n]*(\w+):[^\S\n]+(.+)", found[1])}
    if not isinstance(front, dict):
        return {}, content.strip()
    nested = front.get("metadata")
    return front | (nested if isinstance(nested, dict) else {}), content[found.end() :].strip()


def _statements(index: str, folder: Path) -> Iterator[tuple[str, str]]:
    """The notes that an index holds itself, each with its heading. A pointer to a topic file is none."""
    heading, topics = "Memory", {file.relative_to(folder).as_posix() for file in folder.rglob("*.md")}
    for block in _BLOCK.finditer(index):
        statement = block[0][bullet.end() if (bullet := _BULLET.match(block[0])) else 0 :].strip()
        pointer = _POINTER.fullmatch(statement)
        if block["heading"] is not None:
            heading = block["heading"].strip() or heading
        elif statement.strip("-*_") and not (pointer and pointer[1].removeprefix("./") in topics):
            yield heading, statement


def _encoded(path: object) -> str:
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def _project(folder: Path) -> tuple[str, bool]:
    """The project of a memory folder, and whether that is only a stand-in. A guess would leak notes into another."""
    if folder.name != "memory":
        return str(folder), True
    name = folder.parent.name
    seen = list(_session_folders(folder.parent))
    exact = [str(place) for cwd in seen for place in (Path(cwd), *Path(cwd).parents) if _encoded(place) == name]
    if seen:
        return (exact or seen)[0], False
    found = list(_folders_named(Path(folder.anchor), name))
    return (str(found[0]), False) if len(found) == 1 else (f"claude-code:{name}", True)


def _session_folders(project: Path) -> Iterator[str]:
    """Where each of a project's sessions began."""
    for log in sorted(project.glob("*.jsonl")):
        with suppress(OSError), log.open("rb") as lines:
            for line in islice(lines, 50):
                with suppress(ValueError, AttributeError, RecursionError):
                    if (cwd := json.loads(line).get("cwd")) and isinstance(cwd, str):
                        yield cwd
                        break


def _folders_named(start: Path, name: str) -> Iterator[Path]:
    """The folders here that Claude Code would give this name. Its transcripts expire before its notes."""
    with suppress(OSError):
        for child in start.iterdir():
            if f"{name}-".startswith(f"{_encoded(child)}-") and child.is_dir():
                yield from [child] if _encoded(child) == name else _folders_named(child, name)
