"""The Flask application. It puts together the access rules, the pages, and what all templates share."""

import secrets
from datetime import datetime
from http import HTTPStatus
from zoneinfo import ZoneInfo

from flask import Flask, g, render_template
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from dshmem_core.plugin import DshmemError, Memory, describe, log_failure, mask, printable
from dshmem_plugins.commands.ui.access import restrict_access
from dshmem_plugins.commands.ui.pages import pages

MAX_REQUEST_BYTES = 2**20  # a form at every limit, in four-byte characters, is about half of this
_PATH_BYTES = 12  # of randomness in the path under which the pages live


def create_app(memory: Memory, token: str) -> Flask:
    """The application that shows `memory` to whoever has `token`."""
    path = f"/{secrets.token_urlsafe(_PATH_BYTES)}"
    app = Flask(__name__, static_url_path=f"{path}/static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _harmless}
    restrict_access(app, token, path)
    app.register_blueprint(pages, url_prefix=path)
    app.register_error_handler(Exception, _error_page)

    @app.before_request
    def open_memory() -> None:
        g.memory = memory.view(project="")  # seen from no project, it shows the facts of them all
        g.started_in = memory.project or ""  # the project that menus offer first

    @app.context_processor
    def overview() -> dict[str, object]:
        """The counts and warnings that every page shows. If the memory cannot be read, the warning says why."""
        try:
            return {"overview": memory.overview()}
        except DshmemError as error:
            return {"overview": {"projects": {}, "tags": {}, "warnings": [mask(str(error))]}}

    @app.template_filter()
    def thousands(count: int) -> str:
        return f"{count:,}"

    @app.template_filter()
    def local_time(stored: str) -> str:
        return _local_time(stored, memory.settings.time_zone)

    for name in app.jinja_env.list_templates():  # compiled now, so that a page's first visit is as quick as the rest
        app.jinja_env.get_template(name)
    return app


def _harmless(value: object) -> object:
    """What a template shows for a value. Markup is a template's own output, or a field that must come back as it is."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


def _local_time(stored: str, zone_name: str | None) -> str:
    """A stored time, to the minute, in the named zone or else in the machine's."""
    try:
        zone = ZoneInfo(zone_name) if zone_name else None
        moment = datetime.fromisoformat(stored).astimezone(zone)
    except (ValueError, OverflowError):
        return stored  # a time that was edited by hand is shown as typed
    return f"{moment:%Y-%m-%d %H:%M}"


def _error_page(error: Exception) -> ResponseReturnValue:
    """The layout with the error as its banner, and a status that says whose fault it was."""
    if isinstance(error, HTTPException):
        page = render_template("layout.html", error=error.description)
        return page, error.code or HTTPStatus.INTERNAL_SERVER_ERROR
    page = render_template("layout.html", error=mask(describe(error)))
    if isinstance(error, DshmemError):
        return page, HTTPStatus.BAD_REQUEST
    log_failure("Serving a page", error)
    return page, HTTPStatus.INTERNAL_SERVER_ERROR
