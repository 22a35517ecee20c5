"""Showing a person what a team's file holds, and giving or taking back the trust that hands it to sessions."""

from collections.abc import Iterator
from typing import Any

import msgspec

from dshmem_core.admin.projects import present_checkouts
from dshmem_core.admin.team import describe_entry, entry_data, top_folder
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.projects.trust import is_trusted, set_trusted
from dshmem_core.base.replies import plural, reply
from dshmem_core.base.text import one_line
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.kinds import RULE
from dshmem_core.store.records import masked
from dshmem_core.store.scope import TEAM_FILE
from dshmem_core.store.team_file import read_bytes, read_contents, sentence
from dshmem_core.store.view import View
from dshmem_core.tools.serving import find_team, holding_now
from dshmem_core.tools.team_facts import not_shadowed
from hookspecs.facts import Fact
from hookspecs.hosts import Finding
from hookspecs.tools import Result

_MAX_NAMED = 10  # faults, and subjects, that `doctor` gives


class _Listed(msgspec.Struct, frozen=True):
    """An entry of the file, and what keeps it from the person's sessions."""

    fact: Fact
    expired: bool

    shadowed: bool
    """Whether the person has another value, or has retired or forgotten this one."""

    def line(self) -> str:
        line = f"- {describe_entry(self.fact)}"
        if self.expired:
            return f"{line} (expired after {self.fact.until})"
        if self.shadowed:
            return f"{line} (hidden by your own fact)"
        return line

    def data(self) -> dict[str, Any]:
        return entry_data(self.fact) | {"until": self.fact.until, "expired": self.expired, "shadowed": self.shadowed}


class _Listing(msgspec.Struct, frozen=True):
    """A checkout's file as a person is shown it, trusted or not. No model may be handed it."""

    trusted: bool
    entries: list[_Listed]
    faults: list[str]

    def data(self) -> dict[str, Any]:
        return {"trusted": self.trusted, "facts": [entry.data() for entry in self.entries], "warnings": self.faults}


def trust(context: CallContext, *, dry_run: bool) -> Result:
    """Hand this checkout's team facts to sessions from now on. The reply lists them, the rules first."""
    top = top_folder(context)
    if not dry_run:
        _set_trusted(context, top, trusted=True)
    listing = _listing(context)
    rules = [entry.line() for entry in listing.entries if entry.fact.kind == RULE]
    others = [entry.line() for entry in listing.entries if entry.fact.kind != RULE]

    lines = []
    if rules:
        lines += [f"{TEAM_FILE} has {plural(len(rules), 'rule')}, for your agents to follow:", *rules]
    if others:
        lines += [f"{TEAM_FILE} has {plural(len(others), 'fact')}, for them to know:", *others]
    if not listing.entries:
        lines.append(f"{TEAM_FILE} has no facts now.")
    name = one_line(context.project.name)
    if listing.trusted:
        lines.append(f"This checkout of {name} is trusted, on any branch. `dshmem untrust` takes that back.")
    else:
        lines.append(f"This checkout of {name} is not trusted. `dshmem trust` turns these on, on any branch.")
    return reply(lines, listing.data(), listing.faults)


def untrust(context: CallContext) -> Result:
    """Take the trust back. That is allowed in an excluded place too."""
    _set_trusted(context, context.project.top or top_folder(context), trusted=False)
    return reply([f"This checkout of {one_line(context.project.name)} is not trusted."], {"trusted": False})


def _set_trusted(context: CallContext, top: str, *, trusted: bool) -> None:
    memory_dir = context.runtime.settings.memory_dir
    context.runtime.store.write(lambda transaction: set_trusted(top, memory_dir, trusted=trusted))


def list_teams(context: CallContext) -> list[dict[str, Any]]:
    """The team's file of each checkout on this machine that has one, the caller's first."""
    checkouts = {context.project.top: context.project} | present_checkouts(context.runtime.settings.memory_dir)
    places = [CallContext(context.runtime, project, "", folder) for folder, project in checkouts.items()]
    return [
        {"project": place.project.name, "folder": place.folder} | _listing(place).data()
        for place in places
        if find_team(place)
    ]


def team_findings(context: CallContext) -> Iterator[Finding]:
    """For `doctor`. Agents run that too, so it quotes nothing of a file that is not trusted."""
    if not find_team(context):
        return
    listing = _listing(context)
    count = f"Team: {TEAM_FILE} has {plural(len(listing.entries), 'fact')}"
    if not listing.trusted:
        yield Finding(True, f"{count}, and is not trusted. `dshmem trust --dry-run` shows what it holds.")
        if listing.faults:
            yield Finding(False, f"Team: {TEAM_FILE} is damaged. `dshmem trust --dry-run` says where.")
        return
    yield Finding(True, f"{count}, and is trusted.")
    for fault in listing.faults[:_MAX_NAMED]:
        yield Finding(False, one_line(fault))
    hidden = [one_line(entry.fact.subject, 80) for entry in listing.entries if entry.shadowed]
    if hidden:
        yield Finding(True, f"Team: your own facts hide {len(hidden):,} of them: {'; '.join(hidden[:_MAX_NAMED])}")


def _listing(context: CallContext) -> _Listing:
    top = context.project.top
    trusted = is_trusted(top, context.runtime.settings.memory_dir)
    try:
        contents = read_contents(read_bytes(top))
    except DamagedError as damage:
        return _Listing(trusted, [], [sentence(damage)])
    facts = [masked(entry.fact) for entry in contents.entries]
    entries = context.runtime.store.read(lambda view: _beside_own_facts(context, view, facts))
    return _Listing(trusted, entries, contents.faults)


def _beside_own_facts(context: CallContext, view: View, facts: list[Fact]) -> list[_Listed]:
    today = context.runtime.clock.today()
    handed = set(not_shadowed(context, view, facts))
    entries = []
    for fact in facts:
        own_values = [own.value for own in holding_now(view, fact.subject, context.project, today)]
        shadowed = fact not in handed and fact.value not in own_values
        entries.append(_Listed(fact, fact.history[-1].is_expired(today), shadowed))
    return entries
