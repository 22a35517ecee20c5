"""The forms that change what a fact says: a new value, the end of one, and settling a dispute."""

from http import HTTPStatus
from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import InputError, Memory, Result, Version
from dshmem_plugins.commands.ui.banners import noted_banners
from dshmem_plugins.commands.ui.forms import Banner, Question, done, is_edited, refuse_unless_shown, typed
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.records import (
    FactData,
    current_versions,
    fact_url,
    memory,
    refuse_if_value_changed,
    remembered_fact,
    value_version,
)

blueprint = Blueprint("values", __name__)


@blueprint.post("/fact/value")
def save() -> ResponseReturnValue:
    fact = remembered_fact()
    is_made_literal = "literal" in request.form and not typed("was_literal")
    if not (is_edited("value") and typed("value")) and not is_made_literal:
        raise InputError(_why_not_to_save())
    refuse_if_value_changed(fact)
    return note_typed_value(memory(), fact, fact=fact["fact"], id=fact["id"], add="add" in request.form)


def _why_not_to_save() -> str:
    if typed("note") or typed("date"):
        return _("Nothing was saved. A reason or a date goes with a new value, so type one.")
    return _("Nothing was saved, since there is no new value.")


def note_typed_value(place: Memory, known: FactData | None, /, **arguments: Any) -> ResponseReturnValue:
    """Note the form's value. One with a date becomes current too, unless the person calls it a past one."""
    date = typed("date")
    if known and date and not typed("when") and not arguments.get("add"):
        _ask_if_older(known, date)
    arguments |= {"value": typed("value"), "note": typed("note"), "literal": "literal" in request.form}
    noted = place.note(date=date, **arguments).data

    is_held_back = noted["status"] in ("backdated", "unchanged") or noted["disputed"]
    if date and is_held_back and typed("when") != "past":
        again = place.note(**arguments).data  # the history now has its first day, and this says that it holds today
        if again["status"] != "unchanged":
            noted = again
    return done(fact_url(noted), noted_banners(noted))


def _ask_if_older(known: FactData, date: str) -> None:
    latest = known["history"][-1].get("date", "")
    if date < latest:
        text = _("Nothing was saved yet. The current value dates from {day}, which is later than yours.", day=latest)
        answers = {"now": _("Mine holds now"), "past": _("Mine is a past value")}
        raise Question(text, field="when", answers=answers, quoted=known["value"])


@blueprint.post("/fact/retire")
def retire() -> ResponseReturnValue:
    fact = _fact_as_seen()
    noted = memory().note(fact["fact"], id=fact["id"], retire=True).data
    return done(fact_url(noted), noted_banners(noted))


@blueprint.post("/fact/revive")
def revive() -> ResponseReturnValue:
    """Say that a retired or expired fact holds again, with no end."""
    fact = _fact_as_seen()
    first, *others = current_versions(fact)
    _say_again(fact, first)
    for version in others:
        _say_again(fact, version, add=True)
    return done(fact_url(fact), [Banner(_("It holds again, with no end date."))])


@blueprint.post("/fact/end")
def end() -> ResponseReturnValue:
    """End one of several values."""
    fact = remembered_fact()
    _say_again(fact, _chosen_version(fact), retire=True)
    return done(fact_url(fact), [Banner(_("That value has ended. It stays in the history."))])


@blueprint.post("/fact/settle")
def settle() -> ResponseReturnValue:
    """Choose one of the values in dispute or, with no `position`, all of them."""
    if "position" in request.args:
        fact = remembered_fact()
        chosen: tuple[Version, ...] = (_chosen_version(fact),)
    else:
        fact = _fact_as_seen()
        chosen = current_versions(fact)
    first, *others = chosen
    _say_again(fact, first, until=first.until)
    for version in others:
        _say_again(fact, version, until=version.until, add=True)
    return done(fact_url(fact), [Banner(_("Settled. The history keeps every value."))])


def _fact_as_seen() -> FactData:
    fact = remembered_fact()
    refuse_if_value_changed(fact)
    return fact


def _chosen_version(fact: FactData) -> Version:
    """The current version at `position`. Once the values have changed, that may be another one."""
    refuse_unless_shown(value_version(fact))
    versions = current_versions(fact)
    position = request.args.get("position", -1, type=int)
    if position not in range(len(versions)):
        abort(HTTPStatus.BAD_REQUEST)
    return versions[position]


def _say_again(fact: FactData, version: Version, **arguments: Any) -> Result:
    return memory().note(fact["fact"], version.value, id=fact["id"], literal=version.literal, **arguments)
