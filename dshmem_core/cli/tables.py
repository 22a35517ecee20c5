"""The results that a terminal shows as a table, made from their data."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dshmem_core.admin.projects import summary
from dshmem_core.base.replies import plural, statement
from dshmem_core.base.text import one_line
from dshmem_core.store import history
from dshmem_core.store.kinds import FACT
from dshmem_core.tools.candidates import candidates_heading
from dshmem_core.tools.recall import heading
from dshmem_core.tools.serving import THE_TEAMS, caveats
from dshmem_core.tools.staleness import STALE
from dshmem_core.tools.wording import approval
from hookspecs.facts import Fact, Version

Data = dict[str, Any]
Row = dict[str, list[str]]
"""Each column's title, with the lines of its cell. All but the first are details, and blank ones are left out."""

_OTHER_VERSIONS = 4
_VALUE_BYTES = 2000
_OTHER_VALUE_BYTES = 100
_REASON_BYTES = 300


class Table(NamedTuple):
    """What to draw."""

    rows: list[Row]

    notes: list[str]
    """The lines under it."""


def _quoted(quote: str) -> str:
    return f'"{quote}"' if quote else ""


def _value_cell(hit: Data, fact: Fact, shown: Fact) -> list[str]:
    value = one_line(hit["value"], _VALUE_BYTES)
    if hit["retired"]:
        value = f"(forgotten) {value}" if hit["forgotten"] else f"(retired) {value}"
    latest = shown.history[-1]
    reason = latest.note
    if not reason and not latest.proposal:  # an approval's quote is shown below, with what it approves
        reason = _quoted(latest.quote)
    lines = [value, one_line(reason, _REASON_BYTES), one_line(latest.ref)]
    if latest.proposal:
        lines.append(one_line(approval(latest), _REASON_BYTES))
    if hit["team"]:
        lines.append(THE_TEAMS)
    lines += caveats(shown, hit["expired"], hit["missing_files"], disputed=hit["disputed"])

    others = [version for version in reversed(fact.history) if version not in shown.current]
    for version in others[:_OTHER_VERSIONS]:
        said = "retired" if version.retired else one_line(version.value, _OTHER_VALUE_BYTES)
        lines.append(f"{version.date or 'undated'}: {said}")
    if len(others) > _OTHER_VERSIONS:
        lines.append(f"and {plural(len(others) - _OTHER_VERSIONS, 'more version')}")
    return lines


def _fact_row(hit: Data, as_of: str | None) -> Row:
    fact = Fact(hit["id"], hit["fact"], tuple(Version(**entry) for entry in hit["history"]))
    shown = history.as_of(fact, as_of) if as_of else fact
    kind = "" if hit["kind"] == FACT else hit["kind"]
    return {
        "Fact": [one_line(fact.subject), kind, one_line(" ".join(f"#{tag}" for tag in hit["tags"]))],
        "Value": _value_cell(hit, fact, shown),
        "Since": [shown.history[-1].date],
        "Project": [one_line(hit["project"] or "")],
        "Id": [one_line(fact.id)],
    }


def _recall(data: Data) -> Table:
    hits = data["hits"]
    title = heading(data["total"], data["project"] or "", data["as_of"] or "")
    notes = [title if hits else f"{title}."]
    listed = data["offset"] + len(hits)
    if data["total"] > listed:
        notes.append(f"{data['total'] - listed:,} more left out; --offset {listed} gives the next.")
    if data["other_projects"]:
        notes.append(f"{plural(data['other_projects'], 'hit')} in other projects; --all-projects shows them.")
    if not hits:
        notes.append("Try fewer and rarer words, or --tag. `dshmem source` searches past sessions.")
    elif not any(hit["strong"] for hit in hits):
        notes.append("These are only weak matches.")
    if data["may_be_stale"]:
        notes.append(STALE)
    for candidate in data["candidates"]:
        notes.append(f"Unconfirmed: {statement(candidate['fact'], candidate['value'])} [{one_line(candidate['id'])}]")
    return Table([_fact_row(hit, data["as_of"]) for hit in hits], notes)


def _candidates(data: Data) -> Table:
    rows = [
        {
            "Candidate": [statement(one["fact"], one["value"])],
            "Evidence": [one_line(_quoted(one["quote"])), one_line(one["note"]), one_line(one["ref"])],
            "Seen": [str(one["count"])],
            "Project": [one_line(one["project"] or "")],
            "Id": [one_line(one["id"])],
        }
        for one in data["candidates"]
    ]
    return Table(rows, [candidates_heading(data["total"], len(rows))])


def _plugins(data: Data) -> Table:
    rows = [
        {
            "Hook": [offer["hook"]],
            "Offer": [offer["name"]],
            "Chosen": ["yes" if offer["chosen"] else ""],
            "Package": [offer["package"]],
        }
        for offer in data["offers"]
    ]
    return Table(rows, data["notes"])


def _projects(data: Data) -> Table:
    rows = [
        {
            "Name": [one_line(name) for name in (one["name"], *one["other_names"])],
            "Facts": [f"{one['facts']:,}"],
            "Pending": [f"{one['candidates']:,}"],
            "Checked out in": [one_line(folder) for folder in one["folders"]] or [""],
        }
        for one in data["projects"]
    ]
    return Table(rows, [summary(len(rows), data["user_facts"])])


TABLES: Mapping[str, Callable[[Data], Table]] = {
    "recall": _recall,
    "candidates": _candidates,
    "plugins": _plugins,
    "projects": _projects,
}
