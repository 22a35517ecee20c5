"""Driving the server of dsh's `web` profile with the calls that its page makes."""

import re
import subprocess
from contextlib import contextmanager
from uuid import uuid4

import httpx

from support import wait_for
from support.real_dsh import DSH


class Page:
    """A signed-in client of a running `dsh --profile web`."""

    def __init__(self, dsh, client):
        self._dsh = dsh
        self._client = client

    def turn(self, session, text, *replies, preset=None):
        """Sends a prompt, in a new session if need be, and returns the requests that reached the model."""
        server = self._dsh.server
        before = len(server.requests)
        server.replies[:] = replies
        choice = {"agentPreset": preset} if preset else {}
        self._call("session/create", request={"sessionId": session, "cwd": str(self._dsh.cwd), **choice})
        prompt = {"requestId": str(uuid4()), "mode": "queue", "content": [{"type": "text", "text": text}]}
        self._call("session/prompt", request={"sessionId": session, **prompt})
        wait_for(lambda: server.requests[before:] and not self._is_running(session), 120)
        return server.requests[before:]

    def command(self, session, line, *replies):
        """Runs a slash command."""
        self._dsh.server.replies[:] = replies
        answer = self._call("commands/execute", agentId=session, line=line, submittedAttachments=[])
        assert answer["result"]["kind"] == "success", answer

    def _is_running(self, session):
        sessions = self._call("session/list", _request={})["items"]
        return any(one["running"] for one in sessions if one["sessionId"] == session)

    def _call(self, method, **arguments):
        message = {"type": "client-request", "rpcId": str(uuid4()), "method": method, "payload": {"args": arguments}}
        result = self._client.post(f"/api/{method}", json=message).raise_for_status().json()["result"]
        assert result["ok"], result
        return result["value"]


@contextmanager
def serving(dsh):
    """Starts the server on loopback, and yields a `Page`."""
    command = [DSH, "--profile", "web", "--patch", dsh.patch, "--no-open", "--port", "0"]
    log = dsh.home / "web.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=dsh.env, cwd=dsh.cwd, stdout=output, stderr=output)
    try:
        link = wait_for(lambda: re.search(r"(http://127\.0\.0\.1:\d+)(/\?token=\S+)\s", log.read_text("utf-8")), 120)
        with httpx.Client(base_url=link[1], trust_env=False, timeout=120) as client:
            client.get(link[2])  # which sets the cookie
            yield Page(dsh, client)
    finally:
        process.terminate()
        process.wait(60)
