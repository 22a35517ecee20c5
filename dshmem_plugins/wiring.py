"""What the installers share: editing a host's JSON settings in place, and checking that a host can start dshmem."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dshmem_core.plugin import DamagedError, DshmemError, InputError, Memory, Settings, decode, dsh_home, replace_file

_COMMENT_OR_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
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


class JsonFile:
    """A JSON object on disk, which may have comments. Only the values that are set or removed are rewritten."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._before = path.read_bytes() if path.exists() else b""
        try:
            self._text = self._start = decode(self._before) if self._before.strip() else "{}\n"
            if not isinstance(json.loads(self._plain), dict):
                raise DamagedError("it must hold a JSON object")
        except (json.JSONDecodeError, DamagedError) as error:
            why, line = (str(error), error.line) if isinstance(error, DamagedError) else (error.msg, error.lineno)
            raise InputError(f"{path}, line {line}: {why}. Nothing was changed; mend that file first.") from error

    @property
    def _plain(self) -> str:
        """The text with its comments blanked, so that positions agree."""
        return _COMMENT_OR_STRING.sub(
            lambda found: found[0] if found[0][0] == '"' else re.sub(r"\S", " ", found[0]), self._text
        )

    def get(self, keys: Sequence[str], default: Any) -> Any:
        """The value under these keys, which must be of the default's type."""
        value = json.loads(self._plain)
        for key in keys:
            if not isinstance(value, dict):
                break
            if key not in value:
                return default
            value = value[key]
        else:
            if isinstance(value, type(default)):
                return value
        raise InputError(f"{self.path}: {'.'.join(keys)} is not of the expected kind. Nothing was changed.")

    def _members(self, opening: int) -> Iterator[tuple[Any, int, int, int]]:
        """Each member of the object or array that opens here: its key or index, its start, and its value's span."""
        plain, read = self._plain, json.JSONDecoder().raw_decode
        end, index = opening + 1, 0
        while plain[start := _skip(plain, end)] not in "]}":
            key, after = read(plain, start) if plain[opening] == "{" else (index, start)
            end, index = read(plain, value := _skip(plain, after))[1], index + 1
            yield key, start, value, end

    def _find(self, keys: Sequence[str | int]) -> tuple[int, int]:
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

    def set(self, keys: Sequence[str], value: Any) -> None:
        """Give a key its value. Of a list or an object that is there, only the differing members change."""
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
        unit = found[1] if (found := re.search(r'\n([ \t]+)"', self._text)) else "  "
        return unit, ("\r\n" if "\r\n" in self._text else "\n") + unit * depth

    def _dump(self, value: Any, depth: int) -> str:
        unit, newline = self._layout(depth)
        return json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", newline)

    def _append(self, opening: int, depth: int, label: str, value: Any) -> None:
        text, members = self._layout(depth)[1] + label + self._dump(value, depth), list(self._members(opening))
        if members:
            self._splice(members[-1][3], members[-1][3], f",{text}")
        else:
            self._splice(opening + 1, opening + 1, text + self._layout(depth - 1)[1])

    def remove(self, keys: Sequence[str | int]) -> None:
        """Take out a member, if it is there; exactly undoes its adding."""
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

    def save(self) -> bool:
        """Write the file if anything changed; returns whether it did."""
        if changed := self._text != self._start:
            json.loads(self._plain)
            replace_file(self.path, b"\xef\xbb\xbf" * self._before.startswith(b"\xef\xbb\xbf") + self._text.encode())
        return changed


def _skip(text: str, position: int) -> int:
    return found.end() if (found := _FILLER.match(text, position)) else position
