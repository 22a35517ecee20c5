"""One fact's page, with its history."""

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.records import facts_with_id, facts_with_subject, memory

blueprint = Blueprint("fact", __name__)


@blueprint.get("/fact")
def show() -> str:
    id = request.args["id"]
    facts = facts_with_id(id, request.args.get("fact", ""))
    namesakes = [other for other in facts_with_subject(facts[0]["fact"]) if other["id"] != id and not other["retired"]]
    return render_template("fact.html", facts=facts, namesakes=namesakes, review=memory().review(id=id).data)
