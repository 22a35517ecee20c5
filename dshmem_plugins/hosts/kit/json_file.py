"""Editing a JSON settings file so that its comments, indentation and line ends stay as they are.

Positions are found in a copy of the text whose comments are blanked out, and the edit is made in the real text.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from dshmem_core.plugin import DamagedError
from dshmem_plugins.hosts.kit.settings_file import Keys, SettingsFile, nested

# Strings are matched too, so that the "//" of a URL is not taken for a comment.
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(?P<comment>//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(r'"(?:[^"\\]|\\.)*"|[\[{]\s*,|(?P<comma>,)(?=\s*[\]}])')
_SEPARATORS = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'\s*\{\s*\n([ \t]+)"')
_DEFAULT_INDENT = "  "
_read_value = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """Where one member of an object or list stands in the text."""

    key: str | int
    """Its name, or its position in a list."""
    start: int
    """Where its name starts; in a list, its value."""
    value_start: int
    """Where its value starts."""
    end: int
    """Just past its value."""


class _Place(NamedTuple):
    """How far a series of keys could be followed."""

    position: int
    """Where the last value that was reached starts."""
    depth: int
    """How many of the keys lead to it."""


def _blank_comment(found: re.Match[str]) -> str:
    if found["comment"]:
        return re.sub(r"\S", " ", found["comment"])
    return found[0]


def _blank_comma(found: re.Match[str]) -> str:
    return " " if found["comma"] else found[0]


def _skip_separators(text: str, position: int) -> int:
    found = _SEPARATORS.match(text, position)
    return found.end() if found else position


class JsonFile(SettingsFile):
    """A JSON object on disk, which may have comments, and with `trailing_commas` a comma after a last member."""

    def __init__(self, path: Path, *, trailing_commas: bool = False) -> None:
        self._trailing_commas = trailing_commas
        super().__init__(path, "{}\n")

    def set(self, keys: Keys, value: Any) -> None:
        """Give a key its value. Of a list that is there, only the differing members change."""
        old = self.get(keys, type(value)())
        position, depth = self._find(keys)
        if depth < len(keys):
            label = f"{json.dumps(keys[depth])}: "
            self._append(position, depth + 1, label, nested(keys[depth + 1 :], value))
        elif isinstance(value, list):
            for index in reversed(range(len(old))):
                if old[index] not in value:
                    self.remove([*keys, index])
            for item in value:
                if item not in old:
                    self._append(position, depth + 1, "", item)
        elif old != value:
            _, end = _read_value(self._plain(), position)
            self._splice(position, end, self._dump(value, depth))

    def remove(self, keys: Keys) -> None:
        """Take out a member, if it is there. Comments in or beside it are kept."""
        opening, depth = self._find(keys[:-1])
        if depth < len(keys) - 1:
            return
        members = self._members(opening)
        names = [member.key for member in members]
        if keys[-1] not in names:
            return
        index = names.index(keys[-1])
        line_break = self._line_break(depth)
        start = members[index].start
        end = members[index].end
        if len(members) == 1:  # with the line breaks that `_append` puts around an only member
            start = opening + 1
            end = self._past_comma(end)
            if self._text.startswith(line_break, end):
                end += len(line_break)
        elif index > 0:  # with the comma before it
            start = members[index - 1].end
        else:  # with the comma after it
            end = members[1].start
        kept = [f" {comment}{line_break}" for comment in self._comments(start, end)]
        self._splice(start, end, "".join(kept))

    def _parse(self) -> dict[str, Any]:
        try:
            values = json.loads(self._plain())
        except json.JSONDecodeError as error:
            raise self._damage(error) from error
        if not isinstance(values, dict):
            raise DamagedError("it must hold a JSON object")
        return values

    def _damage(self, error: json.JSONDecodeError) -> DamagedError:
        """Return the error to show. For a trailing comma, Python before 3.13 blames the bracket that follows it."""
        for found in _STRING_OR_TRAILING_COMMA.finditer(error.doc):
            if found["comma"] and found.start() <= error.pos <= _skip_separators(error.doc, found.start()):
                line = error.doc.count("\n", 0, found.start()) + 1
                return DamagedError("not valid JSON (a comma follows the last member)", line)
        return DamagedError(f"not valid JSON ({error.msg})", error.lineno)

    def _without_comments(self) -> str:
        """Return the text with spaces in place of its comments, so that positions in the two agree."""
        return _STRING_OR_COMMENT.sub(_blank_comment, self._text)

    def _plain(self) -> str:
        """Return the text as plain JSON, with spaces in place of comments and of the trailing commas it may have."""
        if self._trailing_commas:
            return _STRING_OR_TRAILING_COMMA.sub(_blank_comma, self._without_comments())
        return self._without_comments()

    def _past_comma(self, end: int) -> int:
        """Return the position past the comma that follows a member's end; with no comma, that end."""
        text = self._without_comments()
        separators = text[end : _skip_separators(text, end)]
        if "," not in separators:
            return end
        return end + separators.index(",") + 1

    def _comments(self, start: int, end: int) -> list[str]:
        """Return the comments that end the lines of a part of the text."""
        lines = self._text[start:end].splitlines()
        bare_lines = self._without_comments()[start:end].splitlines()
        comments = []
        for line, bare_line in zip(lines, bare_lines, strict=True):
            comment = line[len(bare_line.rstrip()) :].strip()
            if comment:
                comments.append(comment)
        return comments

    def _members(self, opening: int) -> list[_Member]:
        """Return the members of the value that starts at `opening`; none unless it is an object or a list."""
        text = self._plain()
        if text[opening] not in "{[":
            return []
        members: list[_Member] = []
        start = _skip_separators(text, opening + 1)
        while text[start] not in "}]":
            if text[opening] == "{":
                key, key_end = _read_value(text, start)
                value_start = _skip_separators(text, key_end)
            else:
                key = len(members)
                value_start = start
            _, end = _read_value(text, value_start)
            members.append(_Member(key, start, value_start, end))
            start = _skip_separators(text, end)
        return members

    def _find(self, keys: Keys) -> _Place:
        """Return the deepest value that exists along `keys`."""
        position = self._without_comments().index("{")
        for depth, key in enumerate(keys):
            matching = [member for member in self._members(position) if member.key == key]
            if not matching:
                return _Place(position, depth)
            position = matching[-1].value_start  # of a repeated key the last counts, as in parsing
        return _Place(position, len(keys))

    def _append(self, opening: int, depth: int, label: str, value: object) -> None:
        """Add a last member, `depth` levels deep, to the object or list that starts at `opening`."""
        member = self._line_break(depth) + label + self._dump(value, depth)
        if members := self._members(opening):
            self._insert(members[-1].end, f",{member}")
        else:
            self._insert(opening + 1, member + self._line_break(depth - 1))

    def _dump(self, value: object, depth: int) -> str:
        """Return a value as this file would write it, `depth` levels deep."""
        text = json.dumps(value, ensure_ascii=False, indent=self._indent())
        return text.replace("\n", self._line_break(depth))

    def _indent(self) -> str:
        found = _FIRST_INDENT.match(self._without_comments())
        return found[1] if found else _DEFAULT_INDENT

    def _line_break(self, depth: int) -> str:
        return self._newline + self._indent() * depth

    def _insert(self, position: int, text: str) -> None:
        self._splice(position, position, text)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]
