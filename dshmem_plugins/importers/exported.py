"""Reading the Markdown that `dshmem export` writes, so that each fact keeps its subject, project and details."""

import re
from collections.abc import Iterator

import msgspec

from dshmem_core.plugin import Imported, Skipped, Version

_FIRST_LINE = "<!-- dshmem export 1 -->"
_ITEM = re.compile(r"^[-*+] .*(?:\n+  .*)*", re.MULTILINE)
_PARTS = re.compile(
    r". \*\*(?P<subject>(?:\\.|[^\\*\n])+):\*\* (?P<value>.*)\n  <!-- (?P<details>[^\n]*) --> *", re.DOTALL
)


class _Details(msgspec.Struct):
    """What the comment after a value holds."""

    kind: str = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    date: str = ""
    at: str = ""
    note: str = ""
    until: str = ""
    by: str = ""
    add: bool = False
    disputed: bool = False
    literal: bool = False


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
            details = msgspec.structs.asdict(msgspec.json.decode(parts["details"], type=_Details))
        except msgspec.DecodeError as error:
            yield Skipped(f"line {line}", f"its comment cannot be read ({error}).")
            continue
        of_fact = {key: details.pop(key) for key in ("kind", "tags", "project")}
        version = Version(parts["value"].replace("\n  ", "\n"), **details)
        subject = re.sub(r"\\(.)", r"\1", parts["subject"])
        yield Imported(subject, (version,), f"{source}, line {line}", **of_fact)
