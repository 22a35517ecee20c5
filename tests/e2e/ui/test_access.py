"""Who gets in, and starting and stopping."""

import os
import signal

import httpx
import pytest
from support import cli, contents, write
from support.model_server import ModelServer

pytestmark = pytest.mark.slow


def test_another_port_gets_neither_the_cookie_nor_a_referrer(page):
    assert "token" not in page.url
    with ModelServer() as other, page.expect_request(f"{other.url}/") as sent:
        page.evaluate("url => location.assign(url)", other.url)
        page.wait_for_url(f"{other.url}/")
    assert not sent.value.all_headers().keys() & {"cookie", "referer"}


def test_only_the_holder_of_this_starts_token_gets_in(facts, root, serve):
    url, other = serve().url, serve().url
    origin, before = url.partition("/?")[0], contents(root)
    with httpx.Client(trust_env=False, follow_redirects=True) as owner, httpx.Client(trust_env=False) as stranger:
        first = owner.get(url)
        base, form = str(first.url), {"fact": "planted", "value": "x"}
        assert "installer" in first.text
        assert "default-src 'none'" in first.headers["Content-Security-Policy"]
        assert "unsafe" not in first.headers["Content-Security-Policy"]
        assert "HttpOnly" in first.history[0].headers["Set-Cookie"]
        for refused in (
            stranger.get(origin),
            stranger.get(f"{origin}/?token=猜"),
            stranger.get(f"{origin}/?{other.partition('?')[2]}"),
            stranger.get(base),
            stranger.get(f"{base}static/style.css"),
            stranger.post(f"{base}add", data=form, headers={"Origin": origin}),
            stranger.get(url, headers={"Host": "example.org"}),
            owner.get(base, headers={"Host": "example.org"}),
            owner.get(base, headers={"Origin": "http://example.org"}),
            owner.post(f"{base}add", data=form),
            owner.post(f"{base}add", data=form, headers={"Origin": "null"}),
            owner.post(f"{base}add", data=form, headers={"Origin": other.partition("/?")[0]}),
        ):
            assert refused.status_code == 403, refused.request
            assert first.url.path not in refused.text and "Set-Cookie" not in refused.headers
        assert contents(root) == before
        for address, status in (("?as_of=soon", 400), ("fact?id=none", 404), ("conversation?ref=x", 400)):
            assert owner.get(base + address).status_code == status
        longest = {"fact": "long", "value": "🙂" * 20_000, "note": "🙂" * 20_000}
        assert owner.post(f"{base}add", data=longest, headers={"Origin": origin}).status_code == 200


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_taken_port_is_explained_and_ctrl_c_stops_the_server(serve):
    server = serve()
    port = httpx.URL(server.url).port
    assert f"Cannot listen on port {port}" in cli("ui", "--port", port, ok=False).stderr
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) in (0, 130)


def test_without_the_extra_it_says_what_to_install(home):
    write(home / "site/flask.py", "raise ModuleNotFoundError('flask')")
    assert "dshmem[ui]" in cli("ui", env={"PYTHONPATH": home / "site"}, ok=False).stderr
