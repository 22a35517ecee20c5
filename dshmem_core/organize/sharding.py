"""Moving facts into shards where the policy says. Records move as text, with their comments, so none can be lost."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from dshmem_core.base.errors import PluginError, StoreError
from dshmem_core.cache.index import in_bulk
from dshmem_core.runtime.registry import SHARDING, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.store.fact_index import FACTS, SHARD_INDEX, UNSORTED, FactIndex
from dshmem_core.store.transaction import Transaction, new_file
from dshmem_core.yamltext.edit import Bare, entry_lines
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors, comments
from hookspecs.organizing import ShardRequest

_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9-]{0,31}")
_MOST_SHARDS = 500
_BOM_AND_SPACE = b"\xef\xbb\xbf \t"


def _stem(file: str) -> str:
    return file.removeprefix("facts/").rpartition(".")[0]


def _tags(catalog: FactIndex, file: str) -> Counter[str]:
    return Counter(tag for row in catalog.in_file(file) for tag in row.record.tags)


def files_to_place(runtime: Runtime, catalog: FactIndex, reshard: bool) -> list[str]:
    """The files whose facts are to be placed now: facts.yaml at the first sharding, all shards, or `unsorted`."""
    settings = runtime.settings
    if not (settings.enable_shard and settings.shard_threshold):
        return []
    if catalog.shards:
        return [name for name in catalog.shards if reshard or name == UNSORTED]
    with plugin_errors(SHARDING, settings.sharding):
        count = len(catalog.fact_numbers())
        return (
            [FACTS] if count and runtime.plugins.get(SHARDING, settings.sharding).should_shard(count, settings) else []
        )


def shard(runtime: Runtime, ask: Callable[[str, str], Mapping[str, Any]], *, reshard: bool, dry_run: bool) -> int:
    """Place what is due to be placed; returns how many facts moved. The policy decides with no lock held."""
    choice = runtime.settings.sharding

    @in_bulk()
    def request(catalog: FactIndex) -> tuple[list[str], ShardRequest, dict[str, str]]:
        sources = files_to_place(runtime, catalog, reshard)
        facts = [row.record for name in sources for row in catalog.in_file(name)]
        standing = {_stem(name): _tags(catalog, name) for name in catalog.shards if facts and name not in sources}
        # The model is asked for a new layout only.
        return (
            sources,
            ShardRequest(facts, standing, ask if reshard or sources == [FACTS] else lambda *_: {}),
            # On Windows and macOS, work.yaml would be a person's Work.yaml.
            {stem: name for name in catalog.shards for stem in (_stem(name).lower(), _stem(name))},
        )

    sources, asked, files = runtime.store.read(request)
    moved = 0
    if asked.facts:
        with plugin_errors(SHARDING, choice):
            names = runtime.plugins.get(SHARDING, choice).place(asked)
            for name in set(names.values()) - files.keys():
                if not _NAME.fullmatch(name) or len(files) >= _MOST_SHARDS:
                    raise PluginError(
                        f'The shard policy "{choice.use}" answered {name!r:.60}. There may be {_MOST_SHARDS} shards,'
                        " each named with up to 32 lower-case letters, digits and hyphens. No fact was moved."
                    )
                files[name] = f"facts/{name}.yaml"
        targets = {id: files[name] for id, name in names.items()}
        moved = runtime.store.write(
            lambda change: _move(change, sources, targets, runtime.clock.today()), dry_run=dry_run
        )
    if not dry_run and files:
        with in_bulk():
            runtime.store.write(lambda change: _write_index(change, runtime.clock.now()))
    return moved


def _split_comments(piece: bytes, sheet: YamlListFile) -> tuple[bytes, bytes]:
    """A record's own lines, and the comment lines after them, which speak of the next record."""
    lines = piece.splitlines(keepends=True) if b"#" in piece and not sheet.flow else []
    cut = len(lines)
    for i in range(len(lines) - 1, 0, -1):
        if 0 <= lines[i].find(b"#") <= len(sheet.indent) and lines[i].lstrip().startswith(b"#"):
            cut = i
        elif lines[i].strip():
            break
    after = b"".join(lines[cut:])
    if after and (found := comments(after.decode())) != comments(piece.decode())[-len(found) :]:
        return piece, b""  # they are the last lines of a quoted value
    return piece[: len(piece) - len(after)], after


def _first_comments(name: str, sheet: YamlListFile) -> bytes:
    """What goes with the first record: the head of facts.yaml; of a shard's, what follows a gap or our header."""
    lines = sheet.head.splitlines(keepends=True)
    ours = new_file(name).strip()
    if name == FACTS:
        return sheet.head.replace(ours, b"")
    cuts = [i + 1 for i, line in enumerate(lines) if ours in line or not line.strip(_BOM_AND_SPACE).startswith(b"#")]
    return b"".join(lines[cuts[-1] :]) if cuts else b""


def _comments_only(between_records: bytes, into: YamlListFile) -> bytes:
    return into.comment_lines(re.findall(r"#[^\r\n]*", between_records.decode())) if between_records else b""


@in_bulk()
def _move(change: Transaction, sources: list[str], targets: Mapping[str, str], day: str) -> int:
    touched, shortened, moved = set(), dict[str, int](), 0
    for name in sources:
        sheet, anchors = change.list_file(name), Anchors()
        places, pieces = change.catalog.places(name), list(sheet)
        if len(places) != len(pieces):
            raise StoreError(f"{name} was edited during sharding, so no fact was moved; try again.")
        above = _first_comments(name, sheet)
        for (position, _, id, digest), piece in zip(places, pieces, strict=True):
            is_last = position == len(pieces) - 1
            own, after = (piece, b"") if is_last else _split_comments(piece, sheet)
            target = targets.get(id, UNSORTED)
            if name != FACTS and (target == name or not digest):  # others may need its anchors
                sheet.replace(position, above + own if position else own)
            else:
                into = change.list_file(target)
                below = sheet.tail if name == FACTS and is_last else b""
                own = into.restyle(own, sheet, None if digest else anchors)
                into.append(_comments_only(above, into) + own + _comments_only(below, into))
                sheet.replace(position, b"")
                if not position:
                    shortened[name] = len(above)
                touched |= {name, target}
                moved += 1
            above = after
    for name in sorted(touched - {FACTS}):
        sheet = change.list_file(name)
        data, end = sheet.content(), len(sheet.head)
        change.put(name, data[: end - shortened.get(name, 0)] + data[end:])
    if FACTS in touched:
        change.archive(FACTS, change.list_file(FACTS).data, day)
        change.put(FACTS, None)
    change.drop_edits()
    return moved


def _write_index(change: Transaction, now: str) -> None:
    """facts/_index.yaml is for people and for the original plugin; dshmem never reads it."""
    catalog = change.catalog
    shards = [
        {
            "name": _stem(name),
            "count": Bare(count),
            "tags": sorted(tag for tag, _ in _tags(catalog, name).most_common(50)),
        }
        for name in sorted(catalog.shards, key=lambda name: name == UNSORTED)
        if (count := catalog.files[name].records)
    ]
    total = Bare(sum(catalog.files[name].records for name in catalog.shards))
    body = "\n".join(
        [*entry_lines("total", total), *entry_lines("shards", [one | {"keywords": []} for one in shards]), ""]
    )
    if catalog.shards and not (change.read(SHARD_INDEX) or b"").endswith(body.encode()):
        change.put(
            SHARD_INDEX, f'# dshmem: a summary of the shards. Safe to delete.\nupdated_at: "{now}"\n{body}'.encode()
        )
