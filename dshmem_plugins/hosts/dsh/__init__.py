"""DeepSeek Harness as a host: its session logs, the installer, and the process that its adapter talks to."""

from collections.abc import Iterator
from typing import Any

from dshmem_core.plugin import Offer, hookimpl, lazy


@hookimpl
def dshmem_hosts() -> Iterator[Offer[Any]]:
    yield Offer("dsh", build=lazy("dshmem_plugins.hosts.dsh.host:Dsh"), api=1)


@hookimpl
def dshmem_commands() -> Iterator[Offer[Any]]:
    yield Offer("dsh-bridge", build=lazy("dshmem_plugins.hosts.dsh.bridge:build"), api=1)
