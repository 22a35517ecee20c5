"""`sharding: by-project` keeps each project's facts in a file of their own, and the rest in `user.yaml`."""

import re
from collections.abc import Iterator
from zlib import crc32

from dshmem_core.plugin import Offer, Settings, ShardPolicy, ShardRequest, hookimpl


def shard_name(project: str) -> str:
    """Such as `shop-5c1e09b7`. The number tells apart two projects called shop, and those with no ASCII name."""
    last = re.split(r"[/\\]", project)[-1].lower()
    slug = "-".join(re.findall("[a-z0-9]+", last))[:23] or "project"
    return f"{slug}-{crc32(project.encode()):08x}"


class ByProject:
    """Shards at the usual threshold, and needs no model."""

    def should_shard(self, count: int, settings: Settings) -> bool:
        return count > settings.shard_threshold

    def place(self, request: ShardRequest) -> dict[str, str]:
        return {fact.id: shard_name(fact.project) if fact.project else "user" for fact in request.facts}


@hookimpl
def dshmem_shard_policies() -> Iterator[Offer[ShardPolicy]]:
    yield Offer("by-project", build=ByProject, api=1)
