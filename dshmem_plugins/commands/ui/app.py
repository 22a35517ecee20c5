"""The Flask application: one memory, the guard, the pages, and what all templates share."""

import secrets
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from flask import Flask, g, render_template
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from dshmem_core.plugin import DshmemError, Memory, describe, mask
from dshmem_plugins.commands.ui.access import guard
from dshmem_plugins.commands.ui.pages import pages

_MOST_BYTES = 2**20  # a form at every limit, in four-byte characters, is about half of this


def create_app(memory: Memory, token: str) -> Flask:
    path = f"/{secrets.token_urlsafe(12)}"
    app = Flask(__name__, static_url_path=f"{path}/static")
    app.config.update(MAX_CONTENT_LENGTH=_MOST_BYTES, MAX_FORM_MEMORY_SIZE=_MOST_BYTES)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guard(app, token, path)
    app.register_blueprint(pages, url_prefix=path)

    @app.before_request
    def open_memory() -> None:
        g.memory, g.started_in = memory.view(project=""), memory.project or ""

    @app.context_processor
    def shared() -> dict[str, Any]:
        try:
            return {"overview": memory.overview()}
        except DshmemError as error:
            return {"overview": {"projects": {}, "tags": {}, "warnings": [mask(str(error))]}}

    @app.template_filter()
    def thousands(count: int) -> str:
        return f"{count:,}"

    @app.template_filter()
    def local_time(stored: str) -> str:
        zone = memory.settings.time_zone
        with suppress(ValueError, OverflowError):  # a time that was edited by hand is shown as typed
            return f"{datetime.fromisoformat(stored).astimezone(ZoneInfo(zone) if zone else None):%Y-%m-%d %H:%M}"
        return stored

    @app.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return render_template("layout.html", error=error.description), error.code or 500
        return render_template("layout.html", error=mask(describe(error))), 400 if isinstance(
            error, DshmemError
        ) else 500

    for name in app.jinja_env.list_templates():  # compiled now, so that a page's first visit is as quick as the rest
        app.jinja_env.get_template(name)
    return app
