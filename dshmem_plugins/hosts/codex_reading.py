"""Going through one of Codex's logs, whole or from a bookmark. `codex_log` knows what its records mean."""

from collections.abc import Callable

from dshmem_core.plugin import Log, Session
from dshmem_plugins.hosts.codex_log import Reader
from dshmem_plugins.hosts.kit import Record, Records, inner
from dshmem_plugins.hosts.kit.bookmarks import note_open_calls, read_bookmark
from dshmem_plugins.hosts.kit.lines import is_packed


def read_session(log: Log, reason_to_skip: Callable[[Record], str]) -> Session:
    """Return what a log holds, unless its header gives a reason to skip it."""
    records = Records(log.path, lenient=True)
    reader = Reader()
    call_offsets: dict[str, int] = {}
    for line, record in records:
        if record.get("type") == "session_meta" and not reader.header:  # a later one is a fork's parent's
            reader.header = inner(record, "payload")
            if reason := reason_to_skip(reader.header):
                return Session(skip=reason)
        reader.add(line, record)
        note_open_calls(call_offsets, reader.open_calls, records.offset)
    session = _session(records, reader, call_offsets)
    return session._replace(bookmark="") if is_packed(log.path) else session  # its calls have no offsets


def read_on(log: Log, bookmark: str) -> Session | None:
    """Return what a log has gained since a bookmark; None if that changes what came before."""
    after = read_bookmark(log.path, bookmark)
    if after is None:
        return None
    state, call_offsets = after.state
    records = Records(log.path, lenient=True, after=after)
    reader = Reader()
    reader.resume(after.lines, state, {call_id: records.at(offset) for call_id, offset in call_offsets.items()})
    for line, record in records:
        reader.add(line, record)
        note_open_calls(call_offsets, reader.open_calls, records.offset)
    return None if reader.needs_whole_log else _session(records, reader, call_offsets)


def _session(records: Records, reader: Reader, call_offsets: dict[str, int]) -> Session:
    state = reader.state()
    open_calls = {call_id: call_offsets[call_id] for call_id in reader.open_calls}
    return reader.session(records.warning)._replace(bookmark=records.bookmark([state, open_calls]) if state else "")
