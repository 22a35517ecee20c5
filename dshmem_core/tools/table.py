"""The tool table. `Memory.call`, the command line, the dsh adapter and the MCP server are all made from it."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple

from dshmem_core.base.dates import parse_date
from dshmem_core.base.errors import InputError, nearest
from dshmem_core.runtime.settings import MAX_SCAN
from dshmem_core.store.notes import MAX_SUBJECT, MAX_TAGS, MAX_VALUE, check_text
from hookspecs.tools import Result

MAX_QUERY, MAX_HITS, MAX_REPLY = 10_000, 100, 1_000_000


class Argument(NamedTuple):
    """`most` bounds a text's length or a number. `hint` is for the model; `help`, if given, for a person instead."""

    kind: Literal["text", "texts", "date", "integer", "boolean"]
    hint: str = ""
    help: str = ""
    most: int = MAX_SUBJECT
    choices: tuple[str, ...] = ()
    required: bool = False

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {
            "type": {"text": "string", "date": "string", "texts": "array"}.get(self.kind, self.kind)
        }
        schema |= {"items": {"type": "string"}} if self.kind == "texts" else {}
        schema |= {"enum": list(self.choices)} if self.choices else {}
        return schema | ({"description": self.hint} if self.hint else {})

    def check(self, name: str, value: Any) -> Any:
        if self.kind == "boolean":
            if not isinstance(value, bool):
                raise InputError(f"{name} must be true or false.")
        elif self.kind == "integer":
            if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= self.most:
                raise InputError(f"{name} must be a whole number from 1 to {self.most}.")
        elif self.kind == "texts" or name == "source":
            items = [value] if isinstance(value, str) else value
            if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
                raise InputError(f"{name} must be {'a list of strings' if self.kind == 'texts' else 'a string'}.")
            if len(items) > MAX_TAGS:
                raise InputError(f"There are {len(items)} {name}; the limit is {MAX_TAGS}.")
            return tuple(self._text(name, item).strip() for item in items if item.strip())
        else:
            return self._text(name, value)
        return value

    def _text(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise InputError(f"{name} must be a string, not {type(value).__name__}.")
        check_text(name, value, self.most)
        if value and self.choices and value not in self.choices:
            raise InputError(f"{name} must be {' or '.join(self.choices)}.")
        try:
            return parse_date(value) if value and self.kind == "date" else value
        except ValueError as error:
            raise InputError(f"{name}: {error}.") from error


class Tool(NamedTuple):
    """`handler` is `module:function` in this package, imported on first use.

    `positional` and `example` are for the command line.
    """

    name: str
    description: str
    handler: str
    arguments: Mapping[str, Argument]
    positional: tuple[str, ...]
    example: str
    read_only: bool = False

    def definition(self) -> dict[str, Any]:
        """The name, description and JSON Schema that a host hands its model."""
        schema: dict[str, Any] = {"type": "object", "properties": {k: a.schema() for k, a in self.arguments.items()}}
        if required := [name for name, argument in self.arguments.items() if argument.required]:
            schema["required"] = required
        return {"name": self.name, "description": self.description, "parameters": schema}

    def check(self, arguments: Any) -> dict[str, Any]:
        """The arguments, checked. A null counts as absent."""
        if not isinstance(arguments, Mapping):
            raise InputError(f"The arguments of {self.name} must be an object.")
        checked = {}
        for name, value in arguments.items():
            if name not in self.arguments:
                known = f"It takes {', '.join(self.arguments)}." if self.arguments else "It takes none."
                raise InputError(f'{self.name} has no argument "{str(name)[:40]}". {known}')
            if value is not None:
                checked[name] = self.arguments[name].check(name, value)
        for name, argument in self.arguments.items():
            if argument.required and not checked.get(name, "").strip():
                raise InputError(f"{self.name} needs {name}.")
        return checked

    def function(self) -> Callable[..., Result]:
        module, _, name = self.handler.partition(":")
        found: Callable[..., Result] = getattr(import_module(f"dshmem_core.{module}"), name)
        return found


_TAGS = Argument("texts", help="A tag to add; repeat it for more.")
_NOTE = Argument("text", "Why", "The reason, kept with this version.", MAX_VALUE)
_SOURCE = Argument("text", help="Where it came from.")
_ALL_PROJECTS = Argument("boolean", help="Search the other projects too.")
_TABLE = (
    Tool(
        "memory_brief", "The memory's snapshot as of now, with counts.", "tools.snapshot:brief", {}, (), "brief", True
    ),
    Tool(
        "memory_recall",
        "Search remembered facts and their history, by words or a whole question. No query lists them.",
        "tools.recall:recall",
        {
            "query": Argument("text", most=MAX_QUERY),
            "tags": Argument("texts", "Any of", "Only facts with this tag; repeat it for any of several."),
            "limit": Argument("integer", "Default 20, at most 100", most=MAX_HITS),
            "as_of": Argument("date", "YYYY-MM-DD: the values on that day"),
            "all_projects": _ALL_PROJECTS,
        },
        ("query",),
        'recall "which branch do we release from?" --as-of 2026-03-31',
        True,
    ),
    Tool(
        "memory_note",
        'Remember a lasting fact. The same subject gets a new version. Use scope "user" for personal preferences.',
        "tools.notes:note",
        {
            "fact": Argument("text", "Short subject"),
            "value": Argument("text", "Its value now", most=MAX_VALUE),
            "id": Argument("text", "Change this very fact"),
            "tags": _TAGS._replace(hint='"pinned" always shows'),
            "note": _NOTE,
            "source": _SOURCE,
            "scope": Argument("text", help="Everywhere (user), or in this project.", choices=("user", "project")),
            "date": Argument("date", "YYYY-MM-DD, for a past value"),
            "retire": Argument("boolean", "It no longer holds"),
        },
        ("fact", "value"),
        'note "release branch" stable --tag git',
    ),
    Tool(
        "memory_candidate",
        "Keep something that may last but is unconfirmed. A repeat raises its count.",
        "tools.notes:candidate",
        {"fact": Argument("text", required=True), "tags": _TAGS, "note": _NOTE, "source": _SOURCE},
        ("fact",),
        'candidate "may prefer tabs"',
    ),
    Tool(
        "memory_promote",
        "Make a candidate a fact, by its id or its text.",
        "tools.notes:promote",
        {
            "id": Argument("text"),
            "fact": Argument("text", help="The candidate's text, in place of ID."),
            "value": Argument("text", help="The fact's value, if not the candidate's own.", most=MAX_VALUE),
            "tags": _TAGS,
        },
        ("id",),
        "promote cand-1792927799706-001 --value tabs",
    ),
    Tool(
        "memory_organize",
        "Extract facts and a brief from recent sessions. Given a ticket, answer its request and call again.",
        "organize.run:organize",
        {
            "dry_run": Argument("boolean", "Report only"),
            "scan_sessions": Argument("integer", f"At most {MAX_SCAN}", "How many sessions to read.", MAX_SCAN),
            "reshard": Argument("boolean", "Regroup the shards"),
            "ticket": Argument("text", help="The ticket that came with the request."),
            "reply": Argument(
                "text", "Your JSON answer", "The JSON text itself, or - to read it from standard input.", MAX_REPLY
            ),
        },
        (),
        "organize --dry-run",
    ),
    Tool(
        "memory_source",
        "Go back to past conversations for reasons and details: open a ref, or search with query.",
        "tools.source:source",
        {
            "ref": Argument("text", "Such as dsh:7f3a#12"),
            "query": Argument("text", most=MAX_QUERY),
            "limit": Argument("integer", help="Default 10, at most 100.", most=MAX_HITS),
            "all_projects": _ALL_PROJECTS,
        },
        ("query",),
        'source "why two columns in the docx"',
        True,
    ),
)
TOOLS: Mapping[str, Tool] = {tool.name: tool for tool in _TABLE}


def find_tool(name: str) -> Tool:
    if not isinstance(name, str) or name not in TOOLS:
        raise InputError(f'No tool named "{str(name)[:40]}". The nearest is {nearest(str(name), TOOLS)}.')
    return TOOLS[name]
