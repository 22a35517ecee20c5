"""Where an organize run's text goes: not to the log if it was refused, and not to a proxy if the model is local."""

import json
import os

import pytest
from support import contents, write
from support.model_server import ModelServer

SAID = "别记这个 do not remember this: I am interviewing at Initech"


@pytest.fixture(autouse=True)
def session(home, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    write(home / "sessions/s.jsonl", json.dumps({"role": "user", "content": SAID}))


def test_the_log_has_only_the_reason_and_the_ref_of_a_refusal(open_memory, root):
    facts = [
        {"fact": "Initech", "value": "", "quote": "I am interviewing at Initech"},
        {"fact": "job", "value": "Initech", "quote": "never said at Initech"},
        {"fact": ["Initech"]},
    ]
    memory = open_memory(model=lambda system, user: json.dumps({"facts": facts}))
    assert "Initech" in memory.organize().text
    refused = memory.runs()[0]["refused"]
    assert {"why": "it has no subject or no value", "ref": "files:s#1"} in refused
    assert len(refused) == 3
    assert not any(b"Initech" in data for data in contents(root).values())


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_model_on_this_machine_is_reached_directly(open_memory, model_server, monkeypatch, host, scheme):
    model_server.replies.append({})
    with ModelServer() as proxy:
        for name in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.replace("http", scheme))
        assert open_memory(model_url=f"http://{host}:{model_server.server_port}").organize().ok
    assert not proxy.requests


def test_another_model_is_reached_through_the_proxy(open_memory, model_server, monkeypatch):
    model_server.replies.append({})
    monkeypatch.setenv("HTTP_PROXY", model_server.url)
    monkeypatch.setenv("ALL_PROXY", model_server.url.replace("http", "socks5"))
    assert open_memory(model_url="http://model.invalid").organize().ok


def test_a_proxy_that_cannot_be_used_is_named(open_memory, model_server, monkeypatch):
    address = f"127.0.0.1:{model_server.server_port}"
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:butterfly@{address}")
    text = open_memory(model_url="http://model.invalid").organize().text
    assert f"Cannot use the proxy socks4://{address}" in text
    assert "butterfly" not in text
