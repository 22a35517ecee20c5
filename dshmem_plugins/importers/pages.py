"""Reading a Markdown file into its front matter and its body."""

import re
from pathlib import Path
from typing import NamedTuple

from dshmem_core.plugin import MAX_FILE, DamagedError, InputError, decode, load_yaml
from dshmem_plugins.importers.reading import JsonObject, as_list

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_KEY_AND_VALUE = re.compile(r"^[^\S\n]*(\w+):[^\S\n]+(.+)", re.MULTILINE)


class Page(NamedTuple):
    """The content of a Markdown file."""

    front_matter: JsonObject
    """Its front matter, with the keys under `metadata` beside the others."""

    body: str
    """The text after that. Empty lines stand for the front matter, so that each line keeps its number."""

    @property
    def tags(self) -> list[str]:
        """The tags in the front matter, which are a list or are separated by commas."""
        typed = [one for one in as_list(self.front_matter.get("tags")) if isinstance(one, str)]
        return [tag.strip("# ") for one in typed for tag in one.split(",") if tag.strip("# ")]


def read_page(file: Path) -> Page:
    """Return a file's content, whatever its line ends. Raises InputError."""
    try:
        if file.stat().st_size > MAX_FILE:
            raise InputError("it is too large.")
        content = re.sub(r"\r\n?", "\n", decode(file.read_bytes()))
    except DamagedError as error:
        raise InputError(f"line {error.line}: {error}.") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error

    found = _FRONT_MATTER.match(content)
    if not found:
        return Page({}, content)
    front_matter = _parse_front_matter(found[1])
    if not isinstance(front_matter, dict):  # it was only text between two rules
        return Page({}, content)
    metadata = front_matter.get("metadata")
    if isinstance(metadata, dict):
        front_matter |= metadata
    return Page(front_matter, "\n" * found[0].count("\n") + content[found.end() :])


def _parse_front_matter(typed: str) -> object:
    try:
        return load_yaml(typed.encode()) or {}
    except DamagedError:  # a model wrote it, and often leaves a colon unquoted
        return {key: value.strip("\"' ") for key, value in _KEY_AND_VALUE.findall(typed)}
