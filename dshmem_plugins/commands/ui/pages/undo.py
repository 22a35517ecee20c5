"""Taking back an organize run or an import. The page shows what will change, and its form does that or nothing."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dshmem_plugins.commands.ui.forms import Banner, checksum, done, refuse_unless_shown
from dshmem_plugins.commands.ui.language import _, counted
from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("undo", __name__)


@blueprint.get("/undo")
def show() -> str:
    plan = _plan()
    return render_template("undo.html", seen=_version(plan), **plan)


@blueprint.post("/undo")
def undo() -> ResponseReturnValue:
    refuse_unless_shown(_version(_plan()))
    undone = memory().undo(request.args["run"]).data
    count = len(undone["records"])
    banners = [Banner(counted("Undone. One record was taken back.", "Undone. {count} records were taken back.", count))]
    if undone["brief"]["removed"] or undone["brief"]["restored"]:
        banners.append(Banner(_("Its changes to the brief were taken back.")))
    if undone["kept"]:
        text = counted("One record stays as it is.", "{count} records stay as they are.", len(undone["kept"]))
        banners.append(Banner(text, "warning"))
    return done(url_for("runs.show"), banners)


def _plan() -> Mapping[str, Any]:
    return memory().undo(request.args["run"], dry_run=True).data


def _version(plan: Mapping[str, Any]) -> str:
    return checksum(plan["run"]["id"], plan["records"], plan["kept"], plan["brief"])
