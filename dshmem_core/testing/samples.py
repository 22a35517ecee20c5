"""What the contract checks share: invented facts and messages, and ways to look at the memory under test."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dshmem_core.memory import Memory
from dshmem_core.runtime.runtime import Runtime
from hookspecs.tools import Result

Chosen = str | Mapping[str, Any]
"""A choice as a user would write it in a setting."""

SAID_IN_ENGLISH = "From now on I use pnpm for every project."
SAID_IN_CHINESE = "以后发布分支叫 stable"
SAID = (SAID_IN_ENGLISH, SAID_IN_CHINESE)

FACTS: list[dict[str, Any]] = [
    {
        "fact": "发布分支",
        "tags": ["git"],
        "history": [{"value": "release"}, {"value": "stable", "note": "用户要求改名"}],
    },
    {"fact": "Package Manager", "value": "pnpm", "tags": ["tooling"]},
    {"fact": "python version", "value": "３.１２", "tags": ["tooling"]},
    {"fact": "周报", "value": "周五下午发"},
]

_TAGS = ("git", "写作", "Build Tools", "")
_PROJECTS = ("", "example.org/team/shop", "/home/me/博客")


def numbered_facts(count: int) -> list[dict[str, Any]]:
    """Facts of every sort that has a place of its own: tagged or not, of a project or of none."""
    facts = []
    for number in range(count):
        fact: dict[str, Any] = {"fact": f"service {number}", "value": f"owned by team {number}"}
        tag = _TAGS[number % len(_TAGS)]
        if tag:
            fact["tags"] = [tag]
        project = _PROJECTS[number % len(_PROJECTS)]
        if project:
            fact["project"] = project
        facts.append(fact)
    return facts


def write_facts(memory: Memory, facts: Iterable[Mapping[str, Any]]) -> None:
    """Make these the memory's facts, as a person would who typed the file."""
    folder = memory.settings.memory_dir
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "facts.yaml").open("w", encoding="utf-8") as file:
        for number, fact in enumerate(facts):
            record = json.dumps({"id": f"mem-{number}", **fact}, ensure_ascii=False)
            file.write(f"- {record}\n")


def clean_data(result: Result) -> dict[str, Any]:
    """The data of a reply, which must be one for which nothing failed and no default stood in."""
    complaints = [*result.data.get("errors", ()), *result.data.get("warnings", ())]
    assert not complaints, " ".join(complaints)
    assert result.ok, result.text
    return result.data


def runtime_of(memory: Memory) -> Runtime:
    """The memory's parts, for a check that calls a plugin directly."""
    return memory._runtime()
