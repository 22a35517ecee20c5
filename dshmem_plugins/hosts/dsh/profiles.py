"""Putting the adapter in dsh's profiles, taking it out, and checking it. Needs no Node, pnpm or network."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, Finding, InputError, Settings, dsh_home, launcher, load_yaml, replace_file
from dshmem_plugins.hosts.kit.config_files import JsonFile, start_problem

_ADAPTER = Path(__file__).with_name("adapter")
_FILES = ("index.js", "package.json", "cordis.patch.yml")
_LAUNCH, _ORIGINAL = "dshmem.json", "dsh-memory"


def existing_profiles() -> list["Profile"]:
    return [Profile(manifest.parent) for manifest in sorted(dsh_home().glob("profiles/*/package.json"))]


def profiles(name: str | None) -> list["Profile"]:
    existing = existing_profiles()
    if chosen := [profile for profile in existing if name in (None, profile.name)]:
        return chosen
    others = f" It has: {', '.join(profile.name for profile in existing)}." if existing else ""
    raise InputError(
        f"{dsh_home()} has no dsh profile{f' named {name}' if name else ''}.{others} Start dsh once, or run:"
        f" dsh --profile {name or 'web'} --dump-default-config"
    )


def _rows(patch: Path) -> list[dict[str, Any]]:
    """The rows of a patch file, inserted ones too."""
    try:
        rows = load_yaml(patch.read_bytes()) if patch.is_file() else []
    except DamagedError as error:
        raise InputError(f"{patch}, line {error.line}: {error}.") from error
    rows = [row for row in rows if isinstance(row, dict)]
    return rows + [inner for row in rows for inner in row.get("insert", ()) if isinstance(inner, dict)]


def _remove(path: Path) -> None:
    if path.is_symlink():  # pnpm turns the copy in node_modules into a link
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


class Profile:
    def __init__(self, folder: Path) -> None:
        self.name, self._folder = folder.name, folder
        self._copies = (folder / "dshmem-adapter", folder / "node_modules" / "dshmem")
        self._manifest = JsonFile(folder / "package.json")

    @property
    def _bundles(self) -> list[str]:
        found: list[str] = self._manifest.get(["dsh", "profile", "bundles"], [])
        return found

    def _patched(self, ids: set[str]) -> dict[str, Any]:
        """One row as the user's patch files leave it. A later `config` replaces the whole of an earlier one."""
        rows = _rows(self._folder / "cordis.patch.yml") + _rows(dsh_home() / "cordis.patch.yml")
        ids |= {
            str(row.get("id"))
            for row in rows
            if _ORIGINAL in ids and re.search(r"dsh-memory(?![\w-])", str(row.get("name")))
        }
        return {key: value for row in rows if str(row.get("id")) in ids for key, value in row.items()}

    def _original(self) -> tuple[str, dict[str, Any]]:
        """The package name of the original plugin, if it is here, and its row."""
        name = next((bundle for bundle in self._bundles if bundle.rpartition("/")[2] == _ORIGINAL), "")
        own = _rows(self._folder / "node_modules" / name / "cordis.patch.yml") if name else []
        row = self._patched({_ORIGINAL, *(str(row["id"]) for row in own if "id" in row)})
        return name or _ORIGINAL * ("name" in row), row

    def _launch(self) -> dict[str, Any]:
        return next(filter(None, (JsonFile(copy / _LAUNCH).get([], {}) for copy in self._copies)), {})

    def _removal_advice(self, original: str, row: dict[str, Any]) -> Iterator[str]:
        if original and row.get("disabled") != "true":
            yield (
                f"{original} is in this profile too, and its tool names clash with ours. Remove it with:"
                f" dsh plugin --profile {self.name} remove {original}"
            )

    def install(self, settings: Settings) -> Iterator[str]:
        kept = self._launch().get("settings", {})
        original, row = self._original()
        config = row["config"] if original and isinstance(row.get("config"), dict) else {}
        carried = {
            key: value for key, value in config.items() if key in Settings._fields and value not in ("", "null", "~")
        }
        if settings.memory_dir != dsh_home() / "memory":
            kept["memory_dir"] = str(settings.memory_dir)
        launch = {"command": launcher(), "settings": kept | carried}
        for copy in self._copies:
            if copy.is_symlink():
                copy.unlink()
            for name in _FILES:
                replace_file(copy / name, (_ADAPTER / name).read_bytes())
            replace_file(copy / _LAUNCH, json.dumps(launch, ensure_ascii=False, indent=2).encode() + b"\n")
        self._manifest.set(["dependencies", "dshmem"], "link:./dshmem-adapter")
        self._manifest.set(["dsh", "profile", "bundles"], list(dict.fromkeys([*self._bundles, "dshmem"])))
        self._manifest.save()
        yield f"dsh profile {self.name}: installed in {self._folder}. Restart dsh to load it."
        if carried:
            yield f"  Carried over: {', '.join(carried)}. A `dshmem` row in cordis.patch.yml overrides them."
        if "memory_dir" in carried:
            yield f"  For the command line to use the same memory, set DSHMEM_MEMORY_DIR={carried['memory_dir']}"
        for advice in self._removal_advice(original, row):
            yield f"  {advice}"
            session = config.get("organizer_session", "memory-organizer")
            yield f'  Its schedule job outlives it: in dsh, open the session "{session}" and ask to delete the job.'

    def uninstall(self) -> str:
        was = "dshmem" in self._bundles
        if was:
            self._manifest.set(
                ["dsh", "profile", "bundles"], [bundle for bundle in self._bundles if bundle != "dshmem"]
            )
        self._manifest.remove(["dependencies", "dshmem"])
        self._manifest.save()
        for copy in self._copies:
            _remove(copy)
        if self._copies[1].parent.is_dir() and not os.listdir(self._copies[1].parent):
            self._copies[1].parent.rmdir()
        return f"dsh profile {self.name}: {'uninstalled. The memory stays.' if was else 'dshmem was not installed.'}"

    def check(self, settings: Settings) -> Iterator[Finding]:
        label = f"dsh profile {self.name}"
        if "dshmem" not in self._bundles:
            yield Finding(True, f"{label}: not installed (dshmem install dsh --profile {self.name}).")
            return
        launch, row = self._launch(), self._patched({"dshmem"})
        config = launch.get("settings", {}) | (row["config"] if isinstance(row.get("config"), dict) else {})
        adapter = self._copies[1] / "index.js"
        problems = [*self._removal_advice(*self._original())]
        if not adapter.is_file() or adapter.read_bytes() != (_ADAPTER / "index.js").read_bytes():
            problems.append("its adapter is missing or from another version; run dshmem install dsh.")
        problems += filter(None, [start_problem(launch.get("command") or launcher(), config, settings)])
        yield from (Finding(False, f"{label}: {problem}") for problem in problems)
        if not problems:
            state = "installed, but disabled" if row.get("disabled") == "true" else "installed"
            yield Finding(
                True,
                f"{label}: {state}; it can start dshmem and uses this memory.",
            )
