"""What a note did, in the page's words. They come from the result's data, and say nothing that it does not."""

from collections.abc import Mapping
from typing import Any

from dshmem_core.plugin import one_line
from dshmem_plugins.commands.ui.forms import Banner
from dshmem_plugins.commands.ui.language import _

_MAX_NAMES_BYTES = 300


def noted_banners(noted: Mapping[str, Any]) -> list[Banner]:
    """What became of the value, and then whatever keeps it from being handed over as it was typed."""
    banners = [_outcome(noted)]
    if noted.get("shadowed_in"):
        projects = one_line(", ".join(noted["shadowed_in"]), _MAX_NAMES_BYTES)
        text = _("This does not reach {projects}, where the subject has a value of its own.", projects=projects)
        banners.append(Banner(text, "warning"))
    if noted.get("expired") and not noted["retired"]:
        banners.append(Banner(_("It expired after {day}, so it is not handed over.", day=noted["until"]), "warning"))
    if noted.get("masked"):
        banners.append(masked_banner())
    if noted.get("masked_by") == "label":
        banners.append(Banner(_("If it is no secret, save it again with “Not a secret” ticked."), "warning"))
    return banners


def masked_banner() -> Banner:
    return Banner(_("A secret in it was masked."), "warning")


def _outcome(noted: Mapping[str, Any]) -> Banner:
    status = noted["status"]
    if status == "created":
        return Banner(_("Added."))
    if status == "retired":
        return Banner(_("Retired. It stays in the history, and a new value brings it back."))
    if status == "backdated":
        return Banner(_("Added to the history only. A later value stays current."), "warning")
    if status == "unchanged":
        return Banner(_("The value stays as it was, so no version was added."), "warning")
    if noted["disputed"]:
        return Banner(_("It is not known which value is later. Choose the one that holds."), "warning")
    if noted["add"] and noted["previous"] is None:
        return Banner(_("Added beside what already holds."))
    return Banner(_("Changed. The old value stays in the history."))
