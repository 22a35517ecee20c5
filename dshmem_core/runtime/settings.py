"""Settings from arguments, the environment and config.yaml, in that order, checked."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dshmem_core.base.dates import Clock
from dshmem_core.base.errors import DamagedError, SettingsError, nearest
from dshmem_core.base.text import parse_bool
from dshmem_core.yamltext.parse import load
from hookspecs.offers import Choice
from hookspecs.settings import Settings

CONFIG = "config.yaml"
MAX_SCAN = 40


def dsh_home() -> Path:
    """Where dsh keeps its files."""
    return _path(os.environ.get("DSH_HOME") or "~/.dsh")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it must be text")
    return value.strip()


def _path(value: Any) -> Path:
    typed = _text(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if "\0" in typed:
        raise ValueError("it is not a path")
    return Path(os.path.abspath(os.path.expanduser(typed)))


def _flag(value: Any) -> bool:
    return parse_bool(str(value))


def _number(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        text = str(value).strip().lower()
        if text == "false" and low == 0:
            return 0
        if not text.isdecimal() or not low <= int(text) <= high:
            raise ValueError(f"it must be a whole number from {low} to {high:,}")
        return int(text)

    return read


def _time_of_day(value: Any) -> str:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:[0-5]\d)?", _text(value))):
        raise ValueError("it must be a time such as 04:00:00")
    return f"{found[1]:0>2}:{found[2]}{found[3] or ':00'}"


def _zone(value: Any) -> str:
    name = _text(value)
    try:
        Clock(name)
    except (LookupError, ValueError, OSError) as error:
        from zoneinfo import available_timezones

        raise ValueError(
            f'it must be an IANA time zone; the nearest is "{nearest(name, available_timezones())}"'
        ) from error
    return name


def _url(value: Any) -> str:
    if not re.fullmatch(r"https?://[^\s@/]+(/\S*)?", url := _text(value)):
        raise ValueError(
            "it must be an http:// or https:// address with no credentials; the key goes in DSHMEM_API_KEY"
        )
    return url


def _structured(value: Any) -> Any:
    return load(value.encode()) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value


def _choice(value: Any) -> Choice:
    value = _structured(value)
    if isinstance(value, Mapping) and isinstance(value.get("use"), str):
        return Choice(value["use"], {key: item for key, item in value.items() if key != "use"})
    if not isinstance(value, str):
        raise ValueError("it must be a name, or {use: NAME, OPTION: VALUE}")
    return Choice(value.strip())


def _each(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def read_all(value: Any) -> tuple[Any, ...]:
        value = _structured(value)
        items = re.findall(r"[^\s,]+", value) if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            raise ValueError("it must be a list")
        return tuple(map(read, items))

    return read_all


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("memory_dir", "cache_dir", "sessions_dir"), _path),
    **dict.fromkeys(("organizer_provider", "organizer_model", "organizer_session"), _text),
    **dict.fromkeys(("enable_schedule", "enable_shard", "auto_recall"), _flag),
    **dict.fromkeys(("recall", "sharding", "organizer", "brief", "model"), _choice),
    "daily_time": _time_of_day,
    "time_zone": _zone,
    "scan_sessions": _number(1, MAX_SCAN),
    "max_requests": _number(1, 1000),
    "shard_threshold": _number(0, 10**9),
    "model_url": _url,
    "hosts": _each(_choice),
    "tools": _each(_choice),
    "observers": _each(_choice),
    "disable_plugins": _each(_text),
}


def _checked(values: Mapping[str, Any], where: Callable[[str], str]) -> dict[str, Any]:
    checked = {}
    for key, value in values.items():
        if key == "api_key":
            raise SettingsError(f'"api_key" ({where(key)}) is no setting: the key comes only from DSHMEM_API_KEY.')
        if key not in _READERS:
            raise SettingsError(f'Unknown setting "{key}" ({where(key)}). The nearest is "{nearest(key, _READERS)}".')
        if value is not None and str(value).strip():
            try:
                checked[key] = _READERS[key](value)
            except (ValueError, DamagedError) as error:
                shown = "" if key == "model_url" else f" {str(value)[:60]!r}"
                raise SettingsError(f'Bad value{shown} for "{key}" ({where(key)}): {error}.') from error
    return checked


def _environment() -> dict[str, str]:
    """The DSHMEM_ variables that are settings, or near enough to be misspelt ones."""
    found = {name[7:].lower(): value for name, value in os.environ.items() if name.startswith("DSHMEM_")}
    found.pop("api_key", None)
    return {key: value for key, value in found.items() if key in _READERS or nearest(key, _READERS, 0.85)}


def outer_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """What the caller and the environment say, always with `memory_dir`."""
    environment = _checked(_environment(), lambda key: f"the variable DSHMEM_{key.upper()}")
    return {"memory_dir": dsh_home() / "memory"} | environment | _checked(arguments, lambda key: "given by the caller")


def read_config(data: bytes | None) -> dict[str, Any]:
    """The keys and values of config.yaml, as typed."""
    try:
        values = (load(data) if data else None) or {}
    except DamagedError as error:
        raise SettingsError(f"{CONFIG}, line {error.line}: {error}.") from error
    if not isinstance(values, dict):
        raise SettingsError(f'{CONFIG} must be lines of "setting: value", with an ASCII colon and a space.')
    return values


def resolve_settings(outer: Mapping[str, Any], config: bytes | None) -> Settings:
    """The settings in force, given the bytes of config.yaml. Its relative paths start at the memory directory."""

    def where(key: str) -> str:
        found = re.search(rb"(?m)^[^#\w\n]*" + re.escape(key.encode()), config or b"")
        line = (config or b"").count(b"\n", 0, found.end() if found else 0) + 1
        return f"{CONFIG}, line {line}"

    values = {key: None if value in ("~", "null") else value for key, value in read_config(config).items()}
    for key, value in values.items():
        if key.endswith("_dir") and value and isinstance(value, str):
            values[key] = outer["memory_dir"] / os.path.expanduser(value)
    values = _checked(values, where)
    if values.get("memory_dir", outer["memory_dir"]) != outer["memory_dir"]:
        raise SettingsError(f'"memory_dir" ({where("memory_dir")}) cannot be set in that file; use DSHMEM_MEMORY_DIR.')
    values |= outer
    if "cache_dir" not in values:
        from platformdirs import user_cache_dir

        values["cache_dir"] = Path(user_cache_dir("dshmem", appauthor=False))
    if Path(os.path.realpath(values["cache_dir"])).is_relative_to(os.path.realpath(values["memory_dir"])):
        raise SettingsError('"cache_dir" must be outside the memory directory: the cache holds chat text.')
    return Settings(**values)


def launcher() -> list[str]:
    """The command that starts this installation of dshmem. -P keeps the working directory's modules out of it."""
    return [sys.executable, "-P", "-m", "dshmem_core"]
