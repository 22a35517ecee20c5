"""The reports of the organize runs, and the imports."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from flask import Blueprint, render_template

from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.paging import ALL, PAGE_SIZE, requested_page
from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("runs", __name__)

_DAMAGED = "damaged, or in an unknown format"  # the `why` of a skipped log that needs a person's attention


class _Badge(NamedTuple):
    """How a run ended, in a few words."""

    text: str
    tone: str = ""


@blueprint.get("/runs")
def show() -> str:
    paging = requested_page()
    known = memory().runs(limit=paging.offset + PAGE_SIZE + 1)  # one more, to learn whether there is a next page
    runs = known[paging.offset : paging.offset + PAGE_SIZE]
    answered = [run["answered"] for run in known if "answered" in run]
    badged = [(run, _badges(run, answered)) for run in runs]
    has_more = len(known) > paging.offset + PAGE_SIZE
    return render_template("runs.html", runs=badged, imports=_imports(), paging=paging, has_more=has_more)


def _imports() -> list[Mapping[str, Any]]:
    return [run for run in memory().undoable(limit=ALL).data["runs"] if run["type"] == "import"]


def _badges(run: Mapping[str, Any], answered: list[str]) -> list[_Badge]:
    if run["undone"]:
        return [_Badge(_("undone"))]
    status = _status(run, answered)
    if not any(skipped.get("why") == _DAMAGED for skipped in run.get("sessions_skipped", ())):
        return [status]
    damaged = _Badge(_("skipped a damaged log"), "warning")
    if run.get("status") in ("ok", "nothing_new"):
        return [damaged]
    return [status, damaged]


def _status(run: Mapping[str, Any], answered: list[str]) -> _Badge:
    status = run.get("status", "")
    if run.get("errors") or status == "failed":
        return _Badge(_("failed"), "failed")
    if status == "needs_reply":
        if "ticket" not in run:  # an earlier release did not log it
            return _Badge(_("asked the agent"))
        if run["ticket"] in answered:
            return _Badge(_("asked the agent, and was answered"))
        return _Badge(_("asked the agent, with no answer"), "warning")
    known = {
        "ok": _Badge(_("ok"), "ok"),
        "nothing_new": _Badge(_("nothing new")),
        "waiting": _Badge(_("sessions left pending")),
        "no_model": _Badge(_("no model"), "warning"),
    }
    return known.get(status, _Badge(status))
