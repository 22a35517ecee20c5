"""The contract checks for the plugins that read other programs' files: hosts and importers."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from dshmem_core.memory import Memory
from dshmem_core.memory.handle import StrPath
from dshmem_core.runtime.registry import HOST
from dshmem_core.testing.kit import temporary_memory
from dshmem_core.testing.samples import Chosen, clean_data, runtime_of
from hookspecs.hosts import Host
from hookspecs.settings import Settings


def check_host(choice: Chosen, *, said: str, installs_into: StrPath | None = None, **keywords: Any) -> None:
    """Check that a host reads the logs that you have set up, in one of which the user `said` something.

    With `installs_into`, the scratch folder that holds the host's settings, installing is checked too.
    """
    with temporary_memory(hosts=[choice], **keywords) as memory:
        settings = memory.settings
        host = runtime_of(memory).plugins.get(HOST, settings.hosts[0])
        _check_reading(host, memory, said)
        if hasattr(host, "check"):
            host.check(settings)
        if installs_into:
            _check_step(host, "install", settings, Path(installs_into))
            _check_step(host, "uninstall", settings, Path(installs_into))


def _check_reading(host: Host, memory: Memory, said: str) -> None:
    logs = list(host.logs(memory.settings))
    assert len({log.id for log in logs}) == len(logs), "Two logs have the same id"
    for log in logs:
        numbers = [message.seq for message in host.read(log).messages]
        rises = all(earlier < later for earlier, later in pairwise([-1, *numbers]))
        assert rises, f"seq does not rise through {log.id}"

    messages = clean_data(memory.source(said))["messages"]
    refs = [message["ref"] for message in messages if message["role"] == "user" and said in message["text"]]
    assert refs, f"In none of its {len(logs)} logs does the user say {said!r}"
    opened = clean_data(memory.source(ref=refs[0]))["messages"][0]
    assert said in opened["text"], f"{refs[0]} opens another message"


def _check_step(host: Host, name: str, settings: Settings, folder: Path) -> None:
    """`install` or `uninstall` must change the folder the first time, and not the second."""
    step = getattr(host, name, None)
    assert step, f"It has no {name} method"
    before = _contents(folder)
    step(settings, None)
    after = _contents(folder)
    assert after != before, f"{name} changed nothing in {folder}"
    step(settings, None)
    assert _contents(folder) == after, f"A second {name} changed {folder} again"


def check_importer(kind: str, path: StrPath, **keywords: Any) -> None:
    """Check that an importer brings in your sample at `path`, leaves that as it was, and adds nothing a second time."""
    before = _contents(Path(path))
    with temporary_memory(**keywords) as memory:
        first = memory.import_from(kind, path)
        assert clean_data(first)["imported"], first.text
        second = memory.import_from(kind, path)
        assert not clean_data(second)["imported"], "A second import adds facts again"
        unsourced = [hit["fact"] for hit in memory.recall(limit=100).data["hits"] if not hit["source"]]
        assert not unsourced, f"These facts do not say where they came from: {unsourced[:3]}"
    assert _contents(Path(path)) == before, f"It changed {path}"


def _contents(place: Path) -> dict[Path, bytes]:
    """The bytes of a file, or of every file under a folder."""
    return {path: path.read_bytes() for path in (place, *place.rglob("*")) if path.is_file()}
