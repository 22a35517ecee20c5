"""Who gets in, and what a browser may do with what it is sent.

The token is traded for a cookie at once, so it stays in no address bar or referrer. A browser sends a loopback
cookie to every port, and another user may be listening on one. So the pages live under a random path, and the cookie
is bound to it: no other server is sent the cookie, and the path without the cookie opens nothing.
"""

import secrets

from flask import Flask, Response, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import SecurityError

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # With no-referrer, browsers would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(why: str) -> Response:
    """Plain text, since a page's links would give the path away."""
    return Response(f"{why} Open the address that `dshmem ui` printed.\n", 403, mimetype="text/plain")


def guard(app: Flask, token: str, path: str) -> None:
    """Let only the holder of `token` reach the app, whose pages are all under the random `path`."""
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_NAME="dshmem",
        SESSION_COOKIE_PATH=f"{path}/",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
    )

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        if isinstance(request.routing_exception, SecurityError):
            return _refusal("That is not this page's host name.")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own if request.method in ("GET", "HEAD") else None) != own:
            return _refusal("That request came from another site.")
        if request.path == "/" and secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            session["admitted"] = True
            return redirect(f"{path}/", 303)
        return None if session.get("admitted") else _refusal("This page needs the token of its latest start.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
