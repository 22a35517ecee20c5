"""Changes to facts and candidates: noting, proposing, promoting, rejecting and merging."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import InputError, StoreError
from dshmem_core.base.projects import Project, named_project
from dshmem_core.base.text import fold
from dshmem_core.store.codec import Raw, masked, raw_history, raw_version, texts, with_history
from dshmem_core.store.fact_index import CANDIDATES, FactIndex, Row
from dshmem_core.store.history import moment, place
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.edit import Bare
from hookspecs.facts import Candidate, Fact, Version

MAX_SUBJECT, MAX_VALUE, MAX_TAGS = 1_000, 20_000, 32
_NOISE = r"(?i)(?: ?[(（](?:已?出现了?|appear(?:s|ed)|seen|mentioned) ?\d+ ?(?:次|times?)[)）])+$"


class Noted(NamedTuple):
    """What a note did. `earlier` went into the past; `yielded` gave way to a value typed by hand."""

    status: Literal["created", "changed", "retired", "unchanged", "earlier", "yielded"]
    fact: Fact
    previous: str | None = None
    shadows: Fact | None = None
    masked: bool = False


def check_text(name: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InputError(f"{name} has {len(text):,} characters; the limit is {limit:,}.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} holds a lone surrogate (U+{ord(text[error.start]):X}), which is not text.") from error


def check_limits(record: Fact | Candidate, evidence: Version | Candidate) -> None:
    if len(record.tags) > MAX_TAGS:
        raise InputError(f"There are {len(record.tags)} tags; the limit is {MAX_TAGS}.")
    for name, text in [
        ("fact", record.fact),
        *(("a tag", t) for t in record.tags),
        *(("source", s) for s in record.source),
    ]:
        check_text(name, text, MAX_SUBJECT)
    for name in ("value", "note", "quote"):
        check_text(name, getattr(evidence, name), MAX_VALUE)


def _merged(raw: Raw, tags: Iterable[str], source: Iterable[str]) -> Raw:
    """`raw` with the tags and sources that it lacks."""
    for key, offered in (("source", source), ("tags", tags)):
        if offered:
            have = texts(raw, key)
            seen = {"", *map(fold, have)}
            if new := [text for text in offered if fold(text) not in seen and not seen.add(fold(text))]:  # type: ignore[func-returns-value]
                if key == "tags" and len(have) + len(new) > MAX_TAGS:
                    raise InputError(f"That makes {len(have) + len(new)} tags; the limit is {MAX_TAGS}.")
                raw = raw | {key: [*have, *new]}
    return raw


def _best(rows: list[Row[Any]], subject: str, projects: Iterable[str]) -> Row[Any] | None:
    """Of records that share a subject, the one in these projects that is spelt the same, else the newest."""
    rows = [row for row in rows if row.record.project in projects]
    return next((row for row in rows if row.record.fact == subject), rows[0] if rows else None)


def _by_id(catalog: FactIndex, id: str, subject: str, kind: type) -> Row[Any] | None:
    rows = catalog.with_id(id, kind)
    if len({fold(row.record.fact) for row in rows}) > 1:
        rows = [row for row in rows if fold(row.record.fact) == fold(subject)]
        if not rows:
            raise InputError(f"Several records have the id {id}; give the fact too. `dshmem doctor` lists them.")
    return rows[0] if rows else None


def _refuse_if_unreadable(change: Transaction, subject: str) -> None:
    """A subject that stands in the unreadable part of a damaged file is not new, and must not be doubled."""
    for name, state in change.catalog.files.items():
        if state.problem and name != CANDIDATES and state.signature[0] < 2**25:
            try:
                text = (change.read(name) or b"").decode(errors="replace")
            except StoreError:
                continue
            if re.search(rf"""(?im)\bfact["']?:\s*["']?{re.escape(subject)}["']?\s*(?:$|[#,}}])""", text):
                raise StoreError(f"{state.problem} That file holds this fact, so nothing was written; mend it first.")


def note(
    change: Transaction, clock: Clock, draft: Fact, project: Project, *, scope: str = "", live: bool = True
) -> Noted:
    """Record the one version of `draft` under its id if it has one, else under its subject."""
    check_limits(draft, draft.history[0])
    catalog = change.catalog
    row = _by_id(catalog, draft.id, draft.fact, Fact) if draft.id else None
    typed = draft._replace(fact=row.record.fact) if row else draft
    draft = masked(typed)
    version, shadows = draft.history[0], None
    if row is None:
        named = catalog.named(draft.fact)
        everywhere = _best(named, draft.fact, [""])
        row = everywhere if scope == "user" or not project.name else _best(named, draft.fact, project.names)
        if row is None and everywhere:
            action, index, versions = place(everywhere.record, version, clock, live=live)
            is_last = index == len(everywhere.record.history) and len(versions) == 1
            # Unless asked for, a project gets no value of its own from a repeat, a retirement or an older statement.
            if scope != "project" and (action != "insert" or version.retired or not is_last):
                row = everywhere
            elif not everywhere.record.retired:
                shadows = everywhere.record
    if row is None:
        if draft.fact and catalog.problems:
            _refuse_if_unreadable(change, draft.fact)
        if draft.id or version.retired:
            what = f'id "{draft.id}"' if draft.id else f'subject "{draft.fact}"'
            raise InputError(" ".join([f"No fact has the {what}; use recall to look it up.", *catalog.problems[:3]]))
        raw = _merged({"id": change.new_id("mem"), "fact": draft.fact, "since": version.date}, draft.tags, draft.source)
        raw |= {"project": project.name} if project.name and scope != "user" else {}
        raw |= {"history": [raw_version(version)], "updated_at": clock.now()}
        return Noted("created", change.add(raw).record, None, shadows, typed != draft)
    return _revise(change, clock, row, draft, project, live)._replace(masked=typed != draft)


def _revise(change: Transaction, clock: Clock, row: Row[Any], draft: Fact, project: Project, live: bool) -> Noted:
    fact: Fact = row.record
    version = draft.history[0]._replace(value=draft.value or fact.value)
    action, index, versions = place(fact, version, clock, live=live)
    if action == "yield":
        return Noted("yielded", fact)
    last = len(fact.history) - 1

    def edit(raw: Raw) -> Raw:
        raw, history = _merged(raw, draft.tags, draft.source), list(raw_history(raw))
        if action == "insert":
            history[index:index] = map(raw_version, versions)
            raw = with_history(raw, history) | {"id": fact.id, "updated_at": clock.now()}
            if index == 0 and "since" in raw:
                raw["since"] = version.date
            if fact.project and fact.project in project.names:  # known by its path until the repository got a remote
                raw["project"] = project.name
            return raw
        if version.quote and not fact.history[index].quote and not fact.history[index].ref:
            history[index] = history[index] | {"ref": version.ref, "quote": version.quote}
            raw = with_history(raw, history) | {"id": fact.id}
        when = min(moment(version, clock), clock.now())
        if index == last and (live or when > max(fact.confirmed_at, moment(fact.history[last], clock))):
            raw = raw | {"confirmed_at": when}
        return raw

    saved: Fact = change.update(row, edit).record
    if action == "confirm":
        return Noted("unchanged", saved)
    if index <= last or len(versions) > 1:
        return Noted("earlier", saved)
    return Noted("retired" if version.retired else "changed", saved, fact.value)


def without_noise(text: str) -> str:
    """A candidate's text without a trailing count such as "(appears 2 times)"."""
    return re.sub(_NOISE, "", text) or text


def candidate_key(candidate: Candidate) -> tuple[str, str, str]:
    """What two candidates share if they differ only in formatting."""
    return candidate.project, without_noise(fold(candidate.fact)).rstrip(".。"), fold(candidate.value)


def propose(change: Transaction, clock: Clock, draft: Candidate, project: Project) -> tuple[Candidate, bool]:
    """Add a candidate, or count a repeat; the same evidence counts once. Also says whether a secret was masked."""
    check_limits(draft, draft)
    typed, draft = draft, masked(draft)
    day = draft.last_seen or clock.today()
    rows = [
        row
        for row in change.catalog.named(draft.fact, Candidate)
        if project.sees(row.record.project) and fold(row.record.value) == fold(draft.value)
    ]
    if not rows:
        raw: Raw = {"id": change.new_id("cand"), "fact": draft.fact, "first_seen": day, "last_seen": day}
        raw = _merged(raw | {"count": Bare(1)}, draft.tags, draft.source) | {"status": "pending"}
        extra = draft._replace(project=project.name)._asdict()
        raw |= {key: extra[key] for key in ("value", "project", "note", "at", "ref", "quote") if extra[key]}
        return change.add(raw).record, typed != draft
    row = min(rows, key=lambda row: row.record.status == "merged")
    if not draft.ref or draft.ref not in (row.record.ref, *row.record.source):
        update = {"count": Bare(row.record.count + 1), "last_seen": max(day, row.record.last_seen)}
        update |= {"note": draft.note} if draft.note and not row.record.note else {}
        source = (*draft.source, draft.ref) if draft.ref else draft.source
        row = change.update(row, lambda raw: _merged(raw, draft.tags, source) | update)
    return row.record, typed != draft


def find_candidate(catalog: FactIndex, project: Project, id: str, subject: str) -> Row[Any]:
    rows = [row] if id and (row := _by_id(catalog, id, subject, Candidate)) else []
    if not rows:
        named = catalog.named(subject, Candidate)
        rows = [row for row in named if not project.name or project.sees(row.record.project)]
        rows = [row for row in rows if row.record.status == "pending"] or rows[:1]
    if not rows:
        problem = catalog.files[CANDIDATES].problem if CANDIDATES in catalog.files else ""
        raise InputError(f'No candidate "{id or subject}". {problem or "`dshmem candidates` lists their ids."}')
    if len({candidate_key(row.record) for row in rows}) > 1:
        raise InputError(f"Several candidates have that text; give one id: {', '.join(row.record.id for row in rows)}.")
    return rows[0]


def set_status(change: Transaction, row: Row[Any], status: str, **more: Any) -> Candidate:
    saved: Candidate = change.update(row, lambda raw: raw | {"status": status} | more).record
    return saved


def promote(change: Transaction, clock: Clock, row: Row[Any], value: str, tags: tuple[str, ...]) -> Noted:
    """Make a candidate a fact of the candidate's own project. The candidate stays, marked."""
    held: Candidate = row.record
    version = Version(value or held.value or held.fact, clock.today(), held.note, clock.now(), held.ref, held.quote)
    draft = Fact("", held.fact, (version,), held.tags + tags, source=held.source)
    noted = note(change, clock, draft, Project(held.project, (held.project,)))
    set_status(change, row, "promoted")
    return noted


def adopt_origins(change: Transaction) -> None:
    """Move what was noted under a repository's path to the origin that it has got since, so that clones see it."""
    catalog = change.catalog
    for label in catalog.index.labels("project:"):
        path = label.removeprefix("project:")
        if os.path.isabs(path) and (name := named_project(path, catalog.disk.root).name) != path:
            for row in catalog.rows(catalog.index.labelled(label)):
                taken = any(one.record.project == name for one in catalog.named(row.record.fact, type(row.record)))
                if row.digest and not taken and not catalog.files[row.file].problem:
                    change.update(row, lambda raw: raw | {"project": name})


def merge_candidates(change: Transaction) -> int:
    """Fold pending candidates that differ only in noise into the first of them; returns how many were folded."""
    groups: defaultdict[tuple[str, str, str], list[Row[Any]]] = defaultdict(list)
    for row in change.catalog.in_file(CANDIDATES):
        if row.record.status == "pending" and row.digest:
            groups[candidate_key(row.record)].append(row)
    for first, *extras in groups.values():
        for extra in extras:
            update = {"count": Bare(first.record.count + extra.record.count)}
            update |= {"last_seen": seen} if (seen := extra.record.last_seen) > first.record.last_seen else {}
            tags = extra.record.tags[: MAX_TAGS - len(first.record.tags)]
            first = change.update(first, lambda raw: _merged(raw, tags, extra.record.source) | update)  # noqa: B023
            said = "; ".join(filter(None, (extra.record.note, f"merged into {first.record.id}")))
            set_status(change, extra, "merged", count=Bare(0), note=said)
    return sum(len(rows) - 1 for rows in groups.values())
