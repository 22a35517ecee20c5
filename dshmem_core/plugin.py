"""All that a plugin imports: the hook marker, the records and protocols, and a few helpers."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from dshmem_core.base.dates import from_epoch, parse_date
from dshmem_core.base.errors import DamagedError, DshmemError, InputError, ModelError, SettingsError, describe
from dshmem_core.base.files import replace_file
from dshmem_core.base.log import log_failure
from dshmem_core.base.masking import mask
from dshmem_core.base.replies import statement
from dshmem_core.base.text import fold, is_word, one_line, split_terms, wrap_block
from dshmem_core.memory import Memory
from dshmem_core.runtime.registry import ORGANIZER, RECALL, RENDERER, SHARDING, ExtensionPoint, Lazy, Plugins
from dshmem_core.runtime.settings import dsh_home, launcher
from dshmem_core.tools.snapshot import BUDGET as SNAPSHOT_BYTES
from dshmem_core.tools.table import TOOLS
from dshmem_core.yamltext.parse import decode
from dshmem_core.yamltext.parse import load as load_yaml
from hookspecs.brief import Briefing, BriefRenderer
from hookspecs.facts import Candidate, Fact, Version
from hookspecs.hooks import hookimpl
from hookspecs.hosts import Finding, Host, Installer, Log, Message, Session
from hookspecs.importers import Imported, Importer, Skipped
from hookspecs.offers import API, Choice, Offer
from hookspecs.organizing import (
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
from hookspecs.recall import Corpus, Document, Hit, Ids, Query, RecallStrategy
from hookspecs.settings import Settings
from hookspecs.tools import Result

__all__ = [
    "API",
    "SNAPSHOT_BYTES",
    "TOOLS",
    "BriefRenderer",
    "Briefing",
    "Candidate",
    "Corpus",
    "DamagedError",
    "Document",
    "DshmemError",
    "Excerpt",
    "Fact",
    "Finding",
    "Hit",
    "Host",
    "Ids",
    "Imported",
    "Importer",
    "InputError",
    "Installer",
    "Log",
    "Material",
    "Memory",
    "Message",
    "Model",
    "ModelError",
    "ModelReply",
    "Offer",
    "Organizer",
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
    "Skipped",
    "Version",
    "decode",
    "default_brief",
    "default_organizer",
    "default_recall",
    "default_sharding",
    "describe",
    "dsh_home",
    "fold",
    "from_epoch",
    "hookimpl",
    "is_word",
    "launcher",
    "lazy",
    "load_yaml",
    "log_failure",
    "mask",
    "one_line",
    "parse_date",
    "replace_file",
    "split_terms",
    "statement",
    "wrap_block",
]

_T = TypeVar("_T")


def lazy(name: str) -> Callable[..., Any]:
    """A `build` that imports `package.module:Thing` only when it is chosen, which keeps an entry module light."""
    return Lazy(name)


def _default(kind: ExtensionPoint[_T], options: dict[str, Any]) -> _T:
    return Plugins(discover=False).get(kind, Choice(Settings._field_defaults[kind.setting].use, options))


class _EveryMatch:
    def __init__(self, strategy: RecallStrategy) -> None:
        self._strategy = strategy

    def recall(self, query: Query, corpus: Corpus) -> Iterable[Hit]:
        return self._strategy.recall(query._replace(limit=len(corpus)), corpus)


def default_recall(*, shortlist: bool = False, **options: Any) -> RecallStrategy:
    """The `substring` strategy, to wrap. Call it, like the three below, when your own thing is built.

    It yields every match, so that a wrapper which drops or lifts some misses none and gets the right `total`.
    With `shortlist` it yields only the best and counts the rest, which is quicker where thousands match.
    """
    strategy = _default(RECALL, options)
    return strategy if shortlist else _EveryMatch(strategy)


def default_sharding(**options: Any) -> ShardPolicy:
    """The `threshold` policy, to wrap."""
    return _default(SHARDING, options)


def default_organizer(**options: Any) -> Organizer:
    """The `negative-list` organizer, to wrap."""
    return _default(ORGANIZER, options)


def default_brief(**options: Any) -> BriefRenderer:
    """The `markdown` renderer, to wrap."""
    return _default(RENDERER, options)
