"""Steps that the tests of every installer share."""

import json
import subprocess

from support import contents, write


def restores(host, settings, folder, files):
    """Install twice and uninstall, over these files of the agent's folder. Return the files as they were in between."""
    for name in contents(folder):
        (folder / name).unlink()
    for name, content in files.items():
        if content is not None:
            write(folder / name, content)
    before = contents(folder)
    assert host.preview(settings)
    assert "was not installed" in "".join(host.uninstall(settings, None))
    assert contents(folder) == before

    host.install(settings._replace(memory_dir=settings.memory_dir / "moved"), None)
    host.install(settings, None)
    installed = contents(folder)
    assert not host.preview(settings)
    host.uninstall(settings, None)
    assert contents(folder) == before
    return installed


def hook_answer(handler, event, cwd=None):
    """Run an installed handler's command as the agent does, and return its JSON; or None if it says nothing."""
    output = subprocess.check_output(handler["command"], shell=True, input=json.dumps(event).encode(), cwd=cwd)
    return json.loads(output) if output else None


def turns(session):
    assert (session.skip, session.warning) == ("", "")
    return [(message.role, message.text) for message in session.messages]
