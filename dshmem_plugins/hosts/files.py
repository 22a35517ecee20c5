"""`files`: sessions that any program hands us, as `<sessions_dir>/<id>.jsonl`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dshmem_core.plugin import DamagedError, Finding, Host, InputError, Log, Message, Offer, Session, Settings, hookimpl

_ROLES = ("user", "assistant", "system", "developer", "tool", "function")


class Files:
    def logs(self, settings: Settings) -> Iterator[Log]:
        folder = settings.sessions_dir
        for name in os.listdir(folder) if folder and folder.is_dir() else ():
            if folder and name.lower().endswith(".jsonl") and not name.startswith("."):
                yield Log(name[:-6], folder / name)

    def read(self, log: Log) -> Session:
        from dshmem_plugins.hosts.kit.jsonl import Records, text_of

        records, messages, cwd = Records(log.path), [], ""
        for number, record in records:
            role, content = str(record.get("role")).strip().lower(), record.get("content")
            if role not in _ROLES:
                raise DamagedError('it needs a "role" of "user" or "assistant"', number)
            if not isinstance(content, str | list) and not (
                content is None and ("content" in record or role != "user")
            ):
                raise DamagedError('it needs a "content" that is text', number)
            time, name, folder = (record.get(key) or "" for key in ("time", "name", "cwd"))
            if not all(isinstance(field, str) for field in (time, name, folder)):
                raise DamagedError('"time" (ISO 8601), "name" and "cwd" must be text', number)
            cwd = str(Path(log.path.parent, os.path.expanduser(folder))) if folder else cwd
            messages.append(Message(number, role, text_of(content), time, name, cwd))
        first = next((message.cwd for message in messages if message.cwd), "")
        return Session(
            [message if message.cwd else message._replace(cwd=first) for message in messages], warning=records.warning
        )

    def install(self, settings: Settings, profile: str | None) -> Iterable[str]:
        raise InputError("The files host needs no installing: set sessions_dir to a folder of <id>.jsonl files.")

    uninstall = install

    def check(self, settings: Settings) -> Iterator[Finding]:
        if folder := settings.sessions_dir:
            count = len(list(self.logs(settings)))
            yield Finding(
                folder.is_dir(),
                f"files: {folder} "
                + (f"holds {count} session{'s' * (count != 1)}." if folder.is_dir() else "is not a folder."),
            )


@hookimpl
def dshmem_hosts() -> Iterator[Offer[Host]]:
    yield Offer("files", build=Files, api=1)
