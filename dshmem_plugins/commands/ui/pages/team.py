"""What teams share in the repositories on this machine. The page changes none of it."""

from flask import Blueprint, render_template

from dshmem_plugins.commands.ui.records import started_memory

blueprint = Blueprint("team", __name__)


@blueprint.get("/team")
def show() -> str:
    return render_template("team.html", teams=started_memory().teams())
