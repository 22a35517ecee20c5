"""The results that a terminal shows as a table: their rows, and the lines that follow."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dshmem_core.base import replies
from dshmem_core.base.text import one_line
from dshmem_core.store import history
from dshmem_core.tools import wording
from hookspecs.facts import Fact, Version
from hookspecs.tools import Result

_OLD_VERSIONS = 4


class Table(NamedTuple):
    """Each row maps a column's title to its lines; all but the first are details, and are dimmed."""

    rows: list[dict[str, list[str]]]
    notes: list[str]


def _fact_row(hit: dict[str, Any], as_of: str) -> dict[str, list[str]]:
    fact = Fact(hit["id"], hit["fact"], tuple(Version(**entry) for entry in hit["history"]))
    now = history.as_of(fact, as_of) if as_of else fact.history[-1]
    others = [version for version in reversed(fact.history) if version is not now]
    return {
        "Fact": [one_line(fact.fact), one_line(" ".join(f"#{tag}" for tag in hit["tags"]))],
        "Value": [
            "(retired) " * now.retired + one_line(now.value, 2000),
            one_line(now.note or (now.quote and f'"{now.quote}"'), 300),
            one_line(now.ref),
            *(
                f"{version.date or 'undated'}: {'retired' if version.retired else one_line(version.value, 100)}"
                for version in others[:_OLD_VERSIONS]
            ),
            f"and {replies.plural(len(others) - _OLD_VERSIONS, 'more version')}" * (len(others) > _OLD_VERSIONS),
        ],
        "Since": [now.date],
        "Project": [one_line(hit["project"] or "")],
        "Id": [one_line(fact.id)],
    }


def _recall(result: Result, arguments: Mapping[str, Any]) -> Table:
    data, lines = result.data, result.text.splitlines()
    hits, elsewhere = data["hits"], data["other_projects"]
    left_out = data["total"] - len(hits)
    notes = [
        lines[0].removesuffix(":"),
        f"{left_out:,} more left out; narrow with rarer words or --tag, or raise --limit." * bool(left_out),
        f"{replies.plural(elsewhere, 'hit')} in other projects; --all-projects shows them." * bool(elsewhere),
        "These are only weak matches." * bool(hits and not any(hit["strong"] for hit in hits)),
        "Try fewer and rarer words, or --tag. `dshmem source` searches past sessions." * (not hits),
        wording.STALE * (wording.STALE in lines),
        *(
            f"Unconfirmed: {replies.statement(one['fact'], one['value'])} [{one_line(one['id'])}]"
            for one in data["candidates"]
        ),
    ]
    return Table([_fact_row(hit, arguments.get("as_of", "")) for hit in hits], notes)


def _candidates(result: Result, arguments: Mapping[str, Any]) -> Table:
    rows = [
        {
            "Candidate": [replies.statement(one["fact"], one["value"])],
            "Evidence": [one_line(one["quote"] and f'"{one["quote"]}"'), one_line(one["note"]), one_line(one["ref"])],
            "Seen": [str(one["count"])],
            "Project": [one_line(one["project"] or "")],
            "Id": [one_line(one["id"])],
        }
        for one in result.data["candidates"]
    ]
    return Table(rows, result.text.splitlines()[:1])


def _plugins(result: Result, arguments: Mapping[str, Any]) -> Table:
    rows = [
        {"Hook": [one["hook"]], "Offer": [one["name"]], "Chosen": ["yes" * one["chosen"]], "Package": [one["package"]]}
        for one in result.data["offers"]
    ]
    return Table(rows, result.data["notes"])


TABLES: Mapping[str, Callable[[Result, Mapping[str, Any]], Table]] = {
    "recall": _recall,
    "candidates": _candidates,
    "plugins": _plugins,
}
