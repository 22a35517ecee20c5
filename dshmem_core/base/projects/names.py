"""The spellings of a project's name, and the one form in which they are compared.

A name is an address such as `example.org/team/app`, or a folder. Files keep the spelling that was written to them.
"""

import os
import re
from functools import lru_cache

import msgspec

_URL_FORMS = (
    r"\w[\w+]*://(?:.*@)?(?P<host>[^/:]+)(?::\d*)?/+(?P<path>[^?#]*).*",  # https://user@example.org:8443/team/app.git
    r"(?:[^/]*@)?(?P<host>[^/:]{2,}):/*(?P<path>.*)",  # git@example.org:team/app.git, but not C:/app
)


class Respelling(msgspec.Struct, frozen=True):
    """One way in which a git service gives a repository a second address. All of it is in lower case."""

    service: str
    marker: str
    """Text that every such address has, so that most need no pattern compiled."""
    pattern: str
    replacement: str
    example: str
    usual: str
    """What the example becomes."""


_AZURE = "dev.azure.com/acme/web/_git/shop"
RESPELLINGS = (
    Respelling(
        "Azure DevOps over ssh",
        marker="/v3/",
        pattern=r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+/[^/]+)/([^/]+)",
        replacement=r"dev.azure.com/\1/_git/\2",
        example="ssh.dev.azure.com/v3/acme/web/shop",
        usual=_AZURE,
    ),
    Respelling(
        "Azure DevOps under its former name",
        marker=".visualstudio.com/",
        pattern=r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?((?:[^/]+/)?_git/[^/]+)",
        replacement=r"dev.azure.com/\1/\2",
        example="acme.visualstudio.com/defaultcollection/web/_git/shop",
        usual=_AZURE,
    ),
    Respelling(
        "Azure DevOps, for a repository that is named as its project is",
        marker="/_git/",
        pattern=r"(dev\.azure\.com/[^/]+)/_git/([^/]+)",
        replacement=r"\1/\2/_git/\2",
        example="dev.azure.com/acme/_git/shop",
        usual="dev.azure.com/acme/shop/_git/shop",
    ),
    Respelling(
        "Bitbucket Server over https. On GitLab, scm is a group like any other",
        marker="/scm/",
        pattern=r"(?![^/]*gitlab)([^/]+)/(?:(?:bitbucket|stash|git)/)?scm/([^/]+/[^/]+)",
        replacement=r"\1/\2",
        example="git.example.org/scm/web/shop",
        usual="git.example.org/web/shop",
    ),
    Respelling(
        "ssh on port 443",
        marker="ssh.",
        pattern=r"(?:alt)?ssh\.((?:github\.com|gitlab\.com|bitbucket\.org)/.+)",
        replacement=r"\1",
        example="ssh.github.com/acme/shop",
        usual="github.com/acme/shop",
    ),
)


def address_of(url: str) -> str:
    """A git URL as "host/path", with no credentials and in its own case; "" if the URL names a folder."""
    if url.startswith("file://"):
        return ""
    for form in _URL_FORMS:
        found = re.fullmatch(form, url)
        if found:
            return f"{found['host'].lower()}/{found['path']}".rstrip("/").removesuffix(".git")
    return ""


def is_folder(name: str) -> bool:
    """Whether a name is a path, on this system or on another."""
    return name.startswith(("/", "\\")) or name[1:3] in (":\\", ":/")


def usual_name(spelling: str) -> str:
    """The form that all spellings of a name share. Text that is neither an address nor a folder stays as it is."""
    name = spelling.strip().removeprefix("file://")
    if name.startswith("~"):
        name = os.path.expanduser(name)
    if os.name == "nt":
        drive, rest = os.path.splitdrive(re.sub(r"^/(?=[A-Za-z]:)", "", name))  # file:///C:/app has that slash
        if drive and rest.startswith(("/", "\\")):  # without one, it is another system's folder
            return os.path.normpath(drive.upper() + rest if drive.endswith(":") else name)
    elif os.path.isabs(name):
        return os.path.normpath(name)
    if is_folder(name):
        return name
    return _usual_address(name)


@lru_cache(maxsize=1024)
def _usual_address(name: str) -> str:
    before_colon, colon, after_colon = name.partition(":")
    if colon and (after_colon.startswith("//") or "@" in before_colon or "." in before_colon):
        name = address_of(name) or name
    if "/" not in name:
        return name
    name = name.lower().replace("%20", " ").rstrip("/").removesuffix(".git")
    for respelling in RESPELLINGS:
        found = respelling.marker in name and re.fullmatch(respelling.pattern, name)
        if found:
            name = found.expand(respelling.replacement)
    return name
