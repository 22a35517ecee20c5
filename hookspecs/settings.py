"""The settings, with their defaults."""

from pathlib import Path
from typing import NamedTuple

from hookspecs.offers import Choice

DEFAULT_MODEL = "openai-compatible"
"""The model that is used when `model_url` is set and `model` is not."""


class Settings(NamedTuple):
    """The settings in force, checked and with paths made absolute."""

    memory_dir: Path
    cache_dir: Path
    organizer_provider: str = ""
    organizer_model: str = ""
    daily_time: str = "04:00:00"
    time_zone: str = ""
    enable_schedule: bool = True
    scan_sessions: int = 12
    max_requests: int = 8
    shard_threshold: int = 80
    enable_shard: bool = True
    organizer_session: str = "memory-organizer"
    model_url: str = ""
    sessions_dir: Path | None = None
    auto_recall: bool = True
    recall: Choice = Choice("substring")
    sharding: Choice = Choice("threshold")
    organizer: Choice = Choice("negative-list")
    brief: Choice = Choice("markdown")
    model: Choice | None = None
    hosts: tuple[Choice, ...] = (Choice("dsh"), Choice("files"))
    disable_plugins: tuple[str, ...] = ()
    tools: tuple[Choice, ...] = ()
    observers: tuple[Choice, ...] = ()
