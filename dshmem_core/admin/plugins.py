"""`dshmem plugins`: what each package offers, what is chosen, and what could not be loaded."""

from functools import cache
from typing import NamedTuple

from dshmem_core.base.errors import DshmemError
from dshmem_core.runtime.discovery import Origin
from dshmem_core.runtime.registry import EXTENSION_POINTS, MODEL
from dshmem_core.runtime.runtime import Runtime
from hookspecs.settings import DEFAULT_MODEL
from hookspecs.tools import Result


class _Row(NamedTuple):
    """One offer in the listing. The fields are the keys of the JSON."""

    hook: str
    name: str
    plugin: str
    package: str
    chosen: bool

    def line(self) -> str:
        line = f"{self.hook}: {self.name} ({self.package})"
        return f"{line} chosen" if self.chosen else line


def list_plugins(runtime: Runtime) -> Result:
    """A line for each offer, and then one for each plugin or choice that is out of use."""
    loaded = runtime.plugins.loaded
    rows = _rows(runtime)
    failed = [{"plugin": one.origin.name, "package": one.origin.package, "why": one.why} for one in loaded.failures]
    disabled = [origin.name for origin in loaded.disabled]

    notes = [f"Failed to load: {one['plugin']} ({one['package']}): {one['why']}" for one in failed]
    for point, choice in runtime.choices():
        try:
            runtime.plugins.check(point, choice)
        except DshmemError as error:
            notes.append(f"Error: {error}")
    notes += [f"Disabled: {name}" for name in disabled]

    text = "\n".join([*(row.line() for row in rows), *notes])
    offers = [row._asdict() for row in rows]
    return Result(text, {"offers": offers, "failed": failed, "disabled": disabled, "notes": notes})


def _rows(runtime: Runtime) -> list[_Row]:
    chosen = {(point.hook, choice.use) for point, choice in runtime.choices()}
    if runtime.settings.model_url and not runtime.settings.model:
        chosen.add((MODEL.hook, DEFAULT_MODEL))

    @cache
    def package(origin: Origin) -> str:
        return origin.package

    rows = []
    for point in EXTENSION_POINTS:
        for one in runtime.plugins.loaded.offers(point.hook):
            is_chosen = (one.hook, one.offer.name) in chosen
            rows.append(_Row(one.hook, one.offer.name, one.origin.name, package(one.origin), is_chosen))
    return rows
