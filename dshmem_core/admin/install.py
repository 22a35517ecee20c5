"""`dshmem install` and `uninstall`: the host's plugin edits the host's files, and we keep `hosts` in step."""

from collections.abc import Iterable, Sequence
from typing import Protocol, cast

from dshmem_core.base.errors import DamagedError, InputError, SettingsError
from dshmem_core.runtime.registry import HOST, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.settings import CONFIG, read_config, resolve_settings
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.edit import inline, rewrite
from dshmem_core.yamltext.parse import decode
from hookspecs.offers import Choice
from hookspecs.settings import DEFAULT_HOSTS, Settings
from hookspecs.tools import Result


class _FindableHost(Protocol):
    """The optional methods by which `dshmem install` finds a host's agent when it is given no name."""

    def is_here(self) -> bool: ...

    def preview(self, settings: Settings) -> Iterable[str]: ...


def install_into(runtime: Runtime, name: str, profile: str | None) -> Result:
    """Install dshmem into the host called `name`, and return what was changed."""
    return _change_host(runtime, name, profile, remove=False)


def uninstall_from(runtime: Runtime, name: str, profile: str | None) -> Result:
    """Take dshmem out of the host called `name`, and return what was changed."""
    return _change_host(runtime, name, profile, remove=True)


def _change_host(runtime: Runtime, name: str, profile: str | None, *, remove: bool) -> Result:
    choice = _choice(runtime, name)
    config_path = runtime.settings.memory_dir / CONFIG
    with plugin_errors(HOST, choice):
        host = runtime.plugins.get(HOST, choice)
        step = getattr(host, "uninstall" if remove else "install", None)
        if step is None:
            raise InputError(
                f'The host "{name}" has no installer: it only reads sessions, which it does while `hosts` in'
                f" {config_path} lists it. Nothing was changed."
            )
        lines = list(step(runtime.settings, profile))

    if _update_hosts_setting(runtime, choice, remove=remove):
        lines.append(f"Changed `hosts` in {config_path}: {_effect_of_listing(name, host, remove=remove)}.")
    return Result("\n".join(lines), {"host": name, "changes": lines})


def preview(runtime: Runtime, name: str) -> list[str] | None:
    """Return lines that say what installing would change; None if the host does not find its agent on this machine."""
    choice = _choice(runtime, name)
    with plugin_errors(HOST, choice):
        host = runtime.plugins.get(HOST, choice)
        if not all(hasattr(host, method) for method in ("install", "is_here", "preview")):
            return None
        findable = cast(_FindableHost, host)
        if not findable.is_here():
            return None
        lines = list(findable.preview(runtime.settings))
    if choice not in runtime.settings.hosts:
        config_path = runtime.settings.memory_dir / CONFIG
        lines.append(f"{config_path}: add it to `hosts`, so {_effect_of_listing(name, host, remove=False)}.")
    return lines


def _choice(runtime: Runtime, name: str) -> Choice:
    """Return the host of this name, with the options that the settings give it."""
    return next((host for host in runtime.settings.hosts if host.use == name), Choice(name))


def _effect_of_listing(name: str, host: object, *, remove: bool) -> str:
    """Return, in words, what it does to put a host in `hosts`, or to take it out."""
    if not getattr(host, "has_logs", True):
        return f"dshmem doctor will {'no longer' if remove else 'now'} check {name}"
    if remove:
        return f"the sessions of {name} will no longer be read"
    return f"the sessions of {name} will now be read, and be searchable from your other agents"


def _update_hosts_setting(runtime: Runtime, choice: Choice, *, remove: bool) -> bool:
    """Put a host in config.yaml's `hosts`, or take it out, and return whether the file changed."""
    should_be_listed = not remove
    if (choice in runtime.settings.hosts) == should_be_listed:
        return False
    if remove and Choice(choice.use) in DEFAULT_HOSTS:
        return False  # its sessions were read before it was installed, too

    def update(transaction: Transaction) -> bool:
        config = transaction.read(CONFIG) or b""
        folders = {"memory_dir": runtime.settings.memory_dir, "cache_dir": runtime.settings.cache_dir}
        listed = resolve_settings(folders, config).hosts
        if any(host.use == choice.use for host in listed) == should_be_listed:
            return False
        if "hosts" not in read_config(config):  # writing a default out must not turn it on
            unread = [host for host in runtime.settings.hosts if host not in runtime.hosts_read()]
            listed = tuple(host for host in listed if host not in unread)
        hosts = [host for host in listed if host.use != choice.use]
        if should_be_listed:
            hosts.append(Choice(choice.use))
        transaction.put(CONFIG, _with_hosts(config, hosts))
        return True

    return runtime.store.write(update)


def _with_hosts(config: bytes, hosts: Sequence[Choice]) -> bytes:
    """Return config.yaml with `hosts` set and the rest as it was. Raises SettingsError if that cannot be done."""
    value = [{"use": host.use, **host.options} if host.options else host.use for host in hosts]
    old_values = read_config(config)
    new_values = old_values | {"hosts": value}

    newline = "\r\n" if b"\r\n" in config else "\n"
    text = decode(config)
    if text and not text.endswith("\n"):
        text += newline
    if old_values:
        text = rewrite(text, old_values, new_values, newline)
    else:
        text += f"hosts: {inline(value)}{newline}"

    refusal = SettingsError(f"{CONFIG} cannot be edited safely; set hosts: {inline(value)} in it by hand.")
    try:
        read_back = read_config(text.encode())
    except (SettingsError, DamagedError) as error:
        raise refusal from error
    if read_back != new_values:
        raise refusal
    return text.encode()
