"""The importer `dshmem-export`, for what `dshmem export` writes. Each fact keeps its subject, project and details."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec

from dshmem_core.plugin import Imported, InputError, Skipped, Version
from dshmem_plugins.importers.pages import read_page

_FIRST_LINE = "<!-- dshmem export 1 -->"
_VERSION_KEYS = ("date", "at", "note", "until", "by", "add", "disputed", "literal")
_ITEM = re.compile(r"^[-*+] .*(?:\n+  .*)*", re.MULTILINE)
_PARTS = re.compile(
    r". \*\*(?P<subject>(?:\\.|[^\\*\n])+):\*\*(?: |\n  )(?P<value>.*)\n  <!-- (?P<details>[^\n]*) --> *", re.DOTALL
)


class _Details(msgspec.Struct):
    """What an export says of a value. In Markdown, it is in a comment."""

    kind: str = ""
    tags: tuple[str, ...] = ()
    project: str | None = None
    date: str = ""
    at: str = ""
    note: str = ""
    until: str = ""
    by: str = ""
    add: bool = False
    disputed: bool = False
    literal: bool = False


class _JsonVersion(_Details, kw_only=True):
    value: str


class _JsonFact(_Details, kw_only=True):
    fact: str
    versions: Annotated[list[_JsonVersion], msgspec.Meta(min_length=1)]


class _JsonExport(msgspec.Struct):
    facts: list[msgspec.Raw]  # each is read by itself, so that a bad one costs no other


class Export:
    """Makes each fact of an export again, whether that is JSON or Markdown."""

    def read(self, path: Path) -> Iterator[Imported | Skipped]:
        source = f"dshmem-export:{path.name}"
        try:
            body = read_page(path).body
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if is_export(body):
            yield from exported_facts(body, source)
        else:
            yield from _json_facts(body, source)


def is_export(body: str) -> bool:
    return body.lstrip().startswith(_FIRST_LINE)


def exported_facts(body: str, source: str) -> Iterator[Imported | Skipped]:
    """Yield an item for each value. Those of one fact share its subject."""
    line = 1
    counted = 0
    for item in _ITEM.finditer(body):
        line += body.count("\n", counted, item.start())
        counted = item.start()
        parts = _PARTS.fullmatch(item[0])
        if not parts:
            yield Skipped(f"line {line}", "an exported entry is **subject:** value, and then its comment.")
            continue
        try:
            details = msgspec.json.decode(parts["details"], type=_Details)
        except msgspec.DecodeError as error:
            yield Skipped(f"line {line}", f"its comment cannot be read ({error}).")
            continue
        subject = re.sub(r"\\(.)", r"\1", parts["subject"])
        yield _item(subject, parts["value"].replace("\n  ", "\n"), details, f"{source}, line {line}")


def _json_facts(body: str, source: str) -> Iterator[Imported | Skipped]:
    try:
        facts = msgspec.json.decode(body, type=_JsonExport).facts
    except msgspec.DecodeError as error:
        raise InputError(f"The file is not one that `dshmem export` wrote ({error}).") from error
    for number, raw in enumerate(facts, 1):
        try:
            fact = msgspec.json.decode(raw, type=_JsonFact)
        except msgspec.DecodeError as error:
            yield Skipped(f"record {number}", f"it cannot be read ({error}).")
            continue
        for version in fact.versions:
            details = msgspec.structs.replace(version, kind=fact.kind, tags=fact.tags, project=fact.project)
            yield _item(fact.fact, version.value, details, f"{source}, record {number}")


def _item(subject: str, value: str, details: _Details, source: str) -> Imported:
    of_version = {key: getattr(details, key) for key in _VERSION_KEYS}
    version = Version(value, **of_version)
    return Imported(subject, (version,), source, details.tags, details.project or "", details.kind)
