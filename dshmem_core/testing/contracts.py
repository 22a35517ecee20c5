"""A contract check for each hook. Each raises AssertionError, saying what the plugin got wrong.

`choice` is what a user would write in the setting: a name, or `{"use": name, option: value}`. Other keywords go to
`Memory`, so `plugins=[...]` checks a plugin that is not installed.
"""

import json
import shutil
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from dshmem_core.base.text import fold
from dshmem_core.memory import Memory, StrPath
from dshmem_core.runtime.registry import COMMAND, HOST, ORGANIZER, RENDERER
from dshmem_core.runtime.runtime import Runtime
from dshmem_core.testing.kit import ScriptedModel, temporary_memory, write_session
from dshmem_core.tools.table import TOOLS
from hookspecs.brief import Briefing
from hookspecs.facts import Fact, Version
from hookspecs.offers import Choice
from hookspecs.organizing import Proposal
from hookspecs.tools import Result

Chosen = str | Mapping[str, Any]

_SAID = ("From now on I use pnpm for every project.", "以后发布分支叫 stable")
_ODD_QUERIES = ('"', "(a", "a* OR b?", "100%_", "\\", "[x", "'; --", "🙂", "word " * 1900)
_FACTS: list[dict[str, Any]] = [
    {
        "fact": "发布分支",
        "tags": ["git"],
        "history": [{"value": "release"}, {"value": "stable", "note": "用户要求改名"}],
    },
    {"fact": "Package Manager", "value": "pnpm", "tags": ["tooling"]},
    {"fact": "python version", "value": "３.１２", "tags": ["tooling"]},
    {"fact": "周报", "value": "周五下午发"},
]


def _runtime(memory: Memory) -> Runtime:
    return memory._runtimes.current()


def _numbered(count: int) -> list[dict[str, Any]]:
    """Facts of every sort that has a place of its own: tagged or not, of a project or of none."""
    tags, projects = ("git", "写作", "Build Tools", ""), ("", "example.org/team/shop", "/home/me/博客")
    return [
        {"fact": f"service {n}", "value": f"owned by team {n}"}
        | ({"tags": [tag]} if (tag := tags[n % 4]) else {})
        | ({"project": project} if (project := projects[n % 3]) else {})
        for n in range(count)
    ]


def _store(memory: Memory, facts: Iterable[Mapping[str, Any]]) -> None:
    folder = memory.settings.memory_dir
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"- {json.dumps({'id': f'mem-{n}', **fact}, ensure_ascii=False)}\n" for n, fact in enumerate(facts))
    (folder / "facts.yaml").write_text("".join(lines), encoding="utf-8")


def _clean(result: Result) -> dict[str, Any]:
    """The data of a reply for which nothing failed and no default stood in."""
    problems = [*result.data.get("errors", ()), *result.data.get("warnings", ())]
    assert result.ok and not problems, " ".join(problems) or result.text
    return result.data


def _files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in (folder, *folder.rglob("*")) if path.is_file()}


def check_recall(choice: Chosen, *, complete: bool = True, **keywords: Any) -> None:
    """It finds facts and messages, counts them right, takes any query and survives the loss of the cache.

    `complete` asks that every fact which contains the query is found. Turn it off for a strategy that filters.
    """
    facts = [*_FACTS, *_numbered(60)]
    with temporary_memory(recall=choice, **keywords) as memory:

        def found(query: str, limit: int = 100) -> tuple[list[str], int]:
            data = _clean(memory.recall(query, limit=limit))
            return [hit["fact"] for hit in data["hits"]], data["total"]

        _store(memory, facts)
        answers = {}
        for query in (
            "发布分支",
            "布",
            "改名",
            "package manager",
            "PNPM",
            "release",
            "3.12",
            "tooling",
            "owned by team",
        ):
            subjects, total = answers[query] = found(query)
            counted = found(query, 1)[1]
            holding = {one["fact"] for one in facts if fold(query) in fold(json.dumps(one, ensure_ascii=False))}
            missed = sorted(holding - set(subjects))
            assert not (complete and missed), f"The query {query!r} missed facts that contain it: {missed[:3]}"
            assert total == len(subjects), f"The query {query!r} has {len(subjects)} hits, but a total of {total}"
            assert len(holding) - len(missed) <= counted <= total, (
                f"The query {query!r} has {total} hits, but with a limit of 1 its total is {counted}."
                " Yield every match, or count the rest with corpus.leave_out."
            )
        assert any(total for _, total in answers.values()), "It found nothing for any query"
        for query in _ODD_QUERIES:
            found(query)
        unrelated = _clean(memory.recall("quixotic zebra jukebox"))["hits"]
        assert not any(hit["strong"] for hit in unrelated), (
            "An unrelated query has strong hits, which are auto-recalled"
        )

        write_session(memory, "earlier", *_SAID)
        messages = [message["text"] for message in _clean(memory.source("发布分支"))["messages"]]
        assert _SAID[1] in messages or not complete, "It missed a past message that contains the query"

        memory.close()
        shutil.rmtree(memory.settings.cache_dir)
        for query, (subjects, _) in answers.items():
            assert found(query)[0] == subjects, f"The query {query!r} has other hits once the cache is deleted"
        memory.note("Package Manager", "yarn berry")
        assert "Package Manager" in found("yarn berry")[0] or not complete, "It missed a value that was just noted"


def check_sharding(choice: Chosen, *, facts: int = 120, **keywords: Any) -> None:
    """It shards a store of `facts` facts, files a new one and reshards, with no model and with a useless one."""
    for model in (None, ScriptedModel(*[{"shards": 7}] * 8)):
        with temporary_memory(sharding=choice, **{"model": model} | keywords) as memory:
            _store(memory, _numbered(facts))
            assert _clean(memory.organize())["moved"], f"It does not shard {facts} facts; pass a number that it does"
            shards = {path.stem for path in memory.settings.memory_dir.glob("facts/*.yaml")} - {"_index", "unsorted"}
            assert shards, "It placed no fact. Are the keys of its answer the facts' ids?"
            memory.note("发布分支", "stable", tags=["git"])
            _clean(memory.organize())
            _clean(memory.organize(reshard=True))
            assert not _clean(memory.organize(reshard=True))["moved"], "The same facts are placed differently each time"


def check_organizer(choice: Chosen, **keywords: Any) -> None:
    """Its prompt shows every excerpt and asks for the keys that the core reads; it can judge any proposal."""
    model = ScriptedModel({"facts": [{"fact": "package manager", "value": "pnpm", "quote": _SAID[0]}]})
    with temporary_memory(organizer=choice, model=model, **keywords) as memory:
        _store(memory, _FACTS)
        memory.candidate("likes short replies")
        write_session(memory, "earlier", *_SAID, {"role": "assistant", "content": "Noted."})
        _clean(memory.organize())
        prompt = "\n".join(model.prompts[0])
        for said in _SAID:  # the ledger counts them as read, shown or not
            assert said in prompt or json.dumps(said)[1:-1] in prompt, f"Its prompt leaves out the excerpt {said!r}"
        for key in ("facts", "fact", "value", "quote"):
            assert f'"{key}"' in prompt, f'Its prompt does not ask for the JSON key "{key}"'
        organizer = _runtime(memory).plugins.get(ORGANIZER, memory.settings.organizer)
        for proposal in (Proposal("candidate", "周报"), Proposal("brief", "", "- 正在写方案")):
            organizer.refuse(proposal)


def check_brief(choice: Chosen, **keywords: Any) -> None:
    """It shows each fact that it is given, on one line, gives the same text each time, and fits a full store."""
    with temporary_memory(brief=choice, **keywords) as memory:
        _clean(memory.brief())
        renderer = _runtime(memory).plugins.get(RENDERER, memory.settings.brief)
        pairs = {"发布分支": "stable", "template": "{0} $x %s {{y}}", "two lines": "one\nnot an entry"}
        briefing = Briefing("/memory", [Fact(key, key, (Version(value),)) for key, value in pairs.items()])
        text = renderer.render(briefing)
        for key, value in pairs.items():  # auto-recall leaves out what it takes the snapshot to show
            assert key in text and value.splitlines()[0] in text, f"It does not show the fact {key!r} as stored"
        assert "\nnot an entry" not in text, "A value's second line can pass for an entry; use one_line or statement"
        assert renderer.render(briefing) == text, "The same briefing gives another text, which hosts would send again"
        _store(memory, _numbered(1500))
        (memory.settings.memory_dir / "brief.md").write_text("- 正在写方案\n" * 500, encoding="utf-8")
        data = _clean(memory.brief())
        assert data["left_out"] < data["facts"], "Its text leaves no room for a fact beside a long brief"


def check_model(choice: Chosen, **keywords: Any) -> None:
    """One organize run gets an answer from it. Point it at a stand-in for its service that answers `{}`."""
    with temporary_memory(model=choice, **keywords) as memory:
        write_session(memory, "earlier", *_SAID)
        _clean(memory.organize())


def check_host(choice: Chosen, *, said: str, installs_into: StrPath | None = None, **keywords: Any) -> None:
    """It reads the logs that you have set up, in one of which the user `said` something.

    With `installs_into`, the scratch folder that holds the host's settings, installing is checked too.
    """
    with temporary_memory(hosts=[choice], **keywords) as memory:
        settings = memory.settings
        host: Any = _runtime(memory).plugins.get(HOST, settings.hosts[0])
        logs = list(host.logs(settings))
        assert len({log.id for log in logs}) == len(logs), "Two logs have the same id"
        for log in logs:
            numbers = [message.seq for message in host.read(log).messages]
            assert all(a < b for a, b in pairwise([-1, *numbers])), f"seq does not rise through {log.id}"
        messages = _clean(memory.source(said))["messages"]
        refs = [one["ref"] for one in messages if one["role"] == "user" and said in one["text"]]
        assert refs, f"In none of its {len(logs)} logs does the user say {said!r}"
        assert said in _clean(memory.source(ref=refs[0]))["messages"][0]["text"], f"{refs[0]} opens another message"
        if hasattr(host, "check"):
            host.check(settings)
        if installs_into:
            folder = Path(installs_into)
            for name, step in (("install", host.install), ("uninstall", host.uninstall)):
                before = _files(folder)
                step(settings, None)
                assert (after := _files(folder)) != before, f"{name} changed nothing in {folder}"
                step(settings, None)
                assert _files(folder) == after, f"A second {name} changed {folder} again"


def check_importer(kind: str, path: StrPath, **keywords: Any) -> None:
    """It brings facts in from your sample at `path`, leaves that as it was, and a second import adds nothing."""
    before = _files(Path(path))
    with temporary_memory(**keywords) as memory:
        assert _clean(result := memory.import_from(kind, path))["imported"], result.text
        assert not _clean(memory.import_from(kind, path))["imported"], "A second import adds facts again"
        unsourced = [hit["fact"] for hit in memory.recall(limit=100).data["hits"] if not hit["source"]]
        assert not unsourced, f"These facts do not say where they came from: {unsourced[:3]}"
    assert _files(Path(path)) == before, f"It changed {path}"


def check_command(name: str, **keywords: Any) -> None:
    """It builds a click command that has help, under a name that dshmem does not use itself."""
    import click

    from dshmem_core.cli.commands import BUILT_IN

    assert name not in BUILT_IN and f"memory_{name}" not in TOOLS, f"dshmem's own {name} command would run instead"
    with temporary_memory(**keywords) as memory:
        command = _runtime(memory).plugins.get(COMMAND, Choice(name))
    assert isinstance(command, click.Command), f"Its build must return a click.Command, not {command!r:.80}"
    assert command.help, "It has no help text"
