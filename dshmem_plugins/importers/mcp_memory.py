"""The importer `mcp-memory`, for the knowledge graph of the MCP reference memory server."""

from collections.abc import Iterator
from pathlib import Path

from dshmem_core.plugin import Imported, InputError, Skipped, Version, fold
from dshmem_plugins.importers.reading import JsonObject, as_list, as_object, json_values, skip_on_error, text
from dshmem_plugins.importers.subjects import Subjects


class McpMemory:
    """Makes a fact of each observation and each relation."""

    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        subjects = Subjects()
        for found in json_values(path):
            if isinstance(found, Skipped):
                yield found
                continue
            for where, record in _records_by_place(found.value, found.line).items():
                source = f"mcp-memory:{path.name}, {where}"
                yield from skip_on_error(where, _facts(record, source, subjects))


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


def _facts(value: object, source: str, subjects: Subjects) -> Iterator[Imported]:
    def fact(name: str, statement: str, tag: str) -> Imported:
        tags = (tag,) if tag else ()
        return Imported(subjects.make(name, statement), (Version(statement),), source, tags)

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
    statements = [one.strip() for one in observations if isinstance(one, str) and one.strip()]
    for statement in statements:
        yield fact(name, statement, entity_type)
    if not all(isinstance(one, str) for one in observations):
        raise InputError("an observation is not text.")
    if not statements:  # that it exists is all that is known
        yield fact(name, entity_type or name, entity_type)
