"""The list of facts, with its search box and filters."""

from typing import Any

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.paging import PAGE_SIZE, requested_page
from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("facts", __name__)

_ALL_PROJECTS = "*"  # in the project menu, where "" means the facts that apply everywhere


@blueprint.get("/")
def show() -> str:
    filters: dict[str, Any] = {
        name: request.args.get(name, "").strip() for name in ("q", "tag", "kind", "state", "as_of")
    }
    project = request.args.get("project", _ALL_PROJECTS)
    paging = requested_page()
    found = memory().browse(
        None if project == _ALL_PROJECTS else project,
        query=filters["q"],
        tags=[filters["tag"]],
        kind=filters["kind"],
        state=filters["state"],
        as_of=filters["as_of"],
        limit=PAGE_SIZE,
        offset=paging.offset,
    )
    return render_template(
        "facts.html", found=found.data, warnings=found.data["warnings"], filters=filters, project=project, paging=paging
    )
