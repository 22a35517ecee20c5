"""Installing into a host: the host's plugin edits the host's files, and we keep the `hosts` setting in step."""

from dshmem_core.base.errors import DamagedError, SettingsError
from dshmem_core.runtime.registry import HOST, plugin_errors
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.runtime.settings import CONFIG, read_config, resolve_settings
from dshmem_core.store.transaction import Transaction
from dshmem_core.yamltext.edit import inline, rewrite
from dshmem_core.yamltext.parse import decode
from hookspecs.offers import Choice
from hookspecs.settings import Settings
from hookspecs.tools import Result


def _set_listed(change: Transaction, runtime: Runtime, name: str, listed: bool) -> bool:
    """Put a host in config.yaml's `hosts`, or take it out; returns whether the file changed."""
    data = change.read(CONFIG) or b""
    hosts = resolve_settings(
        {"memory_dir": runtime.settings.memory_dir, "cache_dir": runtime.settings.cache_dir}, data
    ).hosts
    if any(host.use == name for host in hosts) == listed:
        return False
    hosts = (*hosts, Choice(name)) if listed else tuple(host for host in hosts if host.use != name)
    old, value = read_config(data), [{"use": host.use, **host.options} if host.options else host.use for host in hosts]
    newline = "\r\n" if b"\r\n" in data else "\n"
    text = decode(data)
    text += newline * (text[-1:] not in ("", "\n"))
    text = rewrite(text, old, old | {"hosts": value}, newline) if old else f"{text}hosts: {inline(value)}{newline}"
    try:
        edited = read_config(text.encode())
    except (SettingsError, DamagedError):
        edited = {}
    if edited != old | {"hosts": value}:
        raise SettingsError(f"{CONFIG} cannot be edited safely; set hosts: {inline(value)} in it by hand.")
    change.put(CONFIG, text.encode())
    return True


def install(runtime: Runtime, name: str, profile: str | None, *, remove: bool = False) -> Result:
    choice = next((host for host in runtime.settings.hosts if host.use == name), Choice(name))
    with plugin_errors(HOST, choice):
        host = runtime.plugins.get(HOST, choice)
        lines = list((host.uninstall if remove else host.install)(runtime.settings, profile))
    stays = remove and Choice(name) in Settings._field_defaults["hosts"]
    differs = not stays and (choice in runtime.settings.hosts) == remove
    if differs and runtime.store.write(lambda change: _set_listed(change, runtime, name, not remove)):
        will = "no longer be read" if remove else "now be read, and be searchable from your other agents"
        lines.append(f"Changed `hosts` in {runtime.settings.memory_dir / CONFIG}: the sessions of {name} will {will}.")
    return Result("\n".join(lines), {"host": name, "changes": lines})
