"""The contract checks for the plugins that shape a read: recall strategies and brief renderers."""

import json
import shutil
from typing import Any, NamedTuple

from dshmem_core.base.text import fold
from dshmem_core.memory import Memory
from dshmem_core.runtime.registry import RENDERER
from dshmem_core.testing import samples
from dshmem_core.testing.kit import temporary_memory, write_session
from dshmem_core.testing.samples import Chosen, clean_data, numbered_facts, runtime_of, write_facts
from hookspecs.brief import Briefing, BriefRenderer
from hookspecs.facts import Fact, Version

_QUERIES = ("发布分支", "布", "改名", "package manager", "PNPM", "release", "3.12", "tooling", "owned by team")
_ODD_QUERIES = ('"', "(a", "a* OR b?", "100%_", "\\", "[x", "'; --", "🙂", "word " * 1900)
_AWKWARD_VALUES = {"发布分支": "stable", "template": "{0} $x %s {{y}}", "two lines": "one\nnot an entry"}


class _Answer(NamedTuple):
    """What a recall gave: the subjects of its hits, best first, and the number of matches that it reported."""

    subjects: list[str]
    total: int


def check_recall(choice: Chosen, *, complete: bool = True, **keywords: Any) -> None:
    """Check that a strategy finds facts and messages, counts them right, takes any query and survives losing the cache.

    `complete` asks that every fact which contains the query is found. Turn it off for a strategy that filters.
    """
    facts = [*samples.FACTS, *numbered_facts(60)]
    with temporary_memory(recall=choice, **keywords) as memory:
        write_facts(memory, facts)
        answers = {query: _checked_answer(memory, query, facts, complete) for query in _QUERIES}
        assert any(answer.total for answer in answers.values()), "It found nothing for any query"

        for query in _ODD_QUERIES:
            _recall(memory, query)
        unrelated = clean_data(memory.recall("quixotic zebra jukebox"))["hits"]
        strong = [hit for hit in unrelated if hit["strong"]]
        assert not strong, "An unrelated query has strong hits, which are auto-recalled"

        write_session(memory, "earlier", *samples.SAID)
        messages = [message["text"] for message in clean_data(memory.source("发布分支"))["messages"]]
        if complete:
            assert samples.SAID_IN_CHINESE in messages, "It missed a past message that contains the query"

        memory.close()
        shutil.rmtree(memory.settings.cache_dir)
        for query, answer in answers.items():
            again = _recall(memory, query)
            assert again.subjects == answer.subjects, f"The query {query!r} has other hits once the cache is deleted"

        memory.note("Package Manager", "yarn berry")
        fresh = _recall(memory, "yarn berry")
        if complete:
            assert "Package Manager" in fresh.subjects, "It missed a value that was just noted"


def _recall(memory: Memory, query: str, limit: int = 100) -> _Answer:
    data = clean_data(memory.recall(query, limit=limit))
    return _Answer([hit["fact"] for hit in data["hits"]], data["total"])


def _checked_answer(memory: Memory, query: str, facts: list[dict[str, Any]], complete: bool) -> _Answer:
    """The answer to a query, which must miss nothing and count the same whatever the limit."""
    answer = _recall(memory, query)
    containing = {fact["fact"] for fact in facts if fold(query) in fold(json.dumps(fact, ensure_ascii=False))}
    missed = sorted(containing - set(answer.subjects))
    if complete:
        assert not missed, f"The query {query!r} missed facts that contain it: {missed[:3]}"
    hits = len(answer.subjects)
    assert answer.total == hits, f"The query {query!r} has {hits} hits, but a total of {answer.total}"
    counted = _recall(memory, query, limit=1).total
    assert len(containing) - len(missed) <= counted <= hits, (
        f"The query {query!r} has {hits} hits, but with a limit of 1 its total is {counted}."
        " Yield every match, or count the rest with corpus.leave_out."
    )
    return answer


def check_brief(choice: Chosen, **keywords: Any) -> None:
    """Check that a renderer shows each fact on one line, gives the same text each time, and fits a full store."""
    with temporary_memory(brief=choice, **keywords) as memory:
        clean_data(memory.brief())
        _check_rendering(runtime_of(memory).plugins.get(RENDERER, memory.settings.brief))

        write_facts(memory, numbered_facts(1500))
        (memory.settings.memory_dir / "brief.md").write_text("- 正在写方案\n" * 500, encoding="utf-8")
        data = clean_data(memory.brief())
        assert data["left_out"] < data["facts"], "Its text leaves no room for a fact beside a long brief"


def _check_rendering(renderer: BriefRenderer) -> None:
    facts = [Fact(subject, subject, (Version(value),)) for subject, value in _AWKWARD_VALUES.items()]
    briefing = Briefing("/memory", facts)
    text = renderer.render(briefing)
    for fact in facts:  # auto-recall leaves out what it takes the snapshot to show
        is_shown = fact.subject in text and fact.value.splitlines()[0] in text
        assert is_shown, f"It does not show the fact {fact.subject!r} as stored"
    assert "\nnot an entry" not in text, "A value's second line can pass for an entry; use one_line or statement"
    assert renderer.render(briefing) == text, "The same briefing gives another text, which hosts would send again"
