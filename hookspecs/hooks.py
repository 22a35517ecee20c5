"""The hooks. Each runs once, when plugins are loaded, and yields `Offer` records; a setting then picks one.

A plugin whose hook raises is skipped whole and reported by `dshmem plugins`.
"""

from collections.abc import Callable, Iterable
from typing import Any

import pluggy

from hookspecs.brief import BriefRenderer
from hookspecs.hosts import Host
from hookspecs.importers import Importer
from hookspecs.observers import Observer
from hookspecs.offers import Offer
from hookspecs.organizing import Model, Organizer, ShardPolicy
from hookspecs.recall import RecallStrategy
from hookspecs.tools import Result

hookspec = pluggy.HookspecMarker("dshmem")
hookimpl = pluggy.HookimplMarker("dshmem")


@hookspec
def dshmem_recall_strategies() -> Iterable[Offer[RecallStrategy]]:
    """Ways to find facts and past messages, for the `recall` setting. If one raises, `substring` answers."""
    return ()


@hookspec
def dshmem_shard_policies() -> Iterable[Offer[ShardPolicy]]:
    """Ways to split facts over files, for the `sharding` setting. If one raises, no fact moves."""
    return ()


@hookspec
def dshmem_organizer_prompts() -> Iterable[Offer[Organizer]]:
    """Prompts and refusal rules, for the `organizer` setting. If one raises, the sessions stay pending."""
    return ()


@hookspec
def dshmem_brief_renderers() -> Iterable[Offer[BriefRenderer]]:
    """Layouts of the snapshot, for the `brief` setting. If one raises, `markdown` renders it."""
    return ()


@hookspec
def dshmem_models() -> Iterable[Offer[Model]]:
    """Ways to call a model, for the `model` setting. If one raises, the sessions stay pending."""
    return ()


@hookspec
def dshmem_hosts() -> Iterable[Offer[Host]]:
    """Agents to read sessions from and install into, for `hosts`. A log that raises is reported and skipped."""
    return ()


@hookspec
def dshmem_importers() -> Iterable[Offer[Importer]]:
    """Readers of other products' memory, for `dshmem import KIND`. If one raises, nothing is imported."""
    return ()


@hookspec
def dshmem_commands() -> Iterable[Offer[Any]]:
    """Subcommands of `dshmem`. `build` returns a `click.Command`, whose context object opens a `Memory`."""
    return ()


@hookspec
def dshmem_tools() -> Iterable[Offer[Callable[..., Result | str]]]:
    """Tools, for the `tools` setting. `build` returns a typed function whose first argument is the `Memory`."""
    return ()


@hookspec
def dshmem_observers() -> Iterable[Offer[Observer]]:
    """Things to tell of each committed change, for the `observers` setting. If one raises, the write stands."""
    return ()
