"""The host `files`: sessions that any program hands us, as `<sessions_dir>/<id>.jsonl`."""

from collections.abc import Iterator
from typing import Any

from dshmem_core.plugin import Offer, hookimpl, lazy


@hookimpl
def dshmem_hosts() -> Iterator[Offer[Any]]:
    yield Offer("files", build=lazy("dshmem_plugins.hosts.files.host:Files"), api=1)
