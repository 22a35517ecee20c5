"""The importer `markdown`, for the instruction files, memory files and notes that agents keep as Markdown."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dshmem_core.plugin import Imported, InputError, Version, WholeFile, parse_date
from dshmem_plugins.importers.entries import Entry, entries
from dshmem_plugins.importers.exported import exported_facts, is_export
from dshmem_plugins.importers.markdown_files import files_in, is_instruction_file, is_profile, project_of
from dshmem_plugins.importers.pages import Page, read_page
from dshmem_plugins.importers.reading import Item, skip_on_error
from dshmem_plugins.importers.rules import is_rule, kind_in_note, kind_in_profile
from dshmem_plugins.importers.topics import topic_in_note, topic_of
from dshmem_plugins.importers.wording import Statement, is_filler, statement_of

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TITLE = re.compile(r"^# +(.*)", re.MULTILINE)
_TABLE_OR_CODE = ("|", "```", "~~~")  # whose first words would say nothing in a subject
_TOPIC_OF_FILE = {"user": "user", "memory": "note"}


class MarkdownMemory:
    """Makes a fact of each entry of a file, or of the memory files in a folder."""

    def read(self, path: Path) -> Iterator[Item]:
        path = Path(os.path.abspath(path))  # a link is not followed: where it lies tells what the file is for
        files = files_in(path)
        if not files:
            raise InputError(f"{path} holds no Markdown memory; give the file to import.")
        for file in files:
            yield from skip_on_error(str(file), _facts(file))


def _facts(file: Path) -> Iterator[Item]:
    page = read_page(file)
    source = f"markdown:{_short_path(file)}"
    if is_export(page.body):
        yield from exported_facts(page.body, source)
        return
    project = project_of(file)
    day = _day_of(file)
    found = [(entry, statement_of(entry.text)) for entry in entries(page.body)]
    found = [(entry, statement) for entry, statement in found if not is_filler(statement)]
    label_counts = Counter((entry.headings, statement.label) for entry, statement in found)

    titles = {title.strip("# \t") for title in _TITLE.findall(page.body)}
    titles_of_sections = titles & {entry.headings[0] for entry, _ in found if len(entry.headings) > 1}

    for entry, statement in found:
        topic = _topic(entry, page, file)
        # A title such as "Agent directives" stands over descriptions too. Only a plain list under it is rules.
        kind = _kind(entry, statement, file, titles_of_sections if entry.is_item else titles)
        item = Imported(
            topic,
            (Version(statement.text, date=day),),
            f"{source}, line {entry.line}",
            tags=(*statement.tags, *page.tags),
            project=project,
            kind=kind,
            key=f"{topic}: {statement.text}",
            is_topic=not entry.text.startswith(_TABLE_OR_CODE),
            file=str(file),
        )
        if statement.label and label_counts[entry.headings, statement.label] == 1:
            item = _labelled(item, statement, f"{file.parent.name}/{file.name} {entry.headings}")
        yield item
    yield WholeFile(str(file))


def _kind(entry: Entry, statement: Statement, file: Path, titles: set[str]) -> str:
    """Return an entry's kind; empty if its wording is to decide. `titles` are the headings that tell nothing of it."""
    if is_instruction_file(file):
        headings = [heading for heading in entry.headings if heading not in titles]
        return "rule" if is_rule(entry.text, headings) else ""
    if is_profile(file):
        return kind_in_profile(statement.text, entry.headings)
    return kind_in_note(statement.text, entry.headings)


def _day_of(file: Path) -> str:
    """Return the date of a daily note, such as memory/2026-05-23.md; empty for any other file."""
    found = _DAY.match(file.name)
    try:
        return parse_date(found[0]) if found else ""
    except ValueError:
        return ""


def _labelled(item: Imported, statement: Statement, place: str) -> Imported:
    """Return an entry such as `**Timezone:** UTC` under its label, so that a changed value becomes a version."""
    label = statement.label
    version = item.history[0]._replace(value=statement.value)
    return item._replace(fact=f"{item.fact} {label}", history=(version,), key=f"{place} {label}", is_topic=False)


def _topic(entry: Entry, page: Page, file: Path) -> str:
    """Return what an entry is about: by its headings and the note's title, or else by the file's name."""
    title = page.front_matter.get("title")
    if isinstance(title, str) and title.strip():
        return topic_in_note(entry, title.strip(), page.body)
    topic = topic_of(entry)
    if topic:
        return topic
    if is_instruction_file(file):
        return "general"
    return _TOPIC_OF_FILE.get(file.stem.lower(), file.stem)


def _short_path(file: Path) -> str:
    if file.is_relative_to(Path.home()):
        return f"~/{file.relative_to(Path.home()).as_posix()}"
    return file.as_posix()
