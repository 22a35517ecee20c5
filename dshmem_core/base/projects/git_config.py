"""A repository's remotes, read from the settings of git and ssh without starting either."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from dshmem_core.base.files import Signature, signature
from dshmem_core.base.projects.names import address_of

_MAX_INCLUDE_DEPTH = 10  # as in git
_SECTION = r'\[\s*([\w.-]+)\s*(?:"((?:[^"\\]|\\.)*)")?\s*\]'  # [remote "origin"]
_VALUE = r'(?:"[^"]*"|[^"#;])*'  # up to a comment
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com")


class Remote(NamedTuple):
    """One remote of a repository."""

    address: str
    """As "host/path"; or a folder, as git's config spells it."""
    is_folder: bool = False
    alias: str = ""
    """Its other address, if `insteadOf` or an ssh alias gives it two."""


class _Setting(NamedTuple):
    """One line of a git config: `[section "subsection"] key = value`."""

    section: str
    subsection: str
    key: str
    value: str


def read_text(path: str) -> str:
    """The text of one of git's files, or "" if there is no such file to read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode("utf-8-sig", errors="replace").strip()
    except (OSError, ValueError):
        return ""


class GitConfig:
    """The settings that apply in one repository."""

    def __init__(self, git_dir: str) -> None:
        self._git_dir = git_dir
        self.files: dict[str, Signature | None] = {}
        """Each file that was looked for. While their signatures stay the same, so do the remotes."""

    def remotes(self) -> dict[str, Remote]:
        """By name, in the order of the config."""
        urls: dict[str, str] = {}
        prefixes: dict[str, str] = {}
        for path in (*_shared_configs(), os.path.join(self._git_dir, "config")):
            for section, subsection, key, value in self._settings(path, depth=0):
                if (section, key) == ("remote", "url") and value:
                    urls.setdefault(subsection, value)
                elif (section, key) == ("url", "insteadof"):
                    prefixes.setdefault(value, subsection)
        return {name: self._remote(url, prefixes) for name, url in urls.items()}

    def _read(self, path: str) -> str:
        self.files[path] = signature(path)
        return read_text(path) if self.files[path] else ""

    def _settings(self, path: str, depth: int) -> Iterator[_Setting]:
        for setting in _parse(self._read(path)):
            if setting.key == "path" and depth < _MAX_INCLUDE_DEPTH and self._includes(setting, path):
                included = os.path.join(os.path.dirname(path), os.path.expanduser(setting.value))
                yield from self._settings(included, depth + 1)
            else:
                yield setting

    def _includes(self, setting: _Setting, path: str) -> bool:
        """Whether a setting is an `include`, or an `includeIf` for this repository's folder."""
        condition, _, pattern = setting.subsection.partition(":")
        if setting.section != "includeif" or condition not in ("gitdir", "gitdir/i"):
            return setting.section == "include"
        if pattern.startswith("~/"):
            pattern = os.path.realpath(os.path.expanduser("~")) + pattern[1:]
        elif pattern.startswith("./"):
            pattern = os.path.dirname(os.path.realpath(path)) + pattern[1:]
        elif not os.path.isabs(pattern):
            pattern = "*/" + pattern
        if pattern.endswith("/"):
            pattern += "*"
        pattern = pattern.replace(os.sep, "/")
        git_dir = self._git_dir.replace(os.sep, "/")
        if condition == "gitdir/i":
            return fnmatchcase(git_dir.lower(), pattern.lower())
        return fnmatchcase(git_dir, pattern)

    def _remote(self, typed_url: str, prefixes: dict[str, str]) -> Remote:
        prefix = max(filter(typed_url.startswith, prefixes), key=len, default="")
        url = prefixes.get(prefix, "") + typed_url.removeprefix(prefix)
        typed = address_of(typed_url)
        real = address_of(url)
        if real and not url.startswith("http"):
            host, slash, path = real.partition("/")
            real = self._ssh_host(host) + slash + path

        if prefix and "." in typed.partition("/")[0]:  # a full address, which only this machine sends to a mirror
            return Remote(typed, alias=real)
        if real:
            return Remote(real, alias=typed)
        return Remote(url.removeprefix("file://"), is_folder=True, alias=typed)

    def _ssh_host(self, host: str) -> str:
        """The host that a nickname such as `work` or `github.com-work` stands for; any other host itself."""
        applies = False
        for line in self._read(os.path.expanduser("~/.ssh/config")).lower().splitlines():
            keyword, *words = line.replace("=", " ").replace('"', " ").split() or [""]
            if keyword in ("host", "match"):
                applies = keyword == "host" and host in words
            elif keyword == "hostname" and applies and words:
                real = words[0]
                is_nickname = "." not in host or host.startswith(real) or real.endswith(_PUBLIC_HOSTS)
                is_name = real[-1].isalpha() and "%" not in real  # not a number, which changes, nor a template
                return real if is_nickname and is_name else host
        return host


def _shared_configs() -> list[str]:
    """The system's and the user's config files, in the order in which git reads them."""
    paths = []
    if not os.environ.get("GIT_CONFIG_NOSYSTEM"):
        paths.append(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    if "GIT_CONFIG_GLOBAL" in os.environ:
        return [*paths, os.environ["GIT_CONFIG_GLOBAL"]]
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [*paths, os.path.join(config_home, "git", "config"), os.path.expanduser("~/.gitconfig")]


def _parse(config: str) -> Iterator[_Setting]:
    section = ""
    subsection = ""
    for line in map(str.strip, config.replace("\\\n", "").split("\n")):
        header = re.match(_SECTION, line) if line.startswith("[") else None
        if header:
            section, _, dotted = header[1].lower().partition(".")
            subsection = header[2] or dotted
            line = line[header.end() :]
        key, equals, rest = line.partition("=")
        value = re.match(_VALUE, rest) if equals else None
        if value:
            text = value[0].strip().replace('"', "").replace("\\\\", "\\")
            yield _Setting(section, subsection, key.strip().lower(), text)
