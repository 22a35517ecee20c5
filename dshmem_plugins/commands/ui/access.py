"""Who may open the page, and what a browser may do with what it is sent.

The token is traded for a cookie at once, so it stays in no address bar or referrer. A browser sends a loopback
cookie to every port, and another user may be listening on one. So the pages live under a random path, and the cookie
is bound to it: no other server is sent the cookie, and the path without the cookie opens nothing.
"""

import secrets
from http import HTTPStatus

from flask import Flask, Response, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import SecurityError

from dshmem_plugins.commands.ui.language import _

_COOKIE_KEY_BYTES = 32  # the key that signs the cookie is new at each start, so an older cookie is worth nothing

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
_SECURITY_HEADERS = {
    "Content-Security-Policy": "; ".join(_CONTENT_SECURITY_POLICY),
    # With no-referrer, browsers would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def restrict_access(app: Flask, token: str, path: str) -> None:
    """Let only the holder of `token` reach the app, whose pages are all under the random `path`."""
    app.config.update(
        SECRET_KEY=secrets.token_bytes(_COOKIE_KEY_BYTES),
        SESSION_COOKIE_NAME="dshmem",
        SESSION_COOKIE_PATH=f"{path}/",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
    )

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        """A refusal, a redirect that sets the cookie, or None to let the request through."""
        if isinstance(request.routing_exception, SecurityError):  # how Flask reports a host that is not trusted
            return _refusal(_("That is not this page's host name."))
        if not _has_own_origin():
            return _refusal(_("That request came from another site."))
        if request.path == "/" and _has_token(token):
            session["admitted"] = True
            return redirect(f"{path}/", HTTPStatus.SEE_OTHER)
        if not session.get("admitted"):
            return _refusal(_("This page needs the token of its latest start."))
        return None

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        return response


def _has_own_origin() -> bool:
    """Whether the request comes from this page. Browsers name no origin when they follow a link, but do for a form."""
    origin = request.headers.get("Origin")
    if origin is None:
        return request.method in ("GET", "HEAD")
    return origin == f"http://{request.host}"


def _has_token(token: str) -> bool:
    given = request.args.get("token", "")
    return secrets.compare_digest(given.encode(), token.encode())  # as bytes, since it takes only ASCII as text


def _refusal(reason: str) -> Response:
    """A refusal in plain text, since the links of a page would give the path away."""
    text = _("{reason} Open the address that `dshmem ui` printed.", reason=reason) + "\n"
    return Response(text, HTTPStatus.FORBIDDEN, mimetype="text/plain")
