"""dshmem installed outside the checkout, from a wheel and from a git URL."""

import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY, git, repository
from support.model_server import Call, texts

pytestmark = pytest.mark.slow


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_quickstart_and_serves_dsh(source, home, dsh):
    copy, scripts = repository(home / "copy"), home / "安装 位置" / "bin"
    for name in ("hookspecs", "dshmem_core", "dshmem_plugins"):
        shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", home / "dist", copy)
        (target,) = (home / "dist").iterdir()
    else:
        git(copy, "add", ".")
        git(copy, "commit", "-m", "copy")
        target = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", scripts.parent)
    run(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--quiet", "--no-compile", target)
    shutil.rmtree(copy)

    shown = run(scripts / "python", REPOSITORY / "examples/quickstart.py")
    assert "# Facts\n- release branch: stable" in shown
    assert "2026-03-02 release\n" in shown
    assert not (home / ".dsh/memory").exists()

    run(scripts / "dshmem", "install", "dsh")
    with dsh.running() as turn:
        turn("one", "go", Call("memory_note", {"fact": "发布分支", "value": "stable"}))
        (request,) = turn("two", "hello")
    assert "发布分支: stable" in texts(request["messages"])
