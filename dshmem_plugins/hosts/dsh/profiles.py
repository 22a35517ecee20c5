"""Putting the adapter in dsh's profiles, taking it out, and checking it. This needs no Node, pnpm or network.

A profile is an npm package. Its package.json lists the plugins, which dsh calls bundles, and its cordis.patch.yml has
a row of settings for each. "The original" is the plugin dsh-memory, from which users switch.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import (
    DamagedError,
    DshmemError,
    Finding,
    InputError,
    Settings,
    default_home,
    default_memory_dir,
    launcher,
    load_yaml,
    log_failure,
    replace_file,
)
from dshmem_plugins.hosts.kit.json_file import JsonFile

Row = dict[str, Any]
"""One entry of a patch file, with keys such as `id`, `name`, `config` and `disabled`. Its scalars are text."""

_ADAPTER = Path(__file__).with_name("adapter")
_ADAPTER_CODE = ("python.js", "index.js")  # in the order of copying, since the second imports the first
_ADAPTER_FILES = (*_ADAPTER_CODE, "package.json", "cordis.patch.yml")
_LAUNCH_FILE = "dshmem.json"  # tells the adapter how to start us
_PATCH_FILE = "cordis.patch.yml"
_BUNDLES_KEYS = ("dsh", "profile", "bundles")
_DEPENDENCY_KEYS = ("dependencies", "dshmem")
_ORIGINAL = "dsh-memory"
_NAMES_ORIGINAL = re.compile(r"dsh-memory(?![\w-])")
_UNSET = ("", "null", "~")  # YAML's ways to give no value


class _Original(NamedTuple):
    """The original plugin, as a profile has it."""

    package: str
    """The name under which it was added."""
    row: Row
    """Its row, with the user's patches applied."""

    @property
    def is_active(self) -> bool:
        return not _is_disabled(self.row)


class _Launch(NamedTuple):
    """How the adapter starts us. The fields are the keys of its launch file."""

    command: list[str]
    """The program and its first arguments."""
    settings: dict[str, Any]
    """The settings that installing chose or carried over. The user's row overrides them."""


def existing_profiles() -> list["Profile"]:
    """Return all of dsh's profiles, by name."""
    manifests = sorted(default_home().glob("profiles/*/package.json"))
    return [Profile(manifest.parent) for manifest in manifests]


def chosen_profiles(name: str | None) -> list["Profile"]:
    """Return the profile of this name, or all for None. Raises InputError if there is none."""
    existing = existing_profiles()
    chosen = [profile for profile in existing if name is None or profile.name == name]
    if chosen:
        return chosen
    named = f" named {name}" if name else ""
    sentences = [f"{default_home()} has no dsh profile{named}."]
    if existing:
        sentences.append(f"It has: {', '.join(profile.name for profile in existing)}.")
    sentences.append(f"Start dsh once, or run: dsh --profile {name or 'web'} --dump-default-config")
    raise InputError(" ".join(sentences))


def named_memory_dirs() -> set[Path]:
    """Return the real paths of the memory directories that dsh's profiles name. An unreadable profile names none."""
    named = set()
    for manifest in default_home().glob("profiles/*/package.json"):
        try:
            memory_dir = Profile(manifest.parent).memory_dir()
        except (DshmemError, OSError) as error:
            log_failure("Reading a dsh profile", error)
            continue
        if memory_dir not in _UNSET:
            named.add(Path(os.path.realpath(os.path.expanduser(memory_dir))))
    return named


def _read_rows(patch: Path) -> list[Row]:
    """Return the rows of a patch file, and after them the rows that those insert."""
    if not patch.is_file():
        return []
    try:
        entries = load_yaml(patch.read_bytes())
    except DamagedError as error:
        raise InputError(f"{patch}, line {error.line}: {error}.") from error
    rows = [entry for entry in entries if isinstance(entry, dict)]
    inserted = []
    for row in rows:
        inserted += [entry for entry in row.get("insert", ()) if isinstance(entry, dict)]
    return rows + inserted


def _merged(rows: list[Row], ids: Set[str]) -> Row:
    """Return the rows with these ids as one. A later `config` replaces the whole of an earlier one."""
    merged: Row = {}
    for row in rows:
        if str(row.get("id")) in ids:
            merged.update(row)
    return merged


def _config(row: Row) -> dict[str, Any]:
    config = row.get("config")
    return config if isinstance(config, dict) else {}


def _is_disabled(row: Row) -> bool:
    return row.get("disabled") == "true"


class Profile:
    """One profile's folder, and its package.json as read just now."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._folder = folder
        self._manifest = JsonFile(folder / "package.json")
        # dsh loads the copy in node_modules. When pnpm next runs, it turns that into a link to the other.
        self._loaded_copy = folder / "node_modules" / "dshmem"
        self._copies = (folder / "dshmem-adapter", self._loaded_copy)

    def preview(self, settings: Settings) -> list[str]:
        """Return a line that says what `install` would change; none if the adapter is here as it would leave it."""
        launch = self._launch()
        is_current = launch.command == launcher() and self._has_current_adapter()
        memory_dir = launch.settings.get("memory_dir", default_memory_dir())
        if self._is_listed() and is_current and Path(memory_dir) == settings.memory_dir:
            return []
        return [f"{self._folder}: copy the adapter in, and list it in package.json."]

    def install(self, settings: Settings) -> Iterator[str]:
        """Copy the adapter in and list it, yielding lines for the user."""
        original = self._original()
        original_config = _config(original.row) if original else {}
        carried = {
            key: value for key, value in original_config.items() if key in Settings._fields and value not in _UNSET
        }
        kept = self._launch().settings
        if settings.memory_dir != default_memory_dir():
            kept["memory_dir"] = str(settings.memory_dir)
        self._copy_adapter(_Launch(launcher(), kept | carried))
        self._manifest.set(_DEPENDENCY_KEYS, "link:./dshmem-adapter")
        if not self._is_listed():
            self._manifest.set(_BUNDLES_KEYS, [*self._bundles(), "dshmem"])
        self._manifest.save()

        yield f"dsh profile {self.name}: installed in {self._folder}. Restart dsh to load it."
        if carried:
            yield f"  Carried over: {', '.join(carried)}. A `dshmem` row in cordis.patch.yml overrides them."
        if "memory_dir" in carried:
            yield f"  For the command line to use the same memory, set DSHMEM_MEMORY_DIR={carried['memory_dir']}"
        if original and original.is_active:
            session = original_config.get("organizer_session", "memory-organizer")
            yield f"  {self._removal_advice(original)}"
            yield f'  Its schedule job outlives it: in dsh, open the session "{session}" and ask to delete the job.'

    def memory_dir(self) -> str:
        """Return the memory directory that is set for the adapter here, or else for the original; "" if none is."""
        if self._is_listed():
            return str(self._adapter_settings().get("memory_dir") or os.environ.get("DSHMEM_MEMORY_DIR", ""))
        original = self._original()
        return str(_config(original.row).get("memory_dir", "")) if original else ""

    def uninstall(self) -> str:
        """Take the adapter out, and return a line for the user."""
        bundles = self._bundles()
        was_installed = "dshmem" in bundles
        if was_installed:
            self._manifest.set(_BUNDLES_KEYS, [bundle for bundle in bundles if bundle != "dshmem"])
        self._manifest.remove(_DEPENDENCY_KEYS)
        self._manifest.save()

        for copy in self._copies:
            if copy.is_symlink():
                copy.unlink()
            elif copy.exists():
                shutil.rmtree(copy)
        modules = self._loaded_copy.parent
        if modules.is_dir() and not os.listdir(modules):
            modules.rmdir()
        outcome = "uninstalled. The memory stays." if was_installed else "dshmem was not installed."
        return f"dsh profile {self.name}: {outcome}"

    def check(self, settings: Settings) -> list[Finding]:
        """Return whether the adapter is here, is current, and reaches this memory."""
        label = f"dsh profile {self.name}"
        if not self._is_listed():
            return [Finding(True, f"{label}: not installed (dshmem install dsh --profile {self.name}).")]
        problems = list(self._problems(settings))
        if problems:
            return [Finding(False, f"{label}: {problem}") for problem in problems]
        state = "installed, but disabled" if _is_disabled(self._our_row()) else "installed"
        return [Finding(True, f"{label}: {state}; it can start dshmem and uses this memory.")]

    def _problems(self, settings: Settings) -> Iterator[str]:
        from dshmem_plugins.hosts.kit.probe import start_problem  # here, since a hook may import this module

        original = self._original()
        if original and original.is_active:
            yield self._removal_advice(original)
        if not self._has_current_adapter():
            yield "its adapter is missing or from another version; run dshmem install dsh."
        problem = start_problem(self._launch().command or launcher(), self._adapter_settings(), settings)
        if problem:
            yield problem

    def _is_listed(self) -> bool:
        return "dshmem" in self._bundles()

    def _our_row(self) -> Row:
        """Return what the user's patch files say of the adapter."""
        return _merged(self._user_rows(), {"dshmem"})

    def _adapter_settings(self) -> dict[str, Any]:
        """Return the settings that the adapter passes to dshmem."""
        return self._launch().settings | _config(self._our_row())

    def _has_current_adapter(self) -> bool:
        """Whether the profile has the adapter's code as this version of dshmem ships it."""
        for name in _ADAPTER_CODE:
            copy = self._loaded_copy / name
            if not copy.is_file() or copy.read_bytes() != (_ADAPTER / name).read_bytes():
                return False
        return True

    def _copy_adapter(self, launch: _Launch) -> None:
        launch_text = json.dumps(launch._asdict(), ensure_ascii=False, indent=2) + "\n"
        for copy in self._copies:
            if copy.is_symlink():
                copy.unlink()
            for name in _ADAPTER_FILES:
                replace_file(copy / name, (_ADAPTER / name).read_bytes())
            replace_file(copy / _LAUNCH_FILE, launch_text.encode())

    def _launch(self) -> _Launch:
        """Return what an earlier install left for the adapter; its fields are empty if there was none."""
        for copy in self._copies:
            fields = JsonFile(copy / _LAUNCH_FILE).get([], {})
            if fields:
                return _Launch(fields.get("command", []), fields.get("settings", {}))
        return _Launch([], {})

    def _bundles(self) -> list[str]:
        bundles: list[str] = self._manifest.get(_BUNDLES_KEYS, [])
        return bundles

    def _user_rows(self) -> list[Row]:
        """Return the rows of the user's patch files, in the order in which dsh applies them."""
        return _read_rows(self._folder / _PATCH_FILE) + _read_rows(default_home() / _PATCH_FILE)

    def _original(self) -> _Original | None:
        """Return the original plugin if it is here, whether as a bundle or as a row that the user inserted."""
        packages = [bundle for bundle in self._bundles() if bundle.rpartition("/")[2] == _ORIGINAL]
        user_rows = self._user_rows()
        ids = {_ORIGINAL}
        ids.update(str(row.get("id")) for row in user_rows if _NAMES_ORIGINAL.search(str(row.get("name"))))
        if packages:
            own_rows = _read_rows(self._folder / "node_modules" / packages[0] / _PATCH_FILE)
            ids.update(str(row["id"]) for row in own_rows if "id" in row)
            return _Original(packages[0], _merged(user_rows, ids))
        inserted = _merged(user_rows, ids)
        return _Original(_ORIGINAL, inserted) if "name" in inserted else None

    def _removal_advice(self, original: _Original) -> str:
        return (
            f"{original.package} is in this profile too, and its tool names clash with ours. Remove it with:"
            f" dsh plugin --profile {self.name} remove {original.package}"
        )
