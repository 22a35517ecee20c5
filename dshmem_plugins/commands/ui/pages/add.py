"""The form for a new fact."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from dshmem_plugins.commands.ui.forms import Question, split_list, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.pages.values import note_typed_value
from dshmem_plugins.commands.ui.records import facts_with_subject, memory, value_version

blueprint = Blueprint("add", __name__)


@blueprint.get("/add")
def show() -> str:
    return render_template("add.html")


@blueprint.post("/add")
def save() -> ResponseReturnValue:
    subject = typed("fact")
    project = typed("project")
    known = next(iter(facts_with_subject(subject, project)), None)
    if known and not known["retired"] and typed("overrides") != value_version(known):
        text = _("Nothing was saved yet. This subject already has a value there:")
        answers = {value_version(known): _("Make mine the new value")}
        raise Question(text, field="overrides", answers=answers, quoted=known["value"])
    return note_typed_value(
        memory().view(project=project),
        known,
        fact=subject,
        scope="project" if project else "user",
        kind=typed("kind"),
        tags=split_list(typed("tags")),
        cues=split_list(typed("cues")),
        until=typed("until"),
    )
