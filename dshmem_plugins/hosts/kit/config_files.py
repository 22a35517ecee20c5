"""What the installers share: editing a host's settings in place, and checking that a host can start dshmem."""

import json
import re
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, DshmemError, InputError, Memory, Settings, decode, dsh_home, replace_file

Keys = Sequence[str | int]
_COMMENT_OR_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_CONTAINER: dict[type, Any] = {str: dict, int: list}
_FILLER = re.compile(r"[\s,:]*")


def start_problem(command: Sequence[str], config: Mapping[str, Any], settings: Settings) -> str:
    """Why a host that runs `command` with these settings would not reach this memory; empty if it would."""
    import subprocess

    try:
        subprocess.run([*command, "--version"], capture_output=True, timeout=30, check=True)
        given: dict[str, Any] = {"memory_dir": dsh_home() / "memory", **config}
        with Memory(**given) as memory:
            theirs = memory.settings.memory_dir
    except (OSError, subprocess.SubprocessError):
        return f"it cannot start {command[0]}; install again."
    except DshmemError as error:
        return str(error)
    return f"it uses another memory directory, {theirs}." * (theirs.resolve() != settings.memory_dir.resolve())


class SettingsFile(ABC):
    """A host's settings as text, of which only the values that are set or removed are rewritten."""

    def __init__(self, path: Path, blank: str) -> None:
        self.path = path
        self.before = path.read_bytes() if path.exists() else None
        try:
            text = decode(self.before or b"")
            self._text = self._start = text if text.strip() else blank
            self._parse()
        except DamagedError as error:
            raise InputError(
                f"{path}, line {error.line}: {error}. Nothing was changed; mend that file first."
            ) from error

    @abstractmethod
    def _parse(self) -> dict[str, Any]:
        """The values that the text has now. Raises DamagedError."""

    @abstractmethod
    def set(self, keys: Keys, value: Any) -> None:
        """Give a key its value."""

    @abstractmethod
    def remove(self, keys: Keys) -> None:
        """Take out a member, if it is there; exactly undoes its adding."""

    def get(self, keys: Keys, default: Any) -> Any:
        """The value under these keys, which must be of the default's type unless that is None."""
        value: Any = self._parse()
        for key in keys:
            if type(value) is not _CONTAINER[type(key)]:
                break
            try:
                value = value[key]
            except LookupError:
                return default
        else:
            if default is None or isinstance(value, type(default)):
                return value
        raise InputError(f"{self.path}: {'.'.join(map(str, keys))} is not of the expected kind. Nothing was changed.")

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self._text else "\n"

    @property
    def after(self) -> bytes | None:
        """The file's bytes with the changes made."""
        if self._text == self._start:
            return self.before
        self._parse()
        return BOM_UTF8 * (self.before or b"").startswith(BOM_UTF8) + self._text.encode()

    def save(self) -> bool:
        """Write the file if anything changed; returns whether it did."""
        if changed := (after := self.after) != self.before:
            replace_file(self.path, after or b"")
        return changed


class JsonFile(SettingsFile):
    """A JSON object on disk, which may have comments."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "{}\n")

    def _parse(self) -> dict[str, Any]:
        try:
            values = json.loads(self._plain)
        except json.JSONDecodeError as error:
            raise DamagedError(f"not valid JSON ({error.msg})", error.lineno) from error
        if not isinstance(values, dict):
            raise DamagedError("it must hold a JSON object")
        return values

    @property
    def _plain(self) -> str:
        """The text with its comments blanked, so that positions agree."""
        return _COMMENT_OR_STRING.sub(
            lambda found: found[0] if found[0][0] == '"' else re.sub(r"\S", " ", found[0]), self._text
        )

    def _members(self, opening: int) -> Iterator[tuple[Any, int, int, int]]:
        """Each member of the object or array that opens here: its key or index, its start, and its value's span."""
        plain, read = self._plain, json.JSONDecoder().raw_decode
        end, index = opening + 1, 0
        while plain[start := _skip(plain, end)] not in "]}":
            key, after = read(plain, start) if plain[opening] == "{" else (index, start)
            end, index = read(plain, value := _skip(plain, after))[1], index + 1
            yield key, start, value, end

    def _find(self, keys: Keys) -> tuple[int, int]:
        """Where the deepest existing value along `keys` starts, and how many keys lead to it."""
        position = self._plain.index("{")
        for depth, key in enumerate(keys):
            found = (
                [member for member in self._members(position) if member[0] == key]
                if self._plain[position] in "{["
                else []
            )
            if not found:
                return position, depth
            position = found[-1][2]
        return position, len(keys)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]

    def set(self, keys: Keys, value: Any) -> None:
        """Of a list that is there, only the differing members change."""
        old, (position, depth) = self.get(keys, type(value)()), self._find(keys)
        if depth < len(keys):
            for key in reversed(keys[depth + 1 :]):
                value = {key: value}
            self._append(position, depth + 1, f"{json.dumps(keys[depth])}: ", value)
        elif isinstance(value, list):
            for index in reversed(range(len(old))):
                if old[index] not in value:
                    self.remove([*keys, index])
            for item in value:
                if item not in old:
                    self._append(position, depth + 1, "", item)
        elif old != value:
            self._splice(position, json.JSONDecoder().raw_decode(self._plain, position)[1], self._dump(value, depth))

    def _layout(self, depth: int) -> tuple[str, str]:
        """The file's unit of indentation, and its line break at this depth."""
        unit = found[1] if (found := re.match(r'\s*\{\s*\n([ \t]+)"', self._plain)) else "  "
        return unit, self._newline + unit * depth

    def _dump(self, value: Any, depth: int) -> str:
        unit, newline = self._layout(depth)
        return json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", newline)

    def _append(self, opening: int, depth: int, label: str, value: Any) -> None:
        text, members = self._layout(depth)[1] + label + self._dump(value, depth), list(self._members(opening))
        if members:
            self._splice(members[-1][3], members[-1][3], f",{text}")
        else:
            self._splice(opening + 1, opening + 1, text + self._layout(depth - 1)[1])

    def remove(self, keys: Keys) -> None:
        opening, depth = self._find(keys[:-1])
        members = list(self._members(opening)) if depth == len(keys) - 1 and self._plain[opening] in "{[" else []
        for index, (key, start, _, end) in enumerate(members):
            if key == keys[-1]:
                if len(members) == 1:
                    start, end = (
                        opening + 1,
                        end + len(self._layout(depth)[1]) * self._text.startswith(self._layout(depth)[1], end),
                    )
                elif index:
                    start = members[index - 1][3]
                else:
                    end = members[1][1]
                cut = zip(self._text[start:end].splitlines(), self._plain[start:end].splitlines(), strict=True)
                comments = [line[len(plain.rstrip()) :].strip() for line, plain in cut]
                self._splice(
                    start, end, "".join(f" {comment}{self._layout(depth)[1]}" for comment in comments if comment)
                )
                return


def _skip(text: str, position: int) -> int:
    return found.end() if (found := _FILLER.match(text, position)) else position
