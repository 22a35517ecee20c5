"""The importer `claude-code`, for Claude Code's auto memory of one project or of all.

A memory folder has topic files, each of which is one note, and an index, MEMORY.md. The index points to the topic
files, and may hold notes of its own.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from dshmem_core.plugin import Imported, InputError, Skipped, Version, WholeFile, from_epoch
from dshmem_plugins.importers.claude_projects import project_of
from dshmem_plugins.importers.entries import Entry, entries, sections, tidied
from dshmem_plugins.importers.numbered import NumberedSubjects
from dshmem_plugins.importers.pages import read_page
from dshmem_plugins.importers.reading import Item, skip_on_error, text
from dshmem_plugins.importers.rules import gives_order, kind_in_profile
from dshmem_plugins.importers.topics import bans_among, topic_in_note, topic_of
from dshmem_plugins.importers.wording import is_filler, plain, statement_of

_INDEX = "MEMORY.md"
_MEMORY_FOLDERS = (
    "memory",
    "*/memory",
    "projects/*/memory",
)  # from a project or repository, `projects` and `~/.claude`
_POINTER = re.compile(r"\[[^\n]*?\]\((?P<target>[^)\n]+\.md)\)[^\n]*")  # [Testing](testing.md) - how we test
_LIST_OF_ADVICE = re.compile(r"^\*\*How to apply[*:]+$", re.MULTILINE)  # each of its items stands by itself
_MAX_ORDER = 600  # characters of a part of a note that may be a rule; a longer one is mostly its story
_SHORT_BODY = 200  # characters; up to here, a topic file's body stays with its description
_LONG_BODY = 3_000  # characters; past this, it goes by section
_MANY_SECTIONS = 3  # so does a shorter one with this many
_MANY_ENTRIES = 7  # more than one note has, with its "Why" and "How to apply"


class ClaudeCodeMemory:
    """Makes facts of each topic file, and one of each note in an index."""

    def read(self, path: Path) -> Iterator[Item]:
        subjects = NumberedSubjects()
        for folder, files in _files_by_folder(path.resolve()).items():
            project = project_of(folder)
            project_is_used = False
            for file in files:
                for item in skip_on_error(str(file), _facts(file, folder, project.name, subjects)):
                    if isinstance(item, Imported) and item.project:
                        project_is_used = True
                    yield item
            if project_is_used and project.is_stand_in:
                outcome = f'Unless --scope places them, their project is "{project.name}".'
                yield Skipped("", f"Nothing shows whose notes {folder} holds. {outcome}")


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


def _facts(file: Path, folder: Path, project: str, subjects: NumberedSubjects) -> Iterator[Item]:
    page = read_page(file)
    note_type = text(page.front_matter, "type")
    session = text(page.front_matter, "originSessionId")
    at = text(page.front_matter, "modified") or from_epoch(file.stat().st_mtime)
    place = f"{folder.parent.name}/{file.relative_to(folder).as_posix()}"
    source = f"claude-code:{place}"
    if session:
        source += f", session {session}"
    blank = Imported(
        text(page.front_matter, "name") or file.stem,
        (Version("", at=at),),
        source,
        tags=tuple(filter(None, (note_type, *page.tags))),
        project="" if note_type.lower() == "user" else project,
        kind="rule" if note_type.lower() == "feedback" else "",
        key=place,
        file=str(file),
    )
    if file.name == _INDEX:
        yield from _index_notes(blank, page.body, file.parent, subjects)
    else:
        topic = blank._replace(former_subject=subjects.make(blank.fact, place))
        description = text(page.front_matter, "description")
        body = tidied(page.body).strip()
        if note_type.lower() == "project" and description:
            yield from _project_notes(topic, description, body)
        else:
            yield from _topic_notes(topic, description, body)
    yield WholeFile(str(file))


def _saying(blank: Imported, value: str) -> Imported:
    return blank._replace(history=(blank.history[0]._replace(value=value),))


def _project_notes(topic: Imported, description: str, body: str) -> Iterator[Imported]:
    """Yield what a note on a project tells, and then each instruction in its body as a rule of its own."""
    lines = body.split("\n")
    orders = []
    taken: set[int] = set()
    for entry in entries(_LIST_OF_ADVICE.sub("", body)):
        span = range(entry.line - 1, entry.line + entry.text.count("\n"))
        stands_alone = "\n".join(lines[span.start : span.stop]).removeprefix("- ") == entry.text
        if stands_alone and len(entry.text) <= _MAX_ORDER and gives_order(entry.text):
            orders.append(entry)
            taken.update(span)
    rest = "\n".join(line for number, line in enumerate(lines) if number not in taken).strip()

    yield from _topic_notes(topic._replace(kind="rule" if gives_order(description) else ""), description, rest)
    for entry in orders:
        yield _part(topic, entry, body)._replace(kind="rule", tags=(*topic.tags, "detail"))


def _topic_notes(topic: Imported, description: str, body: str) -> Iterator[Imported]:
    """Yield a topic file's description, and then its body: whole if it is one note, else in its parts."""
    found = list(entries(body))
    is_profile = not topic.project and len(found) > 1  # only a note about the user has no project
    by_heading = sections(body)
    is_one_note = len(body) <= _LONG_BODY and (len(by_heading) < _MANY_SECTIONS or topic.kind == "rule")
    if len(body) <= _SHORT_BODY or (not description and is_one_note and not is_profile):
        yield _saying(topic, "\n".join(dict.fromkeys(filter(None, (description, body)))))
        return
    is_list = topic.kind != "rule" and len(by_heading) == 1 and _is_list_of_notes(found)
    detail = topic
    if description:
        yield _saying(topic, description)
        detail = topic._replace(tags=(*topic.tags, "detail"), kind="fact")

    if is_profile:
        for entry in found:
            yield _part(topic, entry, body)._replace(kind=kind_in_profile(entry.text, entry.headings))
    elif is_list:
        for entry in found:
            yield _part(detail, entry, body)
    else:
        for name, section in ({"": Entry((), body, 1)} if is_one_note else by_heading).items():
            subject = " ".join([topic.fact, *bans_among(section.headings[:-1]), plain(name) or "details"])
            kind = detail.kind
            if not kind and len(section.text) <= _MAX_ORDER:
                kind = kind_in_profile(section.text, section.headings)
            yield _saying(detail, section.text)._replace(fact=subject, key=f"{topic.key}#{name}", kind=kind)


def _is_list_of_notes(found: list[Entry]) -> bool:
    """Whether a body collects many matters, each of which opens with its name in bold."""
    named = [entry for entry in found if entry.text.startswith("**")]
    return len(named) >= _MANY_ENTRIES


def _part(topic: Imported, entry: Entry, body: str) -> Imported:
    """Return one entry of a topic file as a fact of its own."""
    subject = topic_in_note(entry, topic.fact, body)
    return _saying(topic, entry.text)._replace(fact=subject, key=f"{topic.key}#{entry.text}", is_topic=True)


def _index_notes(blank: Imported, index: str, folder: Path, subjects: NumberedSubjects) -> Iterator[Imported]:
    """Yield the notes that an index holds itself. A pointer to a topic file is none."""
    topic_files = {file.relative_to(folder).as_posix() for file in folder.rglob("*.md")}
    for entry in entries(index):
        pointer = _POINTER.fullmatch(entry.text)
        if pointer and pointer["target"].removeprefix("./") in topic_files:
            continue
        if is_filler(statement_of(entry.text)):
            continue
        heading = entry.headings[-1] if entry.headings else "Memory"
        former = subjects.make(heading, entry.text)
        key = f"{heading}: {entry.text}"
        topic = topic_of(entry) or heading
        note = _saying(blank, entry.text)._replace(fact=topic, key=key, is_topic=True, former_subject=former)
        yield note._replace(kind=kind_in_profile(entry.text, entry.headings) or note.kind)
