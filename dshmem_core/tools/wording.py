"""Facts and candidates as the model reads them, and as plain data."""

import re
from collections.abc import Iterable
from typing import Any

from dshmem_core.base.replies import statement
from dshmem_core.base.text import fold, one_line
from dshmem_core.store.codec import version_data
from hookspecs.facts import Candidate, Fact, Version

_OLD_VERSIONS = 5
STALE = "These mention paths or configuration, which may have changed since: check before you act on them."
NEXT_STEPS = "Try fewer and rarer words, then `tags`, then memory_brief. No hits does not mean never recorded."
# Each branch starts at a punctuation mark, so ordinary text is skipped quickly.
_PERISHABLE = re.compile(
    r"[/\\.=:_-](?:(?<![\w/]/)(?<=/)[\w.]|(?<=/)[\w.-]+/|(?<=\\)\w|(?<=\w=)\S|(?<=:)(?://|\d{4})|(?<=[A-Z]_)[A-Z]"
    r"|(?<=\s-)-\w|(?<=\.)(?<!\s\.)[a-z]{1,5}\b(?!\.)|(?<=\s\.)[a-z]|(?<=\d\.)\d+\.\d)",
    re.ASCII,
)
_PERISHABLE_SUBJECT = re.compile(r"(?:port|config\w*|path|host|folder|directory)s?\b|端口|配置|路径|目录|文件名")


def may_be_stale(texts: Iterable[str], subjects: Iterable[str]) -> bool:
    """Whether any of these holds a file name, a path or a configuration value."""
    named = "\n".join(subjects).lower()
    return bool(_PERISHABLE.search("\n".join(["", *texts]))) or any(
        not named[found.start() - 1 : found.start()].encode().isalpha() for found in _PERISHABLE_SUBJECT.finditer(named)
    )


def fact_data(fact: Fact, version: Version | None = None) -> dict[str, Any]:
    version = version or fact.history[-1]
    return {
        "id": fact.id,
        "fact": fact.fact,
        "value": version.value,
        "retired": version.retired,
        "tags": list(fact.tags),
        "project": fact.project or None,
        "source": list(fact.source),
        "history": [version_data(entry) for entry in fact.history],
    }


def candidate_data(candidate: Candidate) -> dict[str, Any]:
    lists = {"tags": list(candidate.tags), "source": list(candidate.source)}
    return candidate._asdict() | lists | {"project": candidate.project or None}


def _why(version: Version) -> str:
    said = version.note or (version.quote and f'"{version.quote}"')
    return f" ({one_line(said, 300)})" if said else ""


def fact_lines(fact: Fact, version: Version, label: str, limit: int, query: str) -> str:
    """A hit: the value in force with its id, date, tags and ref; then when it changed, and why."""
    marks = " ".join(filter(None, (fact.id, version.date, *(f"#{tag}" for tag in fact.tags), version.ref)))
    text = f"- {'(retired) ' * version.retired}{statement(fact.fact, version.value, limit)} [{one_line(marks)}]{label}"
    if len(fact.history) == 1:
        return text + _why(version)
    older, shown = fact.history[:-_OLD_VERSIONS], fact.history[-_OLD_VERSIONS:]
    wanted = [one for one in older if one is version or (query and query in fold(one.value + one.note + one.quote))][
        -2:
    ]
    if hidden := len(older) - len(wanted):
        text += f"\n  ({hidden} older versions; use as_of)"
    for entry in (*wanted, *shown):
        text += (
            f"\n  {entry.date or 'undated'} {'retired' if entry.retired else one_line(entry.value, 200)}{_why(entry)}"
        )
    return text


def candidate_line(candidate: Candidate) -> str:
    return f"- {statement(candidate.fact, candidate.value)} [{one_line(candidate.id)}, seen {candidate.count}x]"
