"""The pages and their forms. Each view has a template of the same name.

A form that succeeds redirects, so that a reload does not send it again. A form that is refused comes back with the
reason and with what was typed.
"""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import DshmemError, Memory, Result, fold, mask

pages = Blueprint("pages", __name__)

FactData = Mapping[str, Any]  # a fact as `Result.data` has it

_MAX_FACTS = 100  # the most that one recall returns
_MAX_CANDIDATES = 100
_MAX_RUNS = 30
_MAX_MESSAGES = 21  # the cited message, and ten on each side
_ALL_PROJECTS = "*"  # in the project menu, where "" means the facts that apply everywhere
_TAG_SEPARATOR = "[,，、]"
_CONFIRMATION_BY_STATUS = {
    "created": "Added.",
    "changed": "Changed. The old value stays in the history.",
    "retired": "Retired. Sessions are no longer told this; a new value brings it back.",
    "backdated": "Added to the history. A later value stays current.",
    "unchanged": "The value stays as it was, so no version was added.",
    "rejected": "Rejected. The same evidence will not bring it back.",
}


@pages.get("/")
def facts() -> str:
    """The list of facts, with its search box and filters."""
    query = request.args.get("q", "").strip()
    tag = request.args.get("tag", "").strip()
    as_of = request.args.get("as_of", "").strip()
    project = request.args.get("project", _ALL_PROJECTS)
    if project == _ALL_PROJECTS:
        found = _memory().recall(query, tags=[tag], as_of=as_of, limit=_MAX_FACTS)
    else:
        found = _memory().browse(project, query=query, tags=[tag], as_of=as_of, limit=_MAX_FACTS)
    return render_template(
        "facts.html",
        found=found.data,
        warnings=found.data["warnings"],
        query=query,
        tag=tag,
        as_of=as_of,
        project=project,
    )


@pages.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    """The form for a new fact."""
    if request.method != "POST":
        return render_template("add.html")
    try:
        noted = _note_from_form(_typed("fact"), project=request.form.get("project", ""))
    except DshmemError as error:
        return _refuse("add.html", error)
    return _confirm(noted, fact_url(noted.data))


@pages.route("/fact", methods=["GET", "POST"])
def fact() -> ResponseReturnValue:
    """One fact's versions, and the form that changes or retires it."""
    id = request.args["id"]
    found = _facts_with_id(id, subject=request.args.get("fact", ""))
    if not found:
        abort(HTTPStatus.NOT_FOUND, "No fact has that id. Its file may have been edited.")
    if request.method != "POST":
        return render_template("fact.html", facts=found)
    try:
        if len(found) > 1:
            raise DshmemError("Several facts share this id. Mend that in the file first; `dshmem doctor` says where.")
        noted = _note_from_form(found[0]["fact"], id=id)
    except DshmemError as error:
        return _refuse("fact.html", error, facts=found)
    return _confirm(noted, fact_url(noted.data))


@pages.get("/conversation")
def conversation() -> str:
    """The messages around the one that a quote comes from."""
    ref = request.args["ref"]
    found = _memory().source(ref=ref, limit=_MAX_MESSAGES).data
    messages = found["messages"]  # the cited message comes first
    context = {**found, "messages": sorted(messages, key=_position), "cited": messages[:1], "ref": ref}
    return render_template("conversation.html", **context)


@pages.route("/candidates", methods=["GET", "POST"])
def candidates() -> ResponseReturnValue:
    """The pending candidates, each with a form that promotes or rejects it."""
    pending = _memory().candidates(limit=_MAX_CANDIDATES).data
    if request.method != "POST":
        return render_template("candidates.html", **pending)
    id = request.form["id"]
    try:
        if "reject" in request.form:
            decided = _memory().reject(id)
        else:
            decided = _memory().promote(id, fact=_typed("fact"), value=_typed("value"), all_projects=True)
    except DshmemError as error:
        return _refuse("candidates.html", error, **pending)
    return _confirm(decided, url_for("pages.candidates"))


@pages.get("/snapshot")
def snapshot() -> str:
    """The text that a new session would get in the chosen project."""
    project = request.args.get("project", g.started_in)
    text = _memory().preview(project)
    budget = _memory().settings.snapshot_bytes
    return render_template("snapshot.html", project=project, text=text, size=len(text.encode()), budget=budget)


@pages.get("/runs")
def runs() -> str:
    """The reports of the latest organize runs."""
    return render_template("runs.html", runs=_memory().runs(limit=_MAX_RUNS), most=_MAX_RUNS)


@pages.app_template_global()
def fact_url(fact: FactData) -> str:
    """The address of a fact's page. The subject tells apart facts that share an id, as copied and pasted ones do."""
    return url_for("pages.fact", id=fact["id"], fact=fact["fact"])


def _memory() -> Memory:
    """The memory as seen from no project, which shows every project's facts."""
    memory: Memory = g.memory
    return memory


def _facts_with_id(id: str, *, subject: str) -> list[FactData]:
    """The facts that have this id. If some of them have this subject too, only those."""
    hits = _memory().recall(id, limit=_MAX_FACTS).data["hits"]
    with_id = [hit for hit in hits if hit["id"] == id]
    with_subject = [hit for hit in with_id if fold(hit["fact"]) == fold(subject)]
    return with_subject or with_id


def _position(message: Mapping[str, str]) -> int:
    """A message's place in its session, which is the number at the end of its ref."""
    _, _, number = message["ref"].rpartition("#")
    return int(number)


def _typed(name: str) -> str:
    """A form's field as it was typed. Browsers send each line break as CRLF."""
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def _note_from_form(subject: str, *, id: str = "", project: str = "") -> Result:
    """Note the version that the form describes."""
    memory = _memory().view(project=project)
    return memory.note(
        subject,
        _typed("value"),
        id=id,
        tags=re.split(_TAG_SEPARATOR, _typed("tags")),
        note=_typed("note"),
        date=_typed("date"),
        retire="retire" in request.form,
        literal="literal" in request.form,
    )


def _confirm(result: Result, next_url: str) -> ResponseReturnValue:
    """A redirect to a page whose banner says what the form did."""
    confirmation = _CONFIRMATION_BY_STATUS[result.data["status"]]
    if result.data.get("masked"):
        confirmation += " A secret in it was masked."
    if result.data.get("masked_by") == "label":
        confirmation += " If it is no secret, save it again with “Not a secret” ticked."
    flash(confirmation)
    return redirect(next_url, HTTPStatus.SEE_OTHER)


def _refuse(template: str, error: DshmemError, **context: object) -> ResponseReturnValue:
    """The form's page again, with the reason why nothing was saved."""
    return render_template(template, error=mask(str(error)), **context), HTTPStatus.BAD_REQUEST
