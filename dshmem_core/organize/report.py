"""What an organize run did, as data and in words."""

import json
from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError
from dshmem_core.base.replies import plural, statement, within_budget
from dshmem_core.base.text import one_line
from dshmem_core.store.disk import Disk
from dshmem_core.store.transaction import Transaction

Item = dict[str, Any]


class Failure(TypedDict):
    """A session whose request failed; `since` is the time up to which it had been read."""

    session: str
    since: str
    cut_off: bool


class Report(msgspec.Struct):
    """`status` is ok, nothing_new, needs_reply, no_model, busy or failed."""

    status: str = "ok"
    dry_run: bool = False
    added: list[Item] = []
    changed: list[Item] = []
    candidates: list[Item] = []
    refused: list[Item] = []
    confirmed: int = 0
    merged: int = 0
    brief_updated: bool = False
    moved: int = 0
    sessions_read: list[str] = []
    sessions_skipped: list[Item] = []
    sessions_failed: list[Failure] = []
    sessions_pending: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    errors: list[str] = []

    def absorb(self, other: "Report") -> None:
        """Add what one request did, once it is on disk."""
        for name in ("added", "changed", "candidates", "refused", "confirmed"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.brief_updated |= other.brief_updated

    def lines(self) -> list[str]:
        head = {
            "ok": "Organized.",
            "nothing_new": "Nothing new to organize.",
            "needs_reply": "Organizing needs an answer to the request below.",
            "no_model": "No session was organized, as there is no model. Set model_url, or organize from an agent.",
            "busy": "Another organize run is under way, so this one did nothing.",
            "failed": "Organizing failed; the sessions that it concerns stay pending.",
        }[self.status]
        lines = ["Dry run, so nothing was written. " * self.dry_run + head]
        lines += [f"Error: {one_line(error)}" for error in dict.fromkeys(self.errors)][:8]
        for title, items in (
            ("Added", self.added),
            ("Changed", self.changed),
            ("Held as candidates", self.candidates),
            ("Refused", self.refused),
        ):
            shown = within_budget([_item_line(item) for item in items], 2_000)
            lines += [f"{title} ({len(items)}):", *shown] if items else []
            lines += [f"  and {len(items) - len(shown)} more"] * (len(items) > len(shown))
        reasons = [item["why"] for item in self.sessions_skipped]
        skipped = "; ".join(f"{reasons.count(why)}: {why}" for why in dict.fromkeys(reasons))
        done = [
            f"{plural(self.confirmed, 'fact')} confirmed" * bool(self.confirmed),
            f"{plural(self.merged, 'duplicate candidate')} merged" * bool(self.merged),
            "brief updated" * self.brief_updated,
            f"{plural(self.moved, 'fact')} moved to shards" * bool(self.moved),
        ]
        return [
            *lines,
            f"Also: {', '.join(filter(None, done))}." * any(done),
            f"Sessions: {len(self.sessions_read)} read, {self.sessions_pending} pending, {len(reasons)} skipped"
            + f" ({one_line(skipped)})" * bool(skipped)
            + ".",
            f"Model: {plural(self.requests, 'request')}, {self.input_tokens:,} tokens in, {self.output_tokens:,} out."
            * bool(self.requests),
        ]


def _item_line(item: Item) -> str:
    line = f"  - {statement(item['fact'] or item['value'], item['value'], 200)}"
    line += f' (was "{one_line(item["previous"], 100)}")' if item.get("previous") else ""
    return line + (f" — {one_line(item['why'])}" if "why" in item else "")


def append_run(change: Transaction, clock: Clock, run: dict[str, Any]) -> None:
    name = f"log/{clock.today()}.json"
    before = change.read(name) or b""
    gap = b"\n" if before and not before.endswith(b"\n") else b""
    change.put(name, before + gap + json.dumps({"time": clock.now()} | run, ensure_ascii=False).encode() + b"\n")


def recent_runs(disk: Disk, limit: int) -> list[dict[str, Any]]:
    """Our latest runs, newest first. Lines of another shape, such as the original plugin's, are passed over."""
    runs = []
    for name in reversed([name for name in disk.names("log") if name.endswith(".json")]):
        with suppress(DamagedError):
            for line in (disk.read(name) or b"").splitlines():
                with suppress(ValueError, RecursionError):
                    run = json.loads(line)
                    if isinstance(run, dict) and isinstance(run.get("time"), str) and "sessions_read" in run:
                        msgspec.convert(run, Report)
                        runs.append(run)
        if len(runs) >= limit:
            break
    return sorted(runs, key=lambda run: run["time"])[::-1][:limit]
