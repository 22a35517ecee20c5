"""What a new session would be handed in a project: its snapshot, and what a first message would add."""

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.records import memory, started_memory

blueprint = Blueprint("snapshot", __name__)


@blueprint.get("/snapshot")
def show() -> str:
    project = request.args.get("project", started_memory().project or "")
    message = request.args.get("message", "").strip()
    text = memory().preview(project)
    return render_template(
        "snapshot.html",
        project=project,
        message=message,
        recalled=memory().preview_recall(project, message) if message else "",
        text=text,
        size=len(text.encode()),
        settings=memory().settings,
    )
