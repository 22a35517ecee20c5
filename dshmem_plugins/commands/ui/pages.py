"""The pages and their forms. `g.memory` is the memory seen from no project, so it shows every project's facts."""

import re
from collections.abc import Callable
from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import SNAPSHOT_BYTES, DshmemError, Result, fold, mask

pages = Blueprint("pages", __name__)

_MOST_FACTS, _MOST_CANDIDATES, _MOST_RUNS = 100, 100, 30
_ALL_PROJECTS = "*"
_DONE = {
    "created": "Added.",
    "changed": "Changed. The old value stays in the history.",
    "retired": "Retired. Sessions are no longer told this; a new value brings it back.",
    "backdated": "Added to the history. A later value stays current.",
    "unchanged": "The value stays as it was, so no version was added.",
    "rejected": "Rejected. The same evidence will not bring it back.",
}


def _typed(name: str) -> str:
    """A form's field as it was typed: browsers send each line break as CRLF."""
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def _form_page(
    template: str, write: Callable[[], Result], then: Callable[[dict[str, Any]], str], **context: Any
) -> ResponseReturnValue:
    """Show a page, or do its form's write and move on. A refused form comes back with what was typed."""
    if request.method != "POST":
        return render_template(template, **context)
    try:
        data = write().data
    except DshmemError as error:
        return render_template(template, error=mask(str(error)), **context), 400
    flash(_DONE[data["status"]] + " A secret in it was masked." * data.get("masked", False))
    return redirect(then(data), 303)


def _note(project: str = "", **arguments: Any) -> Result:
    fields = {name: _typed(name) for name in ("value", "note", "date")}
    noted: Result = g.memory.view(project=project).note(
        tags=re.split("[,，、]", _typed("tags")), retire="retire" in request.form, **fields, **arguments
    )
    return noted


@pages.app_template_global()
def fact_url(fact: dict[str, Any]) -> str:
    """The subject tells apart facts that share an id, as copied and pasted ones do."""
    return url_for("pages.fact", id=fact["id"], fact=fact["fact"])


@pages.get("/")
def facts() -> str:
    query, tag, as_of = (request.args.get(name, "").strip() for name in ("q", "tag", "as_of"))
    project = request.args.get("project", _ALL_PROJECTS)
    asked = {"query": query, "tags": [tag], "as_of": as_of, "limit": _MOST_FACTS}
    found = (g.memory.recall(**asked) if project == _ALL_PROJECTS else g.memory.browse(project, **asked)).data
    return render_template("facts.html", found=found, warnings=found["warnings"], project=project, tag=tag, **asked)


@pages.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    return _form_page("add.html", lambda: _note(request.form.get("project", ""), fact=_typed("fact")), fact_url)


@pages.route("/fact", methods=["GET", "POST"])
def fact() -> ResponseReturnValue:
    id, subject = request.args["id"], fold(request.args.get("fact", ""))
    hits = [hit for hit in g.memory.recall(id, limit=_MOST_FACTS).data["hits"] if hit["id"] == id]
    hits = [hit for hit in hits if fold(hit["fact"]) == subject] or hits
    if not hits:
        abort(404, "No fact has that id. Its file may have been edited.")

    def write() -> Result:
        if len(hits) > 1:
            raise DshmemError("Several facts share this id. Mend that in the file first; `dshmem doctor` says where.")
        return _note(id=id, fact=hits[0]["fact"])

    return _form_page("fact.html", write, fact_url, facts=hits)


@pages.get("/conversation")
def conversation() -> str:
    ref = request.args["ref"]
    found = g.memory.source(ref=ref, limit=21).data
    in_order = sorted(found["messages"], key=lambda message: int(message["ref"].rpartition("#")[2]))
    cited = found["messages"][:1]
    return render_template("conversation.html", **found | {"messages": in_order, "cited": cited, "ref": ref})


@pages.route("/candidates", methods=["GET", "POST"])
def candidates() -> ResponseReturnValue:
    def write() -> Result:
        id = request.form["id"]
        done: Result = (
            g.memory.reject(id)
            if "reject" in request.form
            else g.memory.promote(id, fact=_typed("fact"), value=_typed("value"))
        )
        return done

    found = g.memory.candidates(limit=_MOST_CANDIDATES).data
    return _form_page("candidates.html", write, lambda _: url_for("pages.candidates"), **found)


@pages.get("/snapshot")
def snapshot() -> str:
    project = request.args.get("project", g.started_in)
    text = g.memory.preview(project)
    return render_template("snapshot.html", project=project, text=text, size=len(text.encode()), budget=SNAPSHOT_BYTES)


@pages.get("/runs")
def runs() -> str:
    return render_template("runs.html", runs=g.memory.runs(limit=_MOST_RUNS), most=_MOST_RUNS)
