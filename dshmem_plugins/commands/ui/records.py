"""The memory that a request works with, and its facts as the pages need them."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from flask import abort, current_app, request, url_for

from dshmem_core.plugin import Fact, InputError, Memory, Version, fold
from dshmem_plugins.commands.ui.forms import checksum, refuse_if_changed, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.paging import PAGE_SIZE

FactData = Mapping[str, Any]  # a fact as `Result.data` has it

_MAX_QUERY = 1_000  # characters; a person may have typed a longer subject into a file


def started_memory() -> Memory:
    """The memory as seen from the folder in which the page was started."""
    started: Memory = current_app.extensions["dshmem"]
    return started


def memory() -> Memory:
    """The memory as seen from no project, which shows every project's facts."""
    return started_memory().view(project="")


def fact_url(fact: FactData, endpoint: str = "fact.show", **arguments: Any) -> str:
    """The address of a fact's page or form. The subject tells apart facts that share an id, as pasted ones do."""
    return url_for(endpoint, id=fact["id"], fact=fact["fact"], **arguments)


def facts_with_id(id: str, subject: str = "") -> list[FactData]:
    """The facts that have this id; if some have this subject too, only those. With none, the answer is a 404."""
    hits = memory().browse(None, query=id, limit=PAGE_SIZE).data["hits"]
    hits += memory().browse(None, state="forgotten", query=id, limit=PAGE_SIZE).data["hits"]
    with_id = [hit for hit in hits if hit["id"] == id]
    if not with_id:
        abort(
            HTTPStatus.NOT_FOUND,
            _("No fact has that id now. It may have been merged, undone or erased, or its file edited."),
        )
    return [hit for hit in with_id if fold(hit["fact"]) == fold(subject)] or with_id


def facts_with_subject(subject: str, project: str | None = None) -> list[FactData]:
    """The facts that have this subject or once had it: those stored under `project`, or with None all of them."""

    def is_named(hit: FactData) -> bool:
        return fold(subject) in map(fold, [hit["fact"], *hit["former_subjects"]])

    return list(filter(is_named, memory().browse(project, query=subject[:_MAX_QUERY], limit=PAGE_SIZE).data["hits"]))


def requested_fact() -> FactData:
    """The one fact that a form's address names."""
    first, *others = facts_with_id(request.args["id"], request.args.get("fact", ""))
    if others:
        raise InputError(_("Several facts share this id. Mend that in the file first; `dshmem doctor` says where."))
    return first


def remembered_fact() -> FactData:
    """The same, for a form that a forgotten fact does not have."""
    fact = requested_fact()
    if fact["forgotten"]:
        raise InputError(_("Nothing was saved, since this fact was forgotten meanwhile."))
    return fact


def current_versions(fact: FactData) -> tuple[Version, ...]:
    """The versions that hold now, or are in dispute."""
    return Fact(fact["id"], fact["fact"], tuple(Version(**version) for version in fact["history"])).current


def value_version(fact: FactData | None) -> str:
    """A checksum that changes when what the fact says does. A form sends it back as `seen`."""
    if fact is None:
        return "none"
    return checksum(fact["value"], fact["retired"], fact["until"])


def refuse_if_value_changed(fact: FactData | None) -> None:
    """Ask before a form acts on a value that is no longer the one that it showed."""
    now = ""
    if fact and fact["retired"]:
        now = _("{value} (retired)", value=fact["value"])
    elif fact and fact["until"]:
        now = _("{value} (until {day})", value=fact["value"], day=fact["until"])
    elif fact:
        now = fact["value"]
    refuse_if_changed(typed("seen"), value_version(fact), now)
