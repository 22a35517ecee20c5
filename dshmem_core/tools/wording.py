"""Facts and candidates as a model reads them in a reply."""

from dshmem_core.base.chinese import simplified
from dshmem_core.base.replies import statement
from dshmem_core.base.text import fold, one_line, size, split_terms
from dshmem_core.store.kinds import FACT, LESSON, RULE
from dshmem_core.store.scope import TeamFact
from dshmem_core.tools.serving import Served
from hookspecs.facts import Candidate, Fact, Version

MAX_HANDED_BYTES = 2_000  # a longer fact is only named

_WHOLE = 10**6  # bytes, which no value is cut at
_DETAILS_BYTES = len("-  (2026-03-02)\n")
_PROJECT_DETAILS_BYTES = _DETAILS_BYTES + len(", this project")
_KIND_WORDS = {RULE: "the user's standing instruction", LESSON: LESSON}
_TEAM_KIND_WORDS = {RULE: "standing instruction", LESSON: LESSON}
_RECENT_VERSIONS = 5  # that a hit always lists
_OLDER_VERSIONS = 2  # that it also lists if they were asked for
_OLD_VALUE_BYTES = 200
_REASON_BYTES = 300
_ANSWER_BYTES = 100


def line_size(fact: Fact) -> int:
    """The bytes that a fact takes as a line with its whole value, roughly."""
    details = _PROJECT_DETAILS_BYTES if fact.project else _DETAILS_BYTES
    return size(statement(fact.subject, fact.value, _WHOLE)) + details


def describe_handed(served: Served) -> str:
    """A fact that is handed over unasked: a line with its whole value, its kind and its date."""
    fact = served.fact
    kind_words = _TEAM_KIND_WORDS if isinstance(fact, TeamFact) else _KIND_WORDS
    details = [kind_words.get(fact.kind, ""), fact.history[-1].date or "undated", *served.caveats]
    return f"- {statement(fact.subject, fact.value, _WHOLE)} ({', '.join(filter(None, details))})"


def describe_candidate(candidate: Candidate) -> str:
    return f"{statement(candidate.subject, candidate.value)} [{one_line(candidate.id)}, seen {candidate.count}x]"


def describe_hit(fact: Fact, served: Served, *, remark: str, value_bytes: int, folded_query: str) -> str:
    """A line with the value that is served, its id, kind, date, tags and ref; then a line for each change."""
    version = served.fact.history[-1]
    kind = "" if served.fact.kind == FACT else served.fact.kind
    marks = [fact.id, kind, version.date, *[f"#{tag}" for tag in fact.tags], version.ref]
    value = served.fact.value
    is_cut = size(value) > value_bytes
    if is_cut:
        value = from_near_a_term(value, folded_query, value_bytes)
    text = statement(fact.subject, value, value_bytes)
    if fact.forgotten_at:  # only a person is shown it
        text = f"(forgotten) {text}"
    elif version.retired:
        text = f"(retired) {text} (no longer true)"
    headline = f"- {text} [{one_line(' '.join(filter(None, marks)))}]{remark}"
    for caveat in served.caveats:
        headline += f" ({caveat})"
    if is_cut:
        headline += " (recall its id for the whole value)"
    if len(fact.history) == 1:
        return headline + _reason(version)
    return "\n".join([headline, *_history_lines(fact, version, folded_query)])


def from_near_a_term(text: str, folded_query: str, room: int) -> str:
    """A text that may not fit `room` bytes, from a little before the query or the longest of its terms that it has."""
    if size(text) <= room:
        return text
    lead = room // 8  # characters
    lowered = simplified(text.lower())
    for term in [folded_query, *sorted(split_terms(folded_query), key=len, reverse=True)]:
        found = lowered.find(term)
        if found >= 0:
            is_in_view = size(text[: found + len(term) + lead]) <= room
            return text if is_in_view or found <= lead else f"…{text[found - lead :]}"
    return text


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
        author = " (the assistant's)" if version.by else ""
        lines.append(f"  {version.date or 'undated'} {value}{author}{_reason(version)}")
    return lines


def _holds(version: Version, folded_query: str) -> bool:
    return bool(folded_query) and folded_query in fold(version.value + version.note + version.quote)


def approval(version: Version) -> str:
    """Both quotes of a value that the assistant proposed and the user approved."""
    return f'the user said "{one_line(version.quote, _ANSWER_BYTES)}" to the assistant\'s "{version.proposal}"'


def _reason(version: Version) -> str:
    """Its note, or else its quote, in brackets. An approval always has both its quotes."""
    if version.proposal:
        reasons = [one_line(text, _REASON_BYTES) for text in (version.note, approval(version)) if text]
        return f" ({'; '.join(reasons)})"
    if version.note:
        return f" ({one_line(version.note, _REASON_BYTES)})"
    if version.quote:
        quoted = f'"{version.quote}"'
        return f" ({one_line(quoted, _REASON_BYTES)})"
    return ""
