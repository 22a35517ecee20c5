"""Finding the plugins that there are, without importing any: the shipped ones, and installed packages' entry points."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

import msgspec

from hookspecs.settings import SHIPPED_PLUGINS

if TYPE_CHECKING:
    from importlib_metadata import Distribution

OWN_PACKAGE = "dshmem"
ENTRY_POINT_GROUP = "dshmem"
ENTRY_POINTS_FILE = "entry_points.txt"


class Origin(msgspec.Struct, frozen=True):
    """Which plugin an offer or a failure belongs to."""

    name: str
    """The name of its entry point, or of the object that a program passed in."""

    distribution: "Distribution | None" = None
    """Its package's metadata, if it is another package's entry point."""

    is_shipped: bool = False

    @property
    def package(self) -> str:
        """Its package's name and version, in words. This reads metadata, which is slow."""
        import importlib_metadata

        if self.is_shipped:
            try:
                return f"{OWN_PACKAGE} {importlib_metadata.version(OWN_PACKAGE)}"
            except importlib_metadata.PackageNotFoundError:  # a vendored copy
                return OWN_PACKAGE
        if self.distribution is None:
            return f"the object {self.name}"
        try:
            return f"{self.distribution.name} {self.distribution.version}"
        except (OSError, KeyError, TypeError):  # what an interrupted pip leaves behind
            return "a package with no metadata"

    def is_among(self, names: tuple[str, ...]) -> bool:
        """Whether `names` has this plugin or its package, in any spelling that pip would take."""
        if not names:
            return False
        package_name = OWN_PACKAGE if self.is_shipped else self.package.rpartition(" ")[0]
        return any(_canonical(name) in (_canonical(self.name), _canonical(package_name)) for name in names)


class FoundPlugin(msgspec.Struct, frozen=True):
    """A plugin that has been found, and not yet imported."""

    origin: Origin

    target: str
    """What it imports, as an entry point spells it."""

    load: Callable[[], object]
    """Imports the plugin and returns it."""

    hooks: Sequence[str] = ()
    """Those that it implements, if it is shipped. Another package's are known only once it is imported."""


def import_thing(name: str) -> Any:
    """What `package.module:Thing` names."""
    module, _, attributes = name.partition(":")
    return reduce(getattr, attributes.split("."), import_module(module))


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def shipped_plugins() -> list[FoundPlugin]:
    """dshmem's own plugins. They come from a table, so that a copy with no package metadata has them too."""
    table: Mapping[str, tuple[str, Sequence[str]]] = import_thing(SHIPPED_PLUGINS)
    return [
        FoundPlugin(Origin(name, is_shipped=True), module, partial(import_module, module), hooks)
        for name, (module, hooks) in table.items()
    ]


def packages_with_plugins() -> Iterator["Distribution"]:
    """The other installed packages that may have entry points in our group.

    Every command pays for this, and most people have no such package. So we look for the group's heading ourselves,
    and import the metadata library, which is slow to import and to list with, only for a package that has it.
    """
    for entry in sys.path:
        if os.path.isfile(entry):  # a zip archive
            from importlib_metadata import distributions

            yield from cast("Iterator[Distribution]", distributions(path=[entry]))
        for folder in _metadata_folders(entry or "."):
            if _declares_plugins(folder):
                from importlib_metadata import Distribution

                yield Distribution.at(folder)


def _metadata_folders(entry: str) -> Iterator[str]:
    try:
        names = os.listdir(entry)
    except OSError:
        return
    for name in names:
        is_metadata = name.endswith((".dist-info", ".egg-info")) or name == "EGG-INFO"
        if is_metadata and name.partition("-")[0] != OWN_PACKAGE:
            yield os.path.join(entry, name)


def _declares_plugins(metadata_folder: str) -> bool:
    try:
        with open(os.path.join(metadata_folder, ENTRY_POINTS_FILE), "rb", buffering=0) as file:
            return f"[{ENTRY_POINT_GROUP}]".encode() in file.readall()
    except OSError:
        return False


def plugins_of(package: "Distribution") -> list[FoundPlugin]:
    """One package's plugins. Raises if its entry points have a typo."""
    entries = package.entry_points.select(group=ENTRY_POINT_GROUP)
    return [FoundPlugin(Origin(entry.name, package), entry.value, entry.load) for entry in entries]
