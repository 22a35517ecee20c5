"""Choosing a recall strategy for a process that lives for one answer, such as a host's hook."""

from dshmem_core.runtime.loading import LoadedPlugins
from dshmem_core.runtime.registry import RECALL
from hookspecs.offers import Choice
from hookspecs.settings import Settings


def quick_recall(settings: Settings) -> Choice:
    """Return the user's recall strategy, or the default one if theirs is offered as `slow_to_start`."""
    if settings.recall.use == RECALL.default.use:
        return settings.recall
    for loaded in LoadedPlugins(disabled=settings.disable_plugins).offers(RECALL.hook):
        if loaded.offer.name == settings.recall.use and loaded.offer.slow_to_start:
            return RECALL.default
    return settings.recall
