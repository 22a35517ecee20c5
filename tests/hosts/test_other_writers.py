"""Installing while the agent is writing its own settings."""

import json
import os
import threading

import pytest
from support import write

from dshmem_core.plugin import InputError
from dshmem_plugins.hosts.claude_code import ClaudeCode


@pytest.fixture
def config(home):
    return write(home / ".claude.json", '{"numStartups": 0}\n')


def agent_writes(config):
    values = json.loads(config.read_text())
    config.write_text(json.dumps(values | {"numStartups": values["numStartups"] + 1, "主题": "dark"}))


def interfere(monkeypatch, config, times):
    """The agent writes, without its lock, each time that a file of ours is synced to the disk."""
    fsync = os.fsync
    left = iter(range(times))

    def fsync_and_write(file):
        fsync(file)
        if next(left, None) is not None:
            agent_writes(config)

    monkeypatch.setattr(os, "fsync", fsync_and_write)


def test_a_write_during_install_or_uninstall_is_kept(config, memory, monkeypatch):
    interfere(monkeypatch, config, times=3)
    ClaudeCode().install(memory.settings, None)
    values = json.loads(config.read_text())
    assert values["numStartups"] == 3
    assert "dshmem" in values["mcpServers"]
    interfere(monkeypatch, config, times=1)
    ClaudeCode().uninstall(memory.settings, None)
    assert json.loads(config.read_text()) == {"numStartups": 4, "主题": "dark"}


def test_a_file_that_never_rests_is_named_and_left_alone(config, memory, monkeypatch):
    interfere(monkeypatch, config, times=1000)
    with pytest.raises(InputError, match=r"keeps writing .*\.claude\.json"):
        ClaudeCode().install(memory.settings, None)
    assert "dshmem" not in config.read_text()


def test_claude_codes_lock_is_waited_for_and_a_dead_one_is_cleared(config, memory, home):
    lock = home / ".claude.json.lock"
    lock.mkdir()
    install = threading.Thread(target=ClaudeCode().install, args=(memory.settings, None))
    install.start()
    install.join(0.2)
    config.write_text('{"numStartups": 1}')  # from what the agent read when it took the lock
    lock.rmdir()
    install.join()
    assert json.loads(config.read_text()).keys() == {"numStartups", "mcpServers"}

    lock.mkdir()
    os.utime(lock, (0, 0))
    ClaudeCode().uninstall(memory.settings, None)
    assert not lock.exists()
