"""Real git repositories with a history, and clones of them that pretend to come from a server."""

from support import git, repository


def started(folder, origin=None):
    """A new repository with one commit that no other has."""
    repository(folder, origin)
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder} {origin}")
    return folder


def cloned(source, folder, origin):
    git(source, "clone", "-q", ".", folder)
    return repointed(folder, origin)


def repointed(folder, origin):
    git(folder, "remote", "set-url", "origin", origin)
    return folder
