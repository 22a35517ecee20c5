"""The settings, each with its type, limits and default. The core learns the names of its defaults only from here."""

from pathlib import Path
from typing import Annotated, NamedTuple

from hookspecs.constraints import Between, Parse
from hookspecs.offers import Choice
from hookspecs.setting_formats import service_url, time_of_day, zone_name

SHIPPED_PLUGINS = "dshmem_plugins:PLUGINS"
"""Where the table of the plugins that come with dshmem is."""

DEFAULT_MODEL = "openai-compatible"
"""The model that is used when `model_url` is set and `model` is not."""

SESSIONS_DIR_HOST = "files"
"""The host that reads `sessions_dir`."""

DEFAULT_HOSTS = (Choice("dsh"), Choice(SESSIONS_DIR_HOST))
"""The hosts whose sessions are read while `hosts` is not set."""

CONVERSATIONS_FOLDER = ".conversations"
"""Where in the memory directory `Memory.add` keeps its sessions. That host reads them too."""

# The memory directory is $DSH_HOME/memory unless it is set, since the dsh-memory plugin keeps its files there.
HOME_VARIABLE = "DSH_HOME"
DEFAULT_HOME = "~/.dsh"
MEMORY_FOLDER = "memory"

ORGANIZER_VARIABLE = "DSHMEM_NESTED"
"""Set in the environment of a program that is answering an organizer's request."""

ORGANIZER_FOLDER_PREFIX = "dshmem-model-run-"
"""How the name of such a program's working folder starts."""

MAX_SCAN = 40  # sessions in one organize run
SNAPSHOT_BYTES = 7_500  # by default


class Settings(NamedTuple):
    """The settings in force, checked and with paths made absolute."""

    memory_dir: Path
    """Where the memory's files are."""

    cache_dir: Path
    """Holds a disposable subfolder for each memory directory."""

    organizer_provider: str = ""
    """The provider of the model that organizes, for a host that has several."""

    organizer_model: str = ""
    """The model that organizes. Empty means the host's or the service's own default."""

    daily_time: Annotated[str, Parse(time_of_day)] = "04:00:00"
    """When the nightly run is due, in `time_zone`."""

    time_zone: Annotated[str, Parse(zone_name)] = ""
    """The IANA name of the zone that dates facts. Empty means the machine's."""

    enable_schedule: bool = True
    """Whether a host that is up starts the nightly run."""

    scan_sessions: Annotated[int, Between(1, MAX_SCAN)] = 12
    """How many sessions one organize run reads."""

    max_requests: Annotated[int, Between(1, 1000)] = 8
    """How many model calls one organize run makes, retries included."""

    shard_threshold: Annotated[int, Between(0, 10**9)] = 80
    """Above this many facts, the default policy shards them. 0 turns that off."""

    enable_shard: bool = True
    """Whether the shard policy is asked at all."""

    organizer_session: str = "memory-organizer"
    """The id of a session that is never read."""

    model_url: Annotated[str, Parse(service_url)] = ""
    """The base URL of the service that `DEFAULT_MODEL` calls."""

    sessions_dir: Path | None = None
    """The folder in which a program leaves its sessions for `SESSIONS_DIR_HOST`."""

    auto_recall: bool = True
    """Whether the model is handed the few facts that bear on each message."""

    recall: Choice = Choice("substring")
    """The recall strategy."""

    sharding: Choice = Choice("threshold")
    """The shard policy."""

    organizer: Choice = Choice("negative-list")
    """The organizer's prompt and its rules of refusal."""

    brief: Choice = Choice("markdown")
    """The renderer of the snapshot."""

    model: Choice | None = None
    """The way to call the organizer's model. None means the host's own, or else `DEFAULT_MODEL`."""

    hosts: tuple[Choice, ...] = DEFAULT_HOSTS
    """The agents whose sessions are read."""

    disable_plugins: tuple[str, ...] = ()
    """The names of plugins, or of their packages, that are not even imported."""

    tools: tuple[Choice, ...] = ()
    """The plugins' tools that are offered beside the built-in ones."""

    observers: tuple[Choice, ...] = ()
    """The observers that are told of each change."""

    exclude: tuple[str, ...] = ()
    """Projects and folders, with globs, whose sessions are not read and in which nothing is stored."""

    snapshot_bytes: Annotated[int, Between(1_000, 200_000)] = SNAPSHOT_BYTES
    """The most that a snapshot takes, in UTF-8."""

    request_bytes: Annotated[int, Between(1_000, 150_000)] = 48_000
    """The most that the excerpts of one organizer request take, in UTF-8."""

    @property
    def conversations_dir(self) -> Path:
        """The folder in which `Memory.add` keeps its sessions. It is no setting."""
        return self.memory_dir / CONVERSATIONS_FOLDER
