"""The importer `claude-code`, for Claude Code's auto memory of one project or of all.

A memory folder has topic files, each of which is one note, and an index, MEMORY.md. The index points to the topic
files, and may hold notes of its own.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import DamagedError, Imported, InputError, Skipped, Version, decode, from_epoch, load_yaml
from dshmem_plugins.importers.claude_projects import project_of
from dshmem_plugins.importers.reading import JsonObject, as_list, skip_on_error, text
from dshmem_plugins.importers.subjects import Subjects

_INDEX = "MEMORY.md"
_MEMORY_FOLDERS = ("memory", "*/memory", "projects/*/memory")  # seen from one project, `projects` and `~/.claude`
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY_AND_VALUE = re.compile(r"^[^\S\n]*(\w+):[^\S\n]+(.+)", re.MULTILINE)
_POINTER = re.compile(r"\[[^\n]*?\]\((?P<target>[^)\n]+\.md)\)[^\n]*")  # [Testing](testing.md) - how we test

# The index is read as Markdown blocks: a heading, or else a list item or paragraph with all that continues it.
_BULLET = r"(?:[-*+]|\d+[.)])[ \t]+"  # "- " or "1. "
_HEADING_MARK = r"#+[ \t]"  # "## "
_FENCED_CODE = r" *```(?s:.*?)(?:^ *```.*|\Z)"  # up to the closing fence, or to the end
_FIRST_LINE = rf"^{_FENCED_CODE}|^ *\S.*"
_INDENTED_LINE = r"\n+[ \t]+\S.*"
_WRAPPED_LINE = rf"\n(?!{_HEADING_MARK}|{_BULLET})\S.*"
_CONTINUATION = rf"\n+{_FENCED_CODE}|{_INDENTED_LINE}|{_WRAPPED_LINE}"
_BLOCK = re.compile(rf"^{_HEADING_MARK}+(?P<heading>.*)|(?:{_FIRST_LINE})(?:{_CONTINUATION})*", re.MULTILINE)


class _Page(NamedTuple):
    """The content of a Markdown file."""

    front_matter: JsonObject
    """Its front matter, with the keys under `metadata` beside the others."""

    body: str
    """The text after that."""


class _IndexNote(NamedTuple):
    """A note that is written in the index itself."""

    heading: str
    """The nearest heading above it."""

    statement: str
    """Its text, without the bullet."""


class ClaudeCodeMemory:
    """Makes a fact of each topic file, and of each note in an index."""

    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        subjects = Subjects()
        for folder, files in _files_by_folder(path.resolve()).items():
            project = project_of(folder)
            project_is_used = False
            for file in files:
                for item in skip_on_error(str(file), _facts(file, folder, project.name, subjects)):
                    if isinstance(item, Imported) and item.project:
                        project_is_used = True
                    yield item
            if project_is_used and project.is_stand_in:
                yield Skipped("", f'Nothing shows whose notes {folder} holds, so their project is "{project.name}".')


def _files_by_folder(path: Path) -> dict[Path, list[Path]]:
    """Return the Markdown files of each memory folder that has any."""
    if path.is_file():
        return {path.parent: [path]}
    folders: list[Path] = []
    for pattern in _MEMORY_FOLDERS:
        folders += path.glob(pattern)
    found = {}
    for folder in sorted(folders) or [path]:
        files = sorted(folder.rglob("*.md"))
        if files:
            found[folder] = files
    if not found:
        raise InputError(f"{path} holds no Markdown files; give ~/.claude, or one project's memory folder.")
    return found


def _facts(file: Path, folder: Path, project: str, subjects: Subjects) -> Iterator[Imported]:
    front_matter, body = _read_page(file)
    kind = text(front_matter, "type")
    session = text(front_matter, "originSessionId")
    description = text(front_matter, "description")
    at = text(front_matter, "modified") or from_epoch(file.stat().st_mtime)
    tags = tuple(tag for tag in (kind, *as_list(front_matter.get("tags"))) if tag and isinstance(tag, str))
    if kind.lower() == "user":
        project = ""
    place = f"{folder.parent.name}/{file.relative_to(folder).as_posix()}"
    source = f"claude-code:{place}"
    if session:
        source += f", session {session}"

    if file.name == _INDEX:
        for note in _index_notes(body, file.parent):
            subject = subjects.make(note.heading, note.statement)
            yield Imported(subject, (Version(note.statement, at=at),), source, tags, project)
    else:
        subject = subjects.make(text(front_matter, "name") or file.stem, place)
        version = Version(body, note=description, at=at) if body else Version(description, at=at)
        yield Imported(subject, (version,), source, tags, project)


def _read_page(file: Path) -> _Page:
    try:
        content = re.sub(r"\r\n?", "\n", decode(file.read_bytes()))
    except DamagedError as error:
        raise InputError(f"line {error.line}: {error}.") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error

    found = _FRONT_MATTER.match(content)
    if not found:
        return _Page({}, content.strip())
    front_matter = _parse_front_matter(found[1])
    if not isinstance(front_matter, dict):  # it was only text between two rules
        return _Page({}, content.strip())
    metadata = front_matter.get("metadata")
    if isinstance(metadata, dict):
        front_matter |= metadata
    return _Page(front_matter, content[found.end() :].strip())


def _parse_front_matter(typed: str) -> object:
    try:
        return load_yaml(typed.encode()) or {}
    except DamagedError:  # a model wrote it, and often leaves a colon unquoted
        return {key: value.strip("\"' ") for key, value in _KEY_AND_VALUE.findall(typed)}


def _index_notes(index: str, folder: Path) -> Iterator[_IndexNote]:
    """Yield the notes that an index holds itself. A pointer to a topic file is none."""
    topic_files = {file.relative_to(folder).as_posix() for file in folder.rglob("*.md")}
    heading = "Memory"
    for block in _BLOCK.finditer(index):
        if block["heading"] is not None:
            heading = block["heading"].strip() or heading
            continue
        statement = re.sub(rf"\A{_BULLET}", "", block[0]).strip()
        if not statement.strip("-*_"):  # a horizontal rule
            continue
        pointer = _POINTER.fullmatch(statement)
        if pointer and pointer["target"].removeprefix("./") in topic_files:
            continue
        yield _IndexNote(heading, statement)
