"""Listing one host's logs, and telling when each has changed, whether it is a file or rows of a database."""

from datetime import datetime

import msgspec
from xxhash import xxh3_64_intdigest

from dshmem_core.base.dates import Clock, from_epoch
from dshmem_core.base.errors import DshmemError, PluginError
from dshmem_core.base.files import Signature, signature
from dshmem_core.base.log import log_failure
from dshmem_core.base.text import drop_surrogates
from hookspecs.hosts import Host, Log
from hookspecs.settings import Settings

_NO_FILE = Log("").path
# Such a file is no SQLite database. Not looking for its write-ahead log saves a system call on each of thousands.
_TEXT_LOG_SUFFIXES = (".jsonl", ".zst", ".zstd")


class SessionLog(msgspec.Struct, frozen=True):
    """A log as it is now, with the host that can read it."""

    key: str
    """`host:id`, with which the refs of its messages start."""
    host: str
    """The host's name."""
    reader: Host
    """The host itself."""
    log: Log
    """The log as the host gave it."""
    signature: Signature
    """Changes whenever the session does. For a log that has no file, a checksum of its version stands for the size."""

    @property
    def modified(self) -> str:
        """When the session last changed, as we store a time."""
        return from_epoch(self.signature.modified_ns / 1e9)

    @property
    def last_written_ns(self) -> int:
        """When the log was last written or copied here, in nanoseconds since 1970."""
        return max(self.signature.modified_ns, self.signature.changed_ns)

    @property
    def fingerprint(self) -> tuple[int, int]:
        """Two numbers that change whenever the session does, and survive a copy of the log that keeps its time."""
        return self.signature.size, self.signature.modified_ns

    @property
    def file_size(self) -> int:
        """The bytes that reading the log takes in; 0 for a log that has no file of its own."""
        if self.log.modified:
            return 0
        return self.signature.size

    @property
    def is_shared(self) -> bool:
        """Whether the host lets its sessions go to any model."""
        return getattr(self.reader, "is_shared", False) is True

    @property
    def is_streamed(self) -> bool:
        """Whether the host reads a log piece by piece, so that it may be of any size."""
        return getattr(self.reader, "is_streamed", False) is True

    @property
    def place(self) -> str:
        """How a warning names the log."""
        if self.log.modified:
            return self.key
        return str(self.log.path)

    def first_folder(self) -> str:
        """Return where the session started, if its host can tell that from the start of the log; else ""."""
        try:
            first_folder = getattr(self.reader, "first_folder", None)
            return str(first_folder(self.log)) if first_folder else ""
        except DshmemError as error:  # reading the log will meet it again, and report it
            log_failure(f"Looking at the start of {self.place}", error)
            return ""


def list_logs(name: str, host: Host, settings: Settings, clock: Clock) -> list[SessionLog]:
    """Return the logs of the host called `name`, leaving out those whose file has gone."""
    found = []
    for log in host.logs(settings):
        if log.modified:
            log_signature: Signature | None = _declared_signature(name, log, clock)
        else:
            log_signature = _file_signature(name, log)
        if log_signature:
            key = drop_surrogates(f"{name}:{log.id}")
            found.append(SessionLog(key, name, host, log, log_signature))
    return found


def _declared_signature(host_name: str, log: Log, clock: Clock) -> Signature:
    """Return a signature made of what the host says about a log."""
    try:
        modified = datetime.fromisoformat(clock.parse(log.modified))
    except (ValueError, AttributeError) as error:
        raise PluginError(
            f'The host "{host_name}" failed: `modified` of its log "{log.id}" must be a time in ISO 8601,'
            f" not {log.modified!r:.40}."
        ) from error
    checksum = xxh3_64_intdigest(ascii((log.modified, log.version)).encode())
    modified_ns = round(modified.timestamp() * 1000) * 1_000_000
    return Signature(size=checksum, modified_ns=modified_ns, changed_ns=0, inode=0)


def _file_signature(host_name: str, log: Log) -> Signature | None:
    """Return the signature of a log's file, or None if it is not there.

    SQLite in WAL mode puts new rows in a second file and leaves the database as it was, so that file counts too.
    """
    path = str(log.path)
    if log.version or path == str(_NO_FILE):
        raise PluginError(
            f'The host "{host_name}" failed: its log "{log.id}" needs `modified`, or a `path` and no `version`.'
        )
    own = signature(path)
    if own is None or path.endswith(_TEXT_LOG_SUFFIXES):
        return own
    write_ahead = signature(f"{path}-wal")
    if write_ahead is None or write_ahead.size == 0:  # merely opening the database makes an empty one
        return own
    return own._replace(size=own.size + write_ahead.size, modified_ns=max(own.modified_ns, write_ahead.modified_ns))
