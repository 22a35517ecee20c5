"""`dshmem ui`: a page on loopback that shows what the agent remembers."""

from collections.abc import Iterator
from typing import Any

from dshmem_core.plugin import Offer, hookimpl, lazy


@hookimpl
def dshmem_commands() -> Iterator[Offer[Any]]:
    yield Offer("ui", build=lazy("dshmem_plugins.commands.ui.command:build"), api=1)
