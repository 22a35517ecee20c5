"""Facts and candidates as a model reads them in a reply."""

from dshmem_core.base.replies import statement
from dshmem_core.base.text import fold, one_line
from hookspecs.facts import Candidate, Fact, Version

_RECENT_VERSIONS = 5  # that a hit always lists
_OLDER_VERSIONS = 2  # that it also lists if they were asked for
_OLD_VALUE_BYTES = 200
_REASON_BYTES = 300


def describe_candidate(candidate: Candidate) -> str:
    return f"{statement(candidate.subject, candidate.value)} [{one_line(candidate.id)}, seen {candidate.count}x]"


def describe_hit(fact: Fact, version: Version, *, remark: str, value_bytes: int, folded_query: str) -> str:
    """A line with the value of `version`, its id, date, tags and ref; then a line for each time that it changed."""
    marks = [fact.id, version.date, *(f"#{tag}" for tag in fact.tags), version.ref]
    text = statement(fact.subject, version.value, value_bytes)
    if version.retired:
        text = f"(retired) {text}"
    headline = f"- {text} [{one_line(' '.join(filter(None, marks)))}]{remark}"
    if len(fact.history) == 1:
        return headline + _reason(version)
    return "\n".join([headline, *_history_lines(fact, version, folded_query)])


def _history_lines(fact: Fact, in_force: Version, folded_query: str) -> list[str]:
    older = fact.history[:-_RECENT_VERSIONS]
    recent = fact.history[-_RECENT_VERSIONS:]
    asked_for = [version for version in older if version is in_force or _holds(version, folded_query)]
    asked_for = asked_for[-_OLDER_VERSIONS:]

    lines = []
    if len(older) > len(asked_for):
        lines.append(f"  ({len(older) - len(asked_for)} older versions; use as_of)")
    for version in (*asked_for, *recent):
        value = "retired" if version.retired else one_line(version.value, _OLD_VALUE_BYTES)
        lines.append(f"  {version.date or 'undated'} {value}{_reason(version)}")
    return lines


def _holds(version: Version, folded_query: str) -> bool:
    return bool(folded_query) and folded_query in fold(version.value + version.note + version.quote)


def _reason(version: Version) -> str:
    """Its note, or else its quote, in brackets."""
    if version.note:
        return f" ({one_line(version.note, _REASON_BYTES)})"
    if version.quote:
        quoted = f'"{version.quote}"'
        return f" ({one_line(quoted, _REASON_BYTES)})"
    return ""
