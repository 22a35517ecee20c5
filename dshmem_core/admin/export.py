"""`dshmem export`: the current facts of one project or of all, as JSON or as Markdown that can be imported again."""

import json
import re
from itertools import groupby
from typing import Any

from dshmem_core.base.errors import InputError
from dshmem_core.base.printable import printable_json
from dshmem_core.base.text import fold, one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.history import without_expired
from dshmem_core.store.kinds import kind_of
from dshmem_core.store.records import version_data
from dshmem_core.store.scope import ALL_PROJECTS, Scope
from dshmem_core.store.view import View
from hookspecs.facts import Fact
from hookspecs.tools import Result

_FIRST_LINE = "<!-- dshmem export 1 -->"  # by which an importer knows the format
_BLOCK_START = re.compile(r"```|~~~|\||(?:[-*+>]|#+|\d+[.)]) ")  # which Markdown knows only at the start of a line
_VERSION_KEYS = ("value", "date", "at", "note", "until", "add", "disputed", "by", "literal")  # no quotes and no refs


def export(context: CallContext, format: str, *, all_projects: bool) -> Result:
    """Return the caller's project's facts, without the user's; outside a project, or with `all_projects`, all."""
    if format not in ("markdown", "json"):
        raise InputError(f'The format is "{format[:40]}", not markdown or json.')
    is_whole = all_projects or not context.project.name
    scope = ALL_PROJECTS if is_whole else Scope(context.project.names)
    today = context.runtime.clock.today()

    def read(view: View) -> dict[str, Any]:
        facts = [without_expired(fact, today) for fact in view.current_facts(scope).unexpired_on(today)]
        withheld = view.withheld(scope)
        if withheld:  # of all that may mention a forgotten fact, only a current value's note is exported
            facts = [withheld.without_mentions(fact) if _has_note(fact) else fact for fact in facts]
        facts.sort(key=lambda fact: (fact.project, fold(fact.subject), fact.id))
        return {"facts": [_data(fact) for fact in facts], "warnings": view.problems}

    data = context.runtime.store.read(read)
    if format == "json":
        return Result(printable_json(json.dumps(data, ensure_ascii=False, indent=2)), data)
    return Result(_markdown(data["facts"]), data)


def _has_note(fact: Fact) -> bool:
    return any(version.note for version in fact.current)


def _data(fact: Fact) -> dict[str, Any]:
    versions = map(version_data, fact.current)
    return {
        "id": fact.id,
        "fact": fact.subject,
        "value": fact.value,
        "kind": kind_of(fact),
        "tags": list(fact.tags),
        "project": fact.project or None,
        "versions": [{key: version[key] for key in _VERSION_KEYS if key in version} for version in versions],
    }


def _markdown(facts: list[dict[str, Any]]) -> str:
    lines = [_FIRST_LINE, "# Memory"]
    for project, its_facts in groupby(facts, key=lambda fact: fact["project"]):
        lines += ["", f"## {one_line(project or 'Everywhere')}", ""]
        lines += [_item(fact, version) for fact in its_facts for version in fact["versions"]]
    return "\n".join(lines)


def _item(fact: dict[str, Any], version: dict[str, Any]) -> str:
    """Return a list item for one value. What a reader does not need follows it in a comment."""
    subject = re.sub(r"[\\*<]", r"\\\g<0>", " ".join(fact["fact"].split()))
    value = "\n  ".join(re.split(r"\r\n?|\n", version["value"]))
    details = {key: fact[key] for key in ("kind", "tags", "project") if fact[key]} | version
    del details["value"]
    comment = printable_json(json.dumps(details, ensure_ascii=False)).replace(">", "\\u003e")
    gap = "\n  " if _BLOCK_START.match(value) else " "
    return f"- **{subject}:**{gap}{value}\n  <!-- {comment} -->"
