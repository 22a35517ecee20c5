"""`mcp-memory`: the knowledge graph of the MCP reference memory server."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dshmem_core.plugin import Imported, InputError, Skipped, Version, fold
from dshmem_plugins.importers.reading import Subjects, each, items, json_values, text


class McpMemory:
    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        subjects = Subjects()
        for found in json_values(path):
            if isinstance(found, Skipped):
                yield found
                continue
            line, value = found
            if isinstance(value, dict) and "entities" in value:  # a saved answer of read_graph
                value = items(value["entities"]) + items(value.get("relations"))
            for number, record in enumerate(value if isinstance(value, list) else [value], 1):
                where = f"record {number}" if isinstance(value, list) else f"line {line}"
                yield from each(where, partial(_statements, record, f"mcp-memory:{path.name}, {where}", subjects))


def _statements(record: Any, source: str, subjects: Subjects) -> Iterator[Imported]:
    kind = fold(text(record, "type")) or ("relation" if "relationType" in record else "entity")
    if kind == "entity":
        name, tag = text(record, "name", required=True), text(record, "entityType")
        said = [one for one in items(record.get("observations")) if not isinstance(one, str) or one.strip()]
        said = said or [tag or name]  # that it exists is all that is known
    elif kind == "relation":
        name, verb, other = (text(record, key, required=True) for key in ("from", "relationType", "to"))
        tag, said = "relation", [f"{verb} {other}"]
    else:
        raise InputError(f'its type is "{kind[:40]}", not entity or relation.')
    statements = [one.strip() for one in said if isinstance(one, str)]
    for statement in statements:
        yield Imported(subjects(name, statement), (Version(statement),), source, (tag,) if tag else ())
    if len(statements) < len(said):
        raise InputError("an observation is not text.")
