"""All that a plugin imports: the hook marker, the records and protocols, and a few helpers."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from dshmem_core.base.dates import from_epoch, parse_date
from dshmem_core.base.errors import (
    BusyError,
    DamagedError,
    DshmemError,
    InputError,
    ModelError,
    PluginError,
    SettingsError,
    StoreError,
    describe,
)
from dshmem_core.base.files import MAX_FILE, is_reserved_name, replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.printable import printable
from dshmem_core.base.replies import statement
from dshmem_core.base.text import fold, is_word, one_line, split_terms, wrap_block
from dshmem_core.memory import Memory
from dshmem_core.runtime.loading import LoadedPlugins
from dshmem_core.runtime.quick_recall import quick_recall
from dshmem_core.runtime.registry import ORGANIZER, RECALL, RENDERER, SHARDING, ExtensionPoint, Lazy, Plugins
from dshmem_core.runtime.settings import default_home, default_memory_dir, launcher
from dshmem_core.yamltext.parse import decode
from dshmem_core.yamltext.parse import load as load_yaml
from hookspecs.constraints import Between, MaxLength, Parse
from hookspecs.facts import Candidate, Change, Fact, Version
from hookspecs.hooks import hookimpl
from hookspecs.offers import Choice, Offer
from hookspecs.recall import Corpus, Document, Hit, Ids, Query, RecallStrategy
from hookspecs.settings import ORGANIZER_FOLDER_PREFIX, ORGANIZER_VARIABLE, SNAPSHOT_BYTES, Settings
from hookspecs.tools import Help, OnCommandLine, Result, tool

# The records of the hooks that most calls do not use are imported when a plugin first asks for one.
_RECORD_MODULES = (
    "hookspecs.hosts",
    "hookspecs.brief",
    "hookspecs.context",
    "hookspecs.observers",
    "hookspecs.importers",
    "hookspecs.organizing",
)

if TYPE_CHECKING:
    from hookspecs.brief import Briefing, BriefRenderer, ChoosingBriefRenderer, Facts
    from hookspecs.context import PluginContext
    from hookspecs.hosts import Finding, Host, Installer, Log, Message, Session, ShellCommand
    from hookspecs.importers import Imported, Importer, Skipped, WholeFile
    from hookspecs.observers import Observer
    from hookspecs.organizing import (
        DescribingOrganizer,
        Excerpt,
        Material,
        Model,
        ModelReply,
        Organizer,
        Prompt,
        Proposal,
        ShardPolicy,
        ShardRequest,
    )
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module_name in _RECORD_MODULES:
                module = import_module(module_name)
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})  # so that `help` shows the records that are not imported yet


__all__ = [
    "MAX_FILE",
    "ORGANIZER_FOLDER_PREFIX",
    "ORGANIZER_VARIABLE",
    "SNAPSHOT_BYTES",
    "Between",
    "BriefRenderer",
    "Briefing",
    "BusyError",
    "Candidate",
    "Change",
    "Choice",
    "ChoosingBriefRenderer",
    "CliContext",
    "Corpus",
    "DamagedError",
    "DescribingOrganizer",
    "Document",
    "DshmemError",
    "Excerpt",
    "Fact",
    "Facts",
    "Finding",
    "Help",
    "Hit",
    "Host",
    "Ids",
    "Imported",
    "Importer",
    "InputError",
    "Installer",
    "Log",
    "Material",
    "MaxLength",
    "Memory",
    "Message",
    "Model",
    "ModelError",
    "ModelReply",
    "Observer",
    "Offer",
    "OnCommandLine",
    "Organizer",
    "Parse",
    "PluginContext",
    "PluginError",
    "Prompt",
    "Proposal",
    "Query",
    "RecallStrategy",
    "Result",
    "Session",
    "Settings",
    "SettingsError",
    "ShardPolicy",
    "ShardRequest",
    "ShellCommand",
    "Skipped",
    "StoreError",
    "Version",
    "WholeFile",
    "decode",
    "default_brief",
    "default_home",
    "default_memory_dir",
    "default_organizer",
    "default_recall",
    "default_sharding",
    "describe",
    "fold",
    "from_epoch",
    "hookimpl",
    "is_reserved_name",
    "is_word",
    "launcher",
    "lazy",
    "load_yaml",
    "log_failure",
    "mask",
    "one_line",
    "parse_date",
    "printable",
    "quick_recall",
    "replace_file",
    "split_terms",
    "start_behind",
    "statement",
    "tool",
    "wrap_block",
]

_T = TypeVar("_T")


class CliContext(Protocol):
    """The context object of a plugin's command, which `click.pass_obj` hands over."""

    @property
    def memory_dir(self) -> str | None:
        """The value of `--memory-dir`, if it was given."""

    @property
    def project(self) -> str | None:
        """The value of `--project`, if it was given."""

    @property
    def json(self) -> bool:
        """Whether `--json` was given."""

    def __call__(self, **keywords: Any) -> Memory:
        """The memory that the user means, closed when the command ends. Takes any of `Memory`'s keywords."""

    def show(self, result: Result) -> None:
        """Print a result as the built-in commands do, and exit with status 1 if it is not `ok`."""


def lazy(name: str) -> Callable[..., Any]:
    """A `build` that imports `package.module:Thing` only when it is chosen, which keeps an entry module light."""
    return Lazy(name)


@cache
def _shipped_plugins() -> Plugins:
    """The shipped plugins, loaded once for the process. Each caller builds its own thing from their offers."""
    return Plugins(LoadedPlugins(discover=False))


def _default(point: ExtensionPoint[_T], options: dict[str, Any]) -> _T:
    return _shipped_plugins().build(point, Choice(point.default.use, options))


class _EveryMatch:
    """A recall strategy that is asked for all its matches, whatever the query's limit."""

    def __init__(self, strategy: RecallStrategy) -> None:
        self._strategy = strategy

    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        return self._strategy.recall(query._replace(limit=len(corpus)), corpus)


def default_recall(*, shortlist: bool = False, **options: Any) -> RecallStrategy:
    """The default recall strategy, to wrap. Call this and the other `default_` functions in your `build`.

    It yields every match, so that a wrapper which drops or lifts some misses none and gets the right `total`.
    With `shortlist` it yields only the best and counts the rest, which is quicker where thousands match.
    """
    strategy = _default(RECALL, options)
    return strategy if shortlist else _EveryMatch(strategy)


def default_sharding(**options: Any) -> "ShardPolicy":
    """The default shard policy, to wrap."""
    return _default(SHARDING, options)


def default_organizer(**options: Any) -> "Organizer":
    """The default organizer, to wrap."""
    return _default(ORGANIZER, options)


def default_brief(**options: Any) -> "BriefRenderer":
    """The default brief renderer, to wrap."""
    return _default(RENDERER, options)


def start_behind(settings: Settings, *arguments: str) -> None:
    """Start `dshmem ARGUMENTS` for this memory in the background. Raises OSError."""
    from dshmem_core.runtime import background  # here, since it is slow to import

    background.start_behind(settings, *arguments)
