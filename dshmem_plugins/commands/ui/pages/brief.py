"""The brief, to read and to edit."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import InputError
from dshmem_plugins.commands.ui.banners import masked_banner
from dshmem_plugins.commands.ui.forms import Banner, clash, done, is_edited, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("brief", __name__)


@blueprint.get("/brief")
def show() -> str:
    return render_template("brief.html", **memory().brief_text().data)


@blueprint.post("/brief")
def save() -> ResponseReturnValue:
    if not is_edited("text"):
        raise InputError(_("Nothing was saved, since nothing was edited."))
    saved = memory().edit_brief(typed("text"), version=typed("overrides") or typed("seen")).data
    if saved["status"] == "clash":
        raise clash(saved["text"], version=saved["version"])
    banners = [Banner(_("The brief is saved."))]
    if saved["masked"]:
        banners.append(masked_banner())
    return done(url_for(".show"), banners)
