"""The last step of a run: asking the shard policy where facts belong, and moving them there.

`moving` edits the files, and `summary` lists the shards afterwards. `tag_counts` tells what each is about.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dshmem_core.base.errors import PluginError
from dshmem_core.base.files import is_reserved_name
from dshmem_core.organize.sharding.moving import move_facts
from dshmem_core.organize.sharding.summary import shard_name, update_summary
from dshmem_core.organize.sharding.tag_counts import count_tags
from dshmem_core.organize.state import Run
from dshmem_core.runtime.registry import SHARDING
from dshmem_core.store.layout import FACTS, UNSORTED
from dshmem_core.store.records import counts
from dshmem_core.store.view import View
from hookspecs.facts import Fact
from hookspecs.organizing import ShardRequest

MAX_SHARDS = 500
_SHARD_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,31}")

Ask = Callable[[str, str], Mapping[str, Any]]


class _Survey(NamedTuple):
    """What is to be placed, and what stands already."""

    files_to_place: list[str]
    facts: list[Fact]
    """Those in `files_to_place`."""
    shards: list[str]
    """The file of every shard that there is."""
    standing_tags: dict[str, Counter[str]]
    """The tags of each shard whose facts stay, by its name."""


class _Plan(NamedTuple):
    """What the policy has decided. It holds no facts, so that those need not stay in memory while they are moved."""

    files_to_place: list[str]
    targets: dict[str, str]
    """The file for each fact id."""


def shard(run: Run, ask: Ask) -> int:
    """Place the facts that are due to be placed, and return how many moved."""
    clock = run.runtime.clock
    moved = 0
    plan = _plan(run, ask)
    if plan:
        moved = run.write(lambda transaction: move_facts(transaction, plan.files_to_place, plan.targets, clock.today()))
    if not run.dry_run and run.runtime.store.read(lambda view: view.shards):
        run.write(lambda transaction: update_summary(transaction, run.runtime.cache.folder, clock.now()))
    return moved


def _plan(run: Run, ask: Ask) -> _Plan | None:
    """Where the policy puts the facts that are due; None if none is. It decides with no lock held."""
    runtime = run.runtime
    survey = runtime.store.read(lambda view: _survey(run, view))
    if not survey.facts:
        return None
    if not _is_new_layout(run, survey.files_to_place):
        ask = _ask_nobody
    policy = runtime.plugins.get(SHARDING, runtime.settings.sharding)
    names = policy.place(ShardRequest(survey.facts, survey.standing_tags, ask))
    return _Plan(survey.files_to_place, _target_files(run, names, survey.shards))


def is_new_layout_due(run: Run) -> bool:
    """Whether `shard` would lay the shards out anew, for which the policy may ask the model."""
    files = run.runtime.store.read(lambda view: _files_to_place(run, view))
    return bool(files) and _is_new_layout(run, files)


def _is_new_layout(run: Run, files_to_place: list[str]) -> bool:
    return run.reshard or files_to_place == [FACTS]


def _ask_nobody(system: str, user: str) -> Mapping[str, Any]:
    return {}


def _files_to_place(run: Run, view: View) -> list[str]:
    """The files whose facts are to be placed now: facts.yaml at the first sharding, all shards, or `unsorted`."""
    settings = run.runtime.settings
    if not settings.enable_shard or not settings.shard_threshold:
        return []
    if view.shards:
        return [file for file in view.shards if run.reshard or file == UNSORTED]
    count = len(view.facts())
    if count and run.runtime.plugins.get(SHARDING, settings.sharding).should_shard(count, settings):
        return [FACTS]
    return []


def _survey(run: Run, view: View) -> _Survey:
    files = _files_to_place(run, view)
    facts = [row.record for file in files for row in view.facts_in(file) if counts(row.record)]
    standing_tags = {}
    standing = [file for file in view.shards if file not in files]
    if facts and standing:
        tags = count_tags(view, run.runtime.cache.folder)
        standing_tags = {shard_name(file): tags[file] for file in standing}
    return _Survey(files, facts, view.shards, standing_tags)


def _target_files(run: Run, names: Mapping[str, str], shards: list[str]) -> dict[str, str]:
    """The file for each fact id, given the policy's shard name for each. Raises PluginError for a bad name."""
    files = {}
    for file in shards:
        files[shard_name(file).lower()] = file  # on Windows and macOS, work.yaml would be a person's Work.yaml
        files[shard_name(file)] = file
    for name in set(names.values()) - files.keys():
        if not _SHARD_NAME.fullmatch(name) or is_reserved_name(name) or len(files) >= MAX_SHARDS:
            raise PluginError(
                f'The shard policy "{run.runtime.settings.sharding.use}" answered {name!r:.60}.'
                f" There may be {MAX_SHARDS} shards, each named with up to 32 lower-case letters, digits and hyphens."
                " No fact was moved."
            )
        files[name] = f"facts/{name}.yaml"
    return {id: files[name] for id, name in names.items()}
