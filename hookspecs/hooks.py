"""The hooks. Each yields `Offer` records, and a setting or the command line then picks one by its name.

Every hook is called when a `Memory` opens and again when config.yaml changes, so it should do nothing but yield.
If it raises, its plugin is skipped whole and `dshmem plugins` says why. An offer's `build` is called at first use.
Each docstring below tells when the thing that was built runs, and what happens if that raises.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:  # a call imports only the records of the hooks that it uses
    from hookspecs.brief import BriefRenderer
    from hookspecs.hosts import Host
    from hookspecs.importers import Importer
    from hookspecs.observers import Observer
    from hookspecs.offers import Offer
    from hookspecs.organizing import Model, Organizer, ShardPolicy
    from hookspecs.recall import RecallStrategy
    from hookspecs.tools import Result

hookspec = pluggy.HookspecMarker("dshmem")
hookimpl = pluggy.HookimplMarker("dshmem")


@hookspec
def dshmem_recall_strategies() -> Iterable[Offer[RecallStrategy]]:
    """Offer ways to find facts and past messages, for the `recall` setting.

    The strategy runs for each recall, source search and auto-recall, and yields `Hit` records in any order.
    If it raises, the default strategy answers and the reply says so.

    Example::

        class Containing:
            def recall(self, query, corpus):
                return [Hit(id, score=1) for id in corpus.containing(fold(query.text))]

        @hookimpl
        def dshmem_recall_strategies():
            yield Offer("containing", build=Containing, api=1)
    """
    return ()


@hookspec
def dshmem_shard_policies() -> Iterable[Offer[ShardPolicy]]:
    """Offer ways to split the facts over files, for the `sharding` setting.

    The policy runs at the end of an organize run, and returns a shard's name for each fact's id.
    If it raises, no fact moves and the run's report says why.

    Example::

        class ByYear:
            def should_shard(self, count, settings):
                return count > settings.shard_threshold

            def place(self, request):
                return {fact.id: fact.history[0].date[:4] or "undated" for fact in request.facts}

        @hookimpl
        def dshmem_shard_policies():
            yield Offer("by-year", build=ByYear, api=1)
    """
    return ()


@hookspec
def dshmem_organizer_prompts() -> Iterable[Offer[Organizer]]:
    """Offer prompts and rules of refusal, for the `organizer` setting.

    The organizer returns a `Prompt` before each model call, and then a reason or None for each proposal.
    If it raises, nothing of that request is written and its sessions stay pending.

    Example::

        class NoSalaries:
            def prompt(self, material):
                return default_organizer().prompt(material)

            def refuse(self, proposal):
                return "it is about pay" if "salary" in fold(proposal.fact) else None

        @hookimpl
        def dshmem_organizer_prompts():
            yield Offer("no-salaries", build=NoSalaries, api=1)
    """
    return ()


@hookspec
def dshmem_brief_renderers() -> Iterable[Offer[BriefRenderer]]:
    """Offer layouts of the snapshot, for the `brief` setting.

    The renderer runs whenever a snapshot is made, and returns its text.
    If it raises, the default renderer makes the snapshot, which says so.

    Example::

        class FactsOnly:
            def render(self, briefing):
                return "; ".join(statement(fact.subject, fact.value, 300) for fact in briefing.facts)

        @hookimpl
        def dshmem_brief_renderers():
            yield Offer("facts-only", build=FactsOnly, api=1)
    """
    return ()


@hookspec
def dshmem_models() -> Iterable[Offer[Model]]:
    """Offer ways to call the organizer's model, for the `model` setting.

    The model runs for each request of an organize run, and returns a `ModelReply`. If it raises `ModelError` with
    `retry_after`, it is called again. After any other error the sessions stay pending.

    Example::

        class Silent:
            def complete(self, prompt, max_tokens, settings):
                return ModelReply("{}")

        @hookimpl
        def dshmem_models():
            yield Offer("silent", build=Silent, api=1)
    """
    return ()


@hookspec
def dshmem_hosts() -> Iterable[Offer[Host]]:
    """Offer agents whose sessions can be read, for the `hosts` setting and `dshmem install NAME`.

    The host lists its `Log` records for each new snapshot, source search and organize run, and returns a `Session`
    for each log that is needed. If it raises, that log, or that host's list, is skipped with a warning.

    Example::

        class Diary:
            def logs(self, settings):
                return [Log(path.stem, path) for path in Path.home().glob("diary/*.txt")]

            def read(self, log):
                return Session([Message(1, "user", log.path.read_text("utf-8"))])

        @hookimpl
        def dshmem_hosts():
            yield Offer("diary", build=Diary, api=2)
    """
    return ()


@hookspec
def dshmem_importers() -> Iterable[Offer[Importer]]:
    """Offer readers of other products' memory, for `dshmem import NAME PATH`.

    The importer runs once for an import, and yields `Imported` and `Skipped` records.
    If it raises, even midway, nothing is imported.

    Example::

        class Pairs:
            def read(self, path):
                for subject, value in json.loads(path.read_bytes()).items():
                    yield Imported(subject, (Version(value),), source=path.name)

        @hookimpl
        def dshmem_importers():
            yield Offer("pairs", build=Pairs, api=1)
    """
    return ()


@hookspec
def dshmem_commands() -> Iterable[Offer[Any]]:
    """Offer subcommands of `dshmem`.

    `build` returns a `click.Command`, whose context object is a `CliContext`, or a typed function that takes one
    first. It runs when the user names it. If it raises, the user gets a short message and exit status 1.

    Example::

        def build():
            import click

            @click.command(help="Count the facts.")
            @click.pass_obj
            def count(context):
                click.echo(context().overview()["facts"])

            return count

        @hookimpl
        def dshmem_commands():
            yield Offer("count", build=build, api=1)
    """
    return ()


@hookspec
def dshmem_tools() -> Iterable[Offer[Callable[..., Result | str]]]:
    """Offer tools, for the `tools` setting. A chosen tool appears beside the built-in ones in every interface.

    `build` returns a typed function whose first argument is the `Memory`. The tool's schema, checks and command come
    from its signature, and its description from its docstring. It runs when the tool is called by the offer's name,
    and returns a `Result` or text. If it raises, the caller gets a `PluginError` that names it; an `InputError`
    reaches the caller as it is.

    Example::

        def count(memory: Memory, tag: str) -> str:
            "Count the facts that have a tag."
            return str(memory.recall(tags=[tag]).data["total"])

        @hookimpl
        def dshmem_tools():
            yield Offer("memory_count", build=lambda: count, api=2)
    """
    return ()


@hookspec
def dshmem_observers() -> Iterable[Offer[Observer]]:
    """Offer things that are told of each committed change, for the `observers` setting.

    The observer runs after each write that changed a fact or a candidate, with no lock held, and returns nothing.
    If it raises, the write stands and the other observers are told; the error is logged, and `dshmem doctor` shows it.

    Example::

        class Stamp:
            def __init__(self, context: PluginContext):
                self.context = context

            def observe(self, changes):
                (self.context.state_folder() / "last-change").write_text(self.context.now().isoformat())

        @hookimpl
        def dshmem_observers():
            yield Offer("stamp", build=Stamp, api=2)
    """
    return ()
