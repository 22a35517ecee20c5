"""Erasing a fact or a candidate for good. The page shows what will go, and its form does that or nothing."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dshmem_plugins.commands.ui.forms import Banner, checksum, done, refuse_unless_shown
from dshmem_plugins.commands.ui.language import _, counted
from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("erase", __name__)


@blueprint.get("/erase")
def show() -> str:
    plan = _plan()
    return render_template("erase.html", seen=_version(plan), **plan)


@blueprint.post("/erase")
def erase() -> ResponseReturnValue:
    refuse_unless_shown(_version(_plan()))
    erased = memory().erase(request.args["id"]).data
    banners = [Banner(counted("Erased from one place.", "Erased from {count} places.", len(erased["places"])))]
    if erased["other_records"] or erased["other_files"]:
        banners.append(Banner(_("Other records or files still hold the text."), "warning"))
    return done(url_for("facts.show"), banners)


def _plan() -> Mapping[str, Any]:
    return memory().erase(request.args["id"], dry_run=True).data


def _version(plan: Mapping[str, Any]) -> str:
    """It leaves out the lines' numbers, which any other write may shift."""
    return checksum(plan["records"], [(place["file"], place["text"]) for place in plan["places"]])
