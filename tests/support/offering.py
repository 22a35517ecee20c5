"""Plugins for tests, made in a line."""

from types import SimpleNamespace

from dshmem_core.plugin import Offer, hookimpl
from support import write

HOOKS = {
    "recall": "dshmem_recall_strategies",
    "sharding": "dshmem_shard_policies",
    "organizer": "dshmem_organizer_prompts",
    "brief": "dshmem_brief_renderers",
    "model": "dshmem_models",
    "hosts": "dshmem_hosts",
    "importer": "dshmem_importers",
    "command": "dshmem_commands",
    "tools": "dshmem_tools",
    "observers": "dshmem_observers",
}


def offering(kind, build=None, **methods):
    """A plugin object that offers "mine": what `build` makes, or a thing with these methods."""
    offer = Offer("mine", build or (lambda: SimpleNamespace(**methods)), 1)
    return SimpleNamespace(**{HOOKS[kind]: hookimpl(lambda: [offer])})


def choosing(kind, build=None, **methods):
    """`Memory`'s keywords for using such a plugin."""
    return {"plugins": [offering(kind, build, **methods)], kind: "mine"}


def install(site, name, source, *, target=None):
    """Lay out version 2.0 of the package dshmem-NAME as pip does, with the module and entry point NAME."""
    info = site / f"dshmem_{name}-2.0.dist-info"
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: dshmem-{name}\nVersion: 2.0\n")
    write(info / "entry_points.txt", f"[dshmem]\n{name} = {target or name}\n")
    write(site / f"{name}.py", f"from dshmem_core.plugin import *\n{source}")


def numbered(root, count):
    lines = (f"- {{id: m{n}, fact: service {n}, value: team {n % 10} runs it}}\n" for n in range(count))
    write(root / "facts.yaml", "".join(lines))
