"""What config.yaml last parsed as. With it, a command that only reads need not import YAML, a tenth of its time."""

from contextlib import suppress
from typing import Any

import msgspec

from dshmem_core.base.errors import CacheDamaged
from dshmem_core.cache.folder import CacheFolder
from dshmem_core.cache.integrity import seal, unseal

_FILE = "config"  # in msgpack: the bytes of config.yaml, and its values


def cached_values(folder: CacheFolder, config: bytes) -> dict[str, Any] | None:
    """The values that were kept for exactly these bytes; None if there are none."""
    try:
        data = unseal((folder.path / _FILE).read_bytes())
        kept_for, values = msgspec.msgpack.decode(data, type=tuple[bytes, dict[str, Any]])
    except (OSError, CacheDamaged, msgspec.DecodeError):
        return None
    return values if kept_for == config else None


def keep_values(folder: CacheFolder, config: bytes, values: dict[str, Any]) -> None:
    """Keep them if that can be done. A file that is left half written fails its checksum, and is written again."""
    with suppress(OSError):
        (folder.create() / _FILE).write_bytes(seal(msgspec.msgpack.encode((config, values))))
