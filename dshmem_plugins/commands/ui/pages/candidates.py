"""The candidates: promoting one, rejecting it, and putting it back."""

from collections.abc import Mapping
from typing import Any, Literal

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import InputError
from dshmem_plugins.commands.ui.banners import noted_banners
from dshmem_plugins.commands.ui.forms import Banner, done, is_edited, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.paging import ALL, PAGE_SIZE, requested_page
from dshmem_plugins.commands.ui.records import memory, refuse_if_value_changed

blueprint = Blueprint("candidates", __name__)

_MAX_SUBJECT_IN_COOKIE = 100  # characters


@blueprint.get("/candidates")
def show() -> str:
    status: Literal["pending", "rejected"] = "rejected" if request.args.get("status") == "rejected" else "pending"
    paging = requested_page()
    found = memory().candidates(status=status, limit=PAGE_SIZE, offset=paging.offset).data
    return render_template("candidates.html", status=status, paging=paging, **found)


@blueprint.post("/candidates/promote")
def promote() -> ResponseReturnValue:
    candidate = _pending_candidate()
    refuse_if_value_changed(candidate["replaces"])
    if not typed("value") and (candidate["value"] or candidate["replaces"]):
        raise InputError(_("Nothing was saved, since there is no new value."))
    value = typed("value") if is_edited("value") else ""
    noted = memory().promote(candidate["id"], fact=candidate["fact"], value=value, all_projects=True).data
    return done(url_for(".show"), noted_banners(noted))


@blueprint.post("/candidates/reject")
def reject() -> ResponseReturnValue:
    rejected = memory().reject(request.args["id"], fact=request.args["fact"]).data
    text = _("Rejected. The same evidence will not bring it back.")
    undo_url = url_for(".reconsider", id=rejected["id"], fact=rejected["fact"][:_MAX_SUBJECT_IN_COOKIE])
    return done(url_for(".show"), [Banner(text, undo_url=undo_url)])


@blueprint.post("/candidates/reconsider")
def reconsider() -> ResponseReturnValue:
    memory().reconsider(request.args["id"], fact=request.args["fact"])
    return done(url_for(".show"), [Banner(_("It is waiting again."))])


def _pending_candidate() -> Mapping[str, Any]:
    """The candidate that a form's address names."""
    pending: list[Mapping[str, Any]] = memory().candidates(limit=ALL).data["candidates"]
    for candidate in pending:
        if (candidate["id"], candidate["fact"]) == (request.args["id"], request.args["fact"]):
            return candidate
    raise InputError(_("This candidate is no longer waiting. It was decided meanwhile, or its file was edited."))
