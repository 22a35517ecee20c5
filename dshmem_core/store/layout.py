"""The names of a memory's files, relative to the memory directory."""

FACTS = "facts.yaml"  # all facts, until they are sharded
EDITS = "edits.jsonl"
ERASED = "erased.jsonl"  # the tombstones
CANDIDATES = "candidates.yaml"
SHARD_FOLDER = "facts"
UNSORTED = "facts/unsorted.yaml"  # the shard that new facts go to
SHARD_INDEX = "facts/_index.yaml"  # a summary for people, on which nothing depends
LEDGER = ".sessions.json"  # how far the organizer has read each session
SEEN_FOLDER = ".seen"  # which project each session belongs to, and which sessions are private
LOG_FOLDER = "log"
CHANGE_LOGS = "log/changes-"  # starts the name of each day's log of what runs and imports changed
UNDONE = "log/undone.jsonl"
ARCHIVE_FOLDER = ".archive"

JOURNAL = ".journal"
WRITE_LOCK = ".lock"
ORGANIZE_LOCK = ".organize.lock"
SYNC_LOCK = ".sync.lock"

_FACTS_HEADER = b"# dshmem: facts. The last entry of a history is the current value. Edit freely.\n"
_CANDIDATES_HEADER = b"# dshmem: things that may be worth keeping. Edit freely.\n"


def is_shard(name: str) -> bool:
    return name.startswith(f"{SHARD_FOLDER}/") and name.endswith((".yaml", ".yml")) and name != SHARD_INDEX


def holds_records(name: str) -> bool:
    """Whether a file is a list of facts or of candidates."""
    return name in (FACTS, CANDIDATES) or is_shard(name)


def new_file(name: str) -> bytes:
    """What a file of records starts with."""
    return _CANDIDATES_HEADER if name == CANDIDATES else _FACTS_HEADER
