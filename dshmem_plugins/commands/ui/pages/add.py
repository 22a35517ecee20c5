"""The form for a new fact."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import fold
from dshmem_plugins.commands.ui.forms import Question, split_list, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.pages.values import note_typed_value
from dshmem_plugins.commands.ui.paging import PAGE_SIZE
from dshmem_plugins.commands.ui.records import FactData, memory, value_version

blueprint = Blueprint("add", __name__)


@blueprint.get("/add")
def show() -> str:
    return render_template("add.html")


@blueprint.post("/add")
def save() -> ResponseReturnValue:
    subject = typed("fact")
    project = typed("project")
    known = _known(subject, project)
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


def _known(subject: str, project: str) -> FactData | None:
    """The fact that a note of this subject in this project would change."""
    hits = memory().browse(project, query=subject, limit=PAGE_SIZE).data["hits"]
    return next((hit for hit in hits if fold(hit["fact"]) == fold(subject)), None)
