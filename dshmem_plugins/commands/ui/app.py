"""The Flask application. It puts together the access rules, the pages, and what becomes of an error."""

import secrets
from http import HTTPStatus

from flask import Flask, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from dshmem_core.plugin import DshmemError, Memory, describe, log_failure, mask
from dshmem_plugins.commands.ui.access import restrict_access
from dshmem_plugins.commands.ui.forms import Question
from dshmem_plugins.commands.ui.pages import (
    add,
    brief,
    candidates,
    conversation,
    details,
    erase,
    fact,
    facts,
    review,
    runs,
    snapshot,
    team,
    undo,
    values,
)
from dshmem_plugins.commands.ui.records import started_memory
from dshmem_plugins.commands.ui.templating import set_up_templates

MAX_REQUEST_BYTES = 2**22  # several times a form at every limit, in four-byte characters
_PATH_BYTES = 12  # of randomness in the path under which the pages live
_PAGES = (facts, add, fact, values, details, erase, conversation, review, candidates, brief, team, snapshot, runs, undo)


class _App(Flask):
    def dispatch_request(self) -> ResponseReturnValue:
        """A form checks that things are as its page showed them, and then writes. No other write may come between."""
        answer = super().dispatch_request
        if request.method == "POST":
            return started_memory().exclusively(lambda memory: answer())
        return answer()


def create_app(memory: Memory, token: str) -> Flask:
    """The application that shows `memory` to whoever has `token`."""
    path = f"/{secrets.token_urlsafe(_PATH_BYTES)}"
    app = _App(__name__, static_url_path=f"{path}/static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    app.extensions["dshmem"] = memory
    restrict_access(app, token, path)
    for page in _PAGES:
        app.register_blueprint(page.blueprint, url_prefix=path)
    app.register_error_handler(Exception, _error_page)
    set_up_templates(app)
    return app


def _error_page(error: Exception) -> ResponseReturnValue:
    """A page with the error as its banner, and a status that says whose fault it was."""
    if isinstance(error, Question):
        return render_template("question.html", question=error), HTTPStatus.CONFLICT
    if isinstance(error, HTTPException):
        page = render_template("layout.html", error=error.description)
        return page, error.code or HTTPStatus.INTERNAL_SERVER_ERROR
    page = render_template("layout.html", error=mask(describe(error)))
    if isinstance(error, DshmemError):
        return page, HTTPStatus.BAD_REQUEST
    log_failure("Serving a page", error)
    return page, HTTPStatus.INTERNAL_SERVER_ERROR
