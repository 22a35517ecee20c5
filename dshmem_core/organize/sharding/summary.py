"""facts/_index.yaml: the shards' names, sizes and tags, for people and for the original plugin."""

from collections import Counter

from dshmem_core.cache.folder import CacheFolder
from dshmem_core.organize.ledger import text_checksum
from dshmem_core.organize.sharding.tag_counts import count_tags
from dshmem_core.store.layout import SHARD_INDEX, UNSORTED
from dshmem_core.store.transaction import Transaction
from dshmem_core.store.view import View
from dshmem_core.yamltext.edit import entry_lines
from dshmem_core.yamltext.parse import Bare, Value

MAX_TAGS = 50  # for each shard
_HEADER = "# dshmem: a summary of the shards. Safe to delete."


def shard_name(file: str) -> str:
    """`git` for facts/git.yaml."""
    name, _, _ = file.removeprefix("facts/").rpartition(".")
    return name


def update_summary(transaction: Transaction, cache: CacheFolder, now: str) -> None:
    """Write the summary, unless neither it nor any shard has changed since it was written."""
    view = transaction.view
    old = (transaction.read(SHARD_INDEX) or b"").decode(errors="replace")
    old_first_line, _, old_body = old.partition("\n")
    if old_first_line == _first_line(view, old_body):
        return
    body = _body(view, count_tags(view, cache), now)
    transaction.put(SHARD_INDEX, f"{_first_line(view, body)}\n{body}".encode())


def _first_line(view: View, body: str) -> str:
    """A comment with a checksum of the shards and of the summary, by which a later run need not count the tags."""
    shards = [(file, view.checksum_of(file)) for file in view.shards]
    return f"{_HEADER} ({text_checksum(repr(shards) + body)})"


def _body(view: View, tags: dict[str, Counter[str]], now: str) -> str:
    unsorted_last = sorted(view.shards, key=lambda file: file == UNSORTED)
    entries = [_entry(view, file, tags[file]) for file in unsorted_last if view.count_in(file)]
    total = sum(view.count_in(file) for file in view.shards)
    lines = [f'updated_at: "{now}"', *entry_lines("total", Bare(total)), *entry_lines("shards", entries)]
    return "\n".join(lines) + "\n"


def _entry(view: View, file: str, tags: Counter[str]) -> Value:
    commonest = tags.most_common(MAX_TAGS)
    return {
        "name": shard_name(file),
        "count": Bare(view.count_in(file)),
        "tags": sorted(tag for tag, _ in commonest),
        "keywords": [],
    }
