"""One fact's page, with its history."""

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.records import facts_with_id, memory

blueprint = Blueprint("fact", __name__)


@blueprint.get("/fact")
def show() -> str:
    id = request.args["id"]
    facts = facts_with_id(id, request.args.get("fact", ""))
    return render_template("fact.html", facts=facts, review=memory().review(id=id).data)
