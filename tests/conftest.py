import os

import pytest
from support.model_server import ModelServer

from dshmem_core import Memory

_HOST_VARIABLES = (
    "DSH",
    "XDG_",
    "CLAUDE",
    "CODEX",
    "GEMINI",
    "QWEN",
    "ANTHROPIC",
    "OPENAI",
    "DEEPSEEK",
    "GIT_",
    "COPILOT",
    "OPENCODE",
    "CURSOR",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test, and every process that it starts, gets an empty home and none of the user's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_HOST_VARIABLES):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("DSHMEM_CACHE_DIR", str(folder / "cache"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles all our source anew
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def root(home):
    """The default memory directory, which the command line uses too. It does not exist yet."""
    return home / ".dsh" / "memory"


@pytest.fixture
def open_memory(root, home):
    """Opens `root`, with a `sessions_dir`; closes all that it opened."""
    opened = []

    def open_(memory_dir=root, **keywords):
        opened.append(Memory(memory_dir, **{"sessions_dir": home / "sessions", "time_zone": "UTC"} | keywords))
        return opened[-1]

    yield open_
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def dsh(home, tmp_path_factory, model_server):
    """The real dsh, with an `sdk` profile in the default place and dshmem not yet installed."""
    from support.real_dsh import RealDsh

    unpacked = tmp_path_factory.getbasetemp() / "dsh-unpacked"
    unpacked.mkdir(exist_ok=True)
    return RealDsh(home, unpacked, model_server)


if os.name == "nt":

    @pytest.fixture(autouse=True)
    def skip_at_a_symlink(monkeypatch):
        reason = "Wine makes no symbolic links, and Windows only for privileged users"
        monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip(reason))
