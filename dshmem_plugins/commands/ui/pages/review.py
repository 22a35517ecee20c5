"""Disputed values, twins, expired facts and missing files, in one place. Its forms are those of a fact's page."""

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("review", __name__)


@blueprint.get("/review")
def show() -> str:
    offset = request.args.get("offset", 0, type=int)
    return render_template("review.html", offset=offset, **memory().review(offset=offset).data)
