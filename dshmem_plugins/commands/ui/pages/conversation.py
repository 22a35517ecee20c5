"""The messages around the one that a quote comes from."""

from collections.abc import Mapping

from flask import Blueprint, render_template, request

from dshmem_plugins.commands.ui.records import memory

blueprint = Blueprint("conversation", __name__)

_MAX_MESSAGES = 21  # the cited message, and ten on each side


@blueprint.get("/conversation")
def show() -> str:
    ref = request.args["ref"]
    found = memory().source(ref=ref, limit=_MAX_MESSAGES).data
    messages = found["messages"]  # the cited message comes first
    context = {**found, "messages": sorted(messages, key=_position), "cited": messages[:1], "ref": ref}
    return render_template("conversation.html", **context)


def _position(message: Mapping[str, str]) -> int:
    """A message's place in its session, which is the number at the end of its ref."""
    return int(message["ref"].rpartition("#")[2])
