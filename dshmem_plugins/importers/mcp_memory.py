"""The importer `mcp-memory`, for the knowledge graph of the MCP reference memory server."""

from collections.abc import Iterator
from pathlib import Path

from dshmem_core.plugin import Imported, InputError, Skipped, Version, WholeFile, fold
from dshmem_plugins.importers.markdown_files import repository_around
from dshmem_plugins.importers.numbered import NumberedSubjects
from dshmem_plugins.importers.reading import (
    Item,
    JsonObject,
    as_list,
    as_object,
    json_values,
    skip_on_error,
    text,
    time_in,
)
from dshmem_plugins.importers.rules import is_task

_TEXT_KEYS = ("text", "content", "observation", "value")  # of an observation that is an object


class McpMemory:
    """Makes a fact of each observation and each relation."""

    def read(self, path: Path) -> Iterator[Item]:
        items = list(_items(path))
        project = _project_of(path)
        for item in items:
            yield item._replace(project=project) if isinstance(item, Imported) else item
        if not any(isinstance(item, Skipped) for item in items):  # a damaged line may hold any statement
            yield WholeFile(str(path), is_dump=True)


def _project_of(file: Path) -> str:
    """Return the repository that keeps a file as its own memory: at its top, or in a folder there such as .vscode.

    A file that lies deeper applies everywhere. The server's default place is in its package, under node_modules.
    """
    folder = file.resolve().parent
    repository = repository_around(folder)
    is_in_settings = folder.name.startswith(".") and folder.parent == repository
    return str(repository) if folder == repository or is_in_settings else ""


def _items(path: Path) -> Iterator[Item]:
    subjects = NumberedSubjects()
    source = f"mcp-memory:{path.name}"
    for found in json_values(path):
        if isinstance(found, Skipped):
            yield found
            continue
        for where, record in _records_by_place(found.value, found.line).items():
            yield from skip_on_error(where, _facts(record, str(path), f"{source}, {where}", subjects))


def _records_by_place(value: object, line: int) -> dict[str, object]:
    if isinstance(value, dict) and "entities" in value:  # a saved answer of read_graph
        records = as_list(value["entities"]) + as_list(value.get("relations"))
    elif isinstance(value, list):
        records = value
    else:
        return {f"line {line}": value}
    return {f"record {number}": record for number, record in enumerate(records, 1)}


def _kind(record: JsonObject) -> str:
    """Return a record's type. Those in an answer of read_graph name none."""
    kind = fold(text(record, "type"))
    if kind:
        return kind
    return "relation" if "relationType" in record else "entity"


def _facts(value: object, file: str, source: str, subjects: NumberedSubjects) -> Iterator[Imported]:
    def fact(name: str, statement: str, tag: str, time: str = "") -> Imported:
        return Imported(
            name,
            (Version(statement, at=time),),
            source,
            tags=(tag,) if tag else (),
            kind="fact" if is_task(statement) else "",
            key=f"{name}: {statement}",
            is_topic=True,
            former_subject=subjects.make(name, statement),
            file=file,
        )

    record = as_object(value)
    kind = _kind(record)
    if kind == "relation":
        name = text(record, "from", required=True)
        verb = text(record, "relationType", required=True)
        target = text(record, "to", required=True)
        yield fact(name, f"{verb} {target}", "relation")
        return
    if kind != "entity":
        raise InputError(f'its type is "{kind[:40]}", not entity or relation.')

    name = text(record, "name", required=True)
    entity_type = text(record, "entityType")
    observations = as_list(record.get("observations"))
    statements = [found for found in map(_observation, observations) if found]
    for statement, time in statements:
        if statement:
            yield fact(name, statement, entity_type, time)
    if len(statements) < len(observations):
        raise InputError("an observation is not text.")
    if not any(statement for statement, _ in statements):  # that it exists is all that is known
        yield fact(name, entity_type or name, entity_type)


def _observation(value: object) -> tuple[str, str] | None:
    """Return an observation's text and time; None if it has no text. Derived servers keep each as an object."""
    if isinstance(value, str):
        return value.strip(), ""
    if not isinstance(value, dict):
        return None
    for key in _TEXT_KEYS:
        if isinstance(value.get(key), str):
            return text(value, key), time_in(value, "timestamp", "updatedAt", "createdAt", "created_at")
    return None
