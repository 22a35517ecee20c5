"""`tools: [memory_recent]` gives the model a tool, and you a command, that lists what changed in the last days."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Annotated

from dshmem_core.plugin import Between, Memory, Offer, PluginContext, Result, hookimpl, statement, tool

MAX_FACTS = 100  # the most that one recall gives
MAX_VALUE = 300  # bytes


def build(context: PluginContext) -> Callable[..., Result]:
    @tool(read_only=True, example="--days 30")
    def recent(memory: Memory, *, days: Annotated[int, Between(1, 365), "How far to look back."] = 7) -> Result:
        """List the facts that got a new value in the last days. Use it to catch up after a break."""
        since = (context.now().date() - timedelta(days=days)).isoformat()
        newest = memory.recall(limit=MAX_FACTS).data
        changes = []
        for hit in newest["hits"]:
            date = hit["history"][-1].get("date", "")
            if date >= since:
                changes.append({"date": date, "fact": hit["fact"], "value": hit["value"], "retired": hit["retired"]})

        lines = [f"Changed since {since}:" if changes else f"Nothing has changed since {since}."]
        for change in changes:
            line = f"- {change['date']} {statement(change['fact'], change['value'], MAX_VALUE)}"
            lines.append(f"{line} (retired)" if change["retired"] else line)
        if newest["total"] > MAX_FACTS:
            lines.append(f"Only the newest {MAX_FACTS} facts were looked at.")
        return Result("\n".join(lines), {"since": since, "changes": changes})

    return recent


@hookimpl
def dshmem_tools() -> Iterator[Offer[Callable[..., Result]]]:
    yield Offer("memory_recent", build=build, api=2)
