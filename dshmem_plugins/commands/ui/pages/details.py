"""The forms that correct a fact and leave its value alone: its details, a merge, forgetting it and bringing it back."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from dshmem_core.plugin import DshmemError, InputError, Memory
from dshmem_plugins.commands.ui.forms import (
    Banner,
    as_one_line,
    done,
    is_edited,
    refuse_if_changed,
    split_list,
    typed,
)
from dshmem_plugins.commands.ui.language import _
from dshmem_plugins.commands.ui.records import FactData, fact_url, facts_with_id, memory, remembered_fact

blueprint = Blueprint("details", __name__)

_SINGLE_FIELDS = ("fact", "project", "kind", "until")
_LIST_FIELDS = ("tags", "cues")
_MAX_OFFERED = 20  # facts to merge with


@blueprint.post("/fact/details")
def save() -> ResponseReturnValue:
    fact = remembered_fact()
    changes: dict[str, Any] = {name: typed(name) for name in _SINGLE_FIELDS if is_edited(name)}
    if changes.get("fact") == "":
        raise InputError(_("Nothing was saved, since a fact needs a subject."))
    _refuse_if_changed_meanwhile(fact, changes)
    changes |= {name: _edited_list(fact[name], name) for name in _LIST_FIELDS if is_edited(name)}
    if not changes:
        raise InputError(_("Nothing was saved, since nothing was edited."))

    saved = _save(fact, changes)
    labels = [label for name, label in _labels().items() if name in changes and saved[name] != fact[name]]
    if not labels:
        return done(fact_url(saved), [Banner(_("It was so already."), "warning")])
    banners = [Banner(_("Saved: {fields}.", fields=_(", ").join(labels)))]
    if saved["expired"]:
        banners.append(Banner(_("It expired after {day}, so it is not handed over.", day=saved["until"]), "warning"))
    return done(fact_url(saved), banners)


def _labels() -> dict[str, str]:
    return {
        "fact": _("subject"),
        "project": _("project"),
        "kind": _("kind"),
        "until": _("last day"),
        "tags": _("tags"),
        "cues": _("cues"),
    }


def _refuse_if_changed_meanwhile(fact: FactData, changes: dict[str, str]) -> None:
    """Ask before an edited field replaces what someone else has put there since the form was loaded."""
    now = {name: as_one_line(fact[name] or "") for name in changes}
    clashes = [name for name in changes if now[name] not in (typed(f"was_{name}"), changes[name])]
    if clashes:
        shown = "; ".join(f"{_labels()[name]}: {now[name] or _('(empty)')}" for name in clashes)
        refuse_if_changed(seen="", version=shown, now=shown)


def _edited_list(stored: Sequence[str], name: str) -> list[str]:
    """The stored items, less those that the person took out of the field, and with those that they put in."""
    before = split_list(typed(f"was_{name}"))
    after = split_list(typed(name))
    removed = set(before) - set(after)
    kept = [item for item in stored if removed.isdisjoint(split_list(as_one_line(item)))]
    return kept + [item for item in after if item not in before]


def _save(fact: FactData, changes: dict[str, Any]) -> FactData:
    """The fact after the changes. A move is a write of its own, so an error after it says that it was made."""
    if "project" not in changes:
        return _from_its_project(fact).edit(fact["id"], **changes).data
    moved = memory().move(fact["id"], changes["project"]).data
    others = {name: value for name, value in changes.items() if name != "project"}
    try:
        return _save(moved, others) if others else moved
    except DshmemError as error:
        raise InputError(_("The project was saved, but the rest was not. {why}", why=error)) from error


def _from_its_project(*facts: FactData) -> Memory:
    """The memory as seen from where these facts apply, since only there may they be changed."""
    return memory().view(project=next((fact["project"] for fact in facts if fact["project"]), ""))


@blueprint.get("/fact/merge")
def choose_twin() -> str:
    """The facts that could be merged into one: those that a session may be handed with it."""
    fact = remembered_fact()
    query = request.args.get("q", fact["fact"]).strip()
    hits = _from_its_project(fact).recall(query, limit=_MAX_OFFERED + 1).data["hits"]
    return render_template("merge.html", fact=fact, query=query, hits=[hit for hit in hits if hit["id"] != fact["id"]])


@blueprint.post("/fact/merge")
def merge() -> ResponseReturnValue:
    fact = remembered_fact()
    other, *_copies = facts_with_id(request.args["other"])
    merged = _from_its_project(fact, other).edit(fact["id"], merge=other["id"]).data
    banners = [Banner(_("Merged into one history. Either subject finds it."))]
    if merged["disputed"]:
        banners.append(Banner(_("It is not known which value is later. Choose the one that holds."), "warning"))
    return done(fact_url(merged), banners)


@blueprint.post("/fact/forget")
def forget() -> ResponseReturnValue:
    fact = remembered_fact()
    _from_its_project(fact).forget(fact["id"], fact=fact["fact"])
    text = _("Forgotten. No model is shown it from now on.")
    return done(fact_url(fact), [Banner(text, undo_url=fact_url({**fact, "fact": ""}, ".restore"))])


@blueprint.post("/fact/restore")
def restore() -> ResponseReturnValue:
    restored = memory().restore(request.args["id"]).data
    return done(fact_url(restored), [Banner(_("It is remembered again."))])
