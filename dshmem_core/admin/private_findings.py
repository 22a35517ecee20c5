"""For `dshmem doctor`: what the memory had learnt from a session before that became private."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from dshmem_core.base.errors import DamagedError
from dshmem_core.base.log import log_failure
from dshmem_core.base.replies import statement
from dshmem_core.base.text import one_line
from dshmem_core.organize.run_log import recent_runs
from dshmem_core.runtime.privacy import PRIVATE
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.brief import BRIEF
from dshmem_core.store.records import evidence_of
from dshmem_core.store.view import View
from hookspecs.facts import Candidate, Fact
from hookspecs.hosts import Finding

MAX_RUNS = 200  # that are searched for rewrites of the brief
_SHOWN_BYTES = 120
_CITED_SESSION = re.compile(r"([a-z][a-z0-9_-]{0,40}:[^\s#\[\]()]{1,200})#\d")


def learnt_from_private_sessions(runtime: Runtime) -> Iterator[Finding]:
    """A problem for each fact, candidate and line of the brief that came from a private session."""
    is_private = cache(_Sessions(runtime).is_private)
    cited = runtime.store.read(lambda view: view.cited_refs())
    refs = [ref for ref in cited if is_private(_session_of(ref))]
    written = {id: session for session, id in runtime.seen_sessions.written() if is_private(session)}
    sessions_by_record = runtime.store.read(lambda view: _records(view, refs, written))
    for record, session in sessions_by_record.items():
        yield _came_from(record, session)
    yield from _brief_findings(runtime, is_private)


def _came_from(what: str, session: str) -> Finding:
    return Finding(False, f"{what} came from the private session {one_line(session)}. Erase it if it should go.")


def _brief_findings(runtime: Runtime, is_private: Callable[[str], bool]) -> Iterator[Finding]:
    try:
        brief = (runtime.store.disk.read(BRIEF) or b"").decode(errors="replace")
    except DamagedError:
        return  # which doctor reports already
    for number, line in enumerate(brief.split("\n"), 1):
        for session in filter(is_private, dict.fromkeys(_CITED_SESSION.findall(line))):
            yield _came_from(f'{BRIEF}, line {number}, "{one_line(line.strip(), _SHOWN_BYTES)}",', session)
    if brief:
        yield from _rewrites(runtime, is_private)


def _session_of(ref: str) -> str:
    return ref.rpartition("#")[0]


class _Sessions:
    """Tells whether a session is private. A log that may have a tag of which nobody has heard yet is read."""

    def __init__(self, runtime: Runtime) -> None:
        self._privacy = runtime.privacy
        logs = runtime.sessions.logs([])
        self._logs = {log.log.id: log for log in logs} | {log.key: log for log in logs}

    def is_private(self, session: str) -> bool:
        if self._privacy.is_private(session):
            return True
        log = self._logs.get(session)
        try:
            return log is not None and self._privacy.read(log).skip == PRIVATE
        except Exception as error:
            log_failure(f"Reading the session {session}", error)
            return False


def _records(view: View, refs: list[str], written: dict[str, str]) -> dict[str, str]:
    """The session of each record that cites one of `refs` or has an id in `written`, by the record in words."""
    sessions = {}
    for ref in refs:
        citing: list[Fact | Candidate] = [*view.facts().citing(ref), *view.records(Candidate).citing(ref)]
        for record in citing:
            for evidence in evidence_of(record):
                if evidence.ref == ref:
                    sessions[_describe(record, evidence.value)] = _session_of(ref)
    for id, session in written.items():
        for row in view.by_id(Fact, id):
            sessions[f"A value of the fact {_name(row.record)}"] = session
        for candidate_row in view.by_id(Candidate, id):
            sessions[_describe(candidate_row.record, candidate_row.record.value)] = session
    return sessions


def _name(record: Fact | Candidate, value: str = "") -> str:
    return f'"{statement(record.subject, value, _SHOWN_BYTES)}" [{one_line(record.id)}]'


def _describe(record: Fact | Candidate, value: str) -> str:
    return f"The {'fact' if isinstance(record, Fact) else 'candidate'} {_name(record, value)}"


def _rewrites(runtime: Runtime, is_private: Callable[[str], bool]) -> Iterator[Finding]:
    """A finding for each run that read a private session and rewrote the brief, whose lines may cite nothing."""
    for run in recent_runs(runtime.store.disk, MAX_RUNS):
        if run.get("brief_updated"):
            for session in filter(is_private, run["sessions_read"]):
                rewritten = f"{BRIEF} was rewritten at {run['time']} by a run that read the private session {session}"
                yield Finding(True, f"{rewritten}. Check its lines that cite no message.")
