"""`observers: [changelog]` adds a line for each change to `.state/changelog/<year>-<month>.md` in the memory directory.

The lines outlive the facts: a value that you erase from the memory stays here until you delete its lines too.
"""

from collections.abc import Iterator, Sequence

from dshmem_core.plugin import Candidate, Change, Fact, Observer, Offer, PluginContext, hookimpl, one_line, statement

MAX_VALUE = 300  # bytes


def describe(change: Change) -> str:
    """What happened, in a few words. Empty for a change that nobody would read about, such as a confirmation."""
    before = change.before
    after = change.after
    if after is None:
        return f"removed {before.id}" if before else ""  # only its id, since it may have been removed to be rid of it
    if isinstance(after, Candidate):
        is_same = isinstance(before, Candidate) and before.status == after.status
        return "" if is_same else f"candidate {one_line(after.subject, MAX_VALUE)} is {after.status}"

    current = statement(after.subject, after.value, MAX_VALUE)
    if not isinstance(before, Fact):
        return f"added {current}"
    if after.retired != before.retired:
        return f"retired {current}" if after.retired else f"restored {current}"
    if after.value != before.value:
        return f"changed {current} (was {one_line(before.value, MAX_VALUE)})"
    return ""


class Changelog:
    """An observer that keeps its files in the state folder of its `context`."""

    def __init__(self, context: PluginContext) -> None:
        self.context = context

    def observe(self, changes: Sequence[Change]) -> None:
        now = self.context.now()
        descriptions = [describe(change) for change in changes]
        lines = [f"- {now:%Y-%m-%d %H:%M} {description}\n" for description in descriptions if description]
        if not lines:
            return
        path = self.context.state_folder() / f"{now:%Y-%m}.md"
        with path.open("ab", buffering=0) as file:  # one appending write, since other processes add lines too
            file.write("".join(lines).encode())


@hookimpl
def dshmem_observers() -> Iterator[Offer[Observer]]:
    yield Offer("changelog", build=Changelog, api=2)
