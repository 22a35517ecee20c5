"""Driving the real dsh against the scripted model, with telemetry off and nothing of the user's environment."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from deepseek_harness import DeepSeekHarness

DSH = str(Path(sys.executable).with_name("dsh"))
_OFF = """session-telemetry-otel session-log-deepseek plugin-package-inventory-deepseek tool-web web-search-deepseek
    web-fetch-http session-title-llm web-deepseek-api llm-deepseek-account"""


class RealDsh:
    """`unpacked` is a home that tests share, since dsh unpacks 80 MB into it."""

    def __init__(self, home, unpacked, server):
        self.server, self.home, self.cwd = server, home / ".dsh", home / "work"
        self.profile = self.home / "profiles" / "sdk"
        self.cwd.mkdir()
        self.patch = home / "quiet.yml"
        self.patch.write_text(json.dumps([{"id": row, "disabled": True} for row in _OFF.split()]))
        self.env = {
            "PATH": os.defpath,
            "HOME": str(unpacked),
            "TMPDIR": str(home),
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": server.url,
            "DEEPSEEK_API_KEY": "made-up",
            "DSHMEM_CACHE_DIR": str(home / "cache"),
        }
        self.command("--profile", "sdk", "--dump-default-config")

    def command(self, *arguments, **env):
        done = subprocess.run([DSH, *arguments], env=self.env | env, cwd=self.cwd, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def configure(self, *rows, **settings):
        (self.profile / "cordis.patch.yml").write_text(json.dumps([*rows, {"id": "dshmem", "config": settings}]))

    @contextmanager
    def running(self):
        """Yields `turn(session, text, *replies)`, which returns the requests that reached the model."""
        options = {"dsh_home": str(self.home), "cwd": str(self.cwd), "patches": (str(self.patch),)}
        harness = DeepSeekHarness(**options, request_timeout_seconds=120, initialize_timeout_seconds=120)

        def turn(session, text, *replies):
            before = len(self.server.requests)
            self.server.replies[:] = replies
            result = harness.run(text, session_id=session)
            assert result.finish_reason == "completed", result.events[-3:]
            return self.server.requests[before:]

        with patch.dict(os.environ, self.env, clear=True):
            harness.start()
        process = harness.client._proc
        try:
            yield turn
        finally:
            harness.close()
            for pipe in (process.stdout, process.stderr):  # the SDK leaves these open
                pipe.close()
