"""The settings in force: the caller's arguments win over the environment, and that over config.yaml."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from dshmem_core.base.errors import DamagedError, SettingsError, nearest
from dshmem_core.base.validation import Invalid
from dshmem_core.cache.folder import CacheFolder, default_cache_dir
from dshmem_core.cache.parsed_config import cached_values, keep_values
from dshmem_core.runtime.setting_values import absolute_path, setting_value
from dshmem_core.yamltext.parse import load
from hookspecs.settings import DEFAULT_HOME, HOME_VARIABLE, MEMORY_FOLDER, Settings

CONFIG = "config.yaml"
VARIABLE_PREFIX = "DSHMEM_"
MISSPELT = 0.85  # how like a setting's name a variable must be, from 0 to 1, to count as a slip and not as another's


def default_home() -> Path:
    """The folder that holds the default memory directory."""
    return absolute_path(os.environ.get(HOME_VARIABLE) or DEFAULT_HOME)


def default_memory_dir() -> Path:
    """The memory directory that is used when no setting names one."""
    return default_home() / MEMORY_FOLDER


def launcher() -> list[str]:
    """The command that starts this installation of dshmem, whatever the folder and the shell that it is run from.

    -P keeps the working directory's modules out of it, and -E keeps PYTHONPATH and PYTHONHOME from replacing its own.
    """
    if _needs_python_path():
        return [sys.executable, "-P", "-m", "dshmem_core"]
    return [sys.executable, "-E", "-P", "-m", "dshmem_core"]


def _needs_python_path() -> bool:
    """Whether Python finds dshmem itself only by PYTHONPATH, as after `pip install --target`."""
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(__file__).resolve().parents[2]
    if not any(folder and Path(folder).resolve() == ours for folder in folders):
        return False
    import subprocess

    trial = subprocess.run([sys.executable, "-E", "-P", "-c", "import dshmem_core"], capture_output=True)
    return trial.returncode != 0


def outer_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """What the caller and the environment say, checked, and always with `memory_dir`.

    With `use_environment=False` among the arguments, the DSHMEM_ variables are not read.
    """
    given = dict(arguments)
    values: dict[str, Any] = {"memory_dir": default_memory_dir()}
    if given.pop("use_environment", True):
        values |= _checked(_environment(), lambda name: f"the variable {VARIABLE_PREFIX}{name.upper()}")
    values |= _checked(given, lambda name: "given by the caller")
    return values


def read_config(data: bytes | None) -> dict[str, Any]:
    """The keys and values of config.yaml, as typed."""
    if not data:
        return {}
    try:
        values = load(data) or {}
    except DamagedError as error:
        raise SettingsError(f"{CONFIG}, line {error.line}: {error}.") from error
    if not isinstance(values, dict):
        raise SettingsError(f'{CONFIG} must be lines of "setting: value", with an ASCII colon and a space.')
    return values


def resolve_settings(outer: Mapping[str, Any], config: bytes | None) -> Settings:
    """The settings in force, given `outer_settings` and the bytes of config.yaml. Raises SettingsError."""
    usual_cache_dir = outer.get("cache_dir") or absolute_path(default_cache_dir())
    if not config:
        return _settings({"cache_dir": usual_cache_dir, **outer})

    folder = CacheFolder(usual_cache_dir, outer["memory_dir"])
    cached = cached_values(folder, config)
    typed = read_config(config) if cached is None else cached
    from_config = _config_settings(typed, config, outer["memory_dir"])
    settings = _settings({"cache_dir": usual_cache_dir, **from_config, **outer})
    if cached is None and settings.cache_dir == usual_cache_dir:  # not if config.yaml itself moves the cache
        keep_values(folder, config, typed)
    return settings


def _settings(values: Mapping[str, Any]) -> Settings:
    settings = Settings(**values)
    real_cache_dir = Path(os.path.realpath(settings.cache_dir))
    if real_cache_dir.is_relative_to(os.path.realpath(settings.memory_dir)):
        raise SettingsError('"cache_dir" must be outside the memory directory: the cache holds chat text.')
    return settings


def _environment() -> dict[str, str]:
    """The DSHMEM_ variables that are settings, or near enough to be misspelt ones, by the setting's name."""
    values = {}
    for variable in os.environ:
        if not variable.startswith(VARIABLE_PREFIX):
            continue
        name = variable.removeprefix(VARIABLE_PREFIX).lower()
        if name == "api_key":
            continue
        if name in Settings._fields or nearest(name, Settings._fields, MISSPELT):
            values[name] = os.environ[variable]
    return values


def _config_settings(as_typed: Mapping[str, Any], config: bytes, memory_dir: Path) -> dict[str, Any]:
    """What config.yaml says, checked. Its relative paths start at the memory directory."""
    typed: dict[str, object] = {}
    for name, value in as_typed.items():
        if value in ("~", "null"):
            typed[name] = None
        elif name.endswith("_dir") and value and isinstance(value, str):
            typed[name] = memory_dir / os.path.expanduser(value)
        else:
            typed[name] = value
    where = partial(_place_in_config, config)
    values = _checked(typed, where)
    if values.get("memory_dir", memory_dir) != memory_dir:
        raise SettingsError(f'"memory_dir" ({where("memory_dir")}) cannot be set in that file; use DSHMEM_MEMORY_DIR.')
    return values


def _place_in_config(config: bytes, name: str) -> str:
    """Such as `config.yaml, line 3`: the first line that starts with the name, apart from indentation and quotes."""
    found = re.search(rb"(?m)^[^#\w\n]*" + re.escape(name.encode()), config)
    line = config.count(b"\n", 0, found.end()) + 1 if found else 1
    return f"{CONFIG}, line {line}"


def _checked(values: Mapping[str, Any], where: Callable[[str], str]) -> dict[str, Any]:
    """The values as their settings' types, without the empty ones. `where` says where a name was given."""
    checked = {}
    for name, value in values.items():
        if name == "api_key":
            raise SettingsError(f'"api_key" ({where(name)}) is no setting: the key comes only from DSHMEM_API_KEY.')
        if name not in Settings._fields:
            guess = nearest(name, Settings._fields)
            raise SettingsError(f'Unknown setting "{name}" ({where(name)}). The nearest is "{guess}".')
        if value is None or not str(value).strip():
            continue
        try:
            checked[name] = setting_value(name, value)
        except Invalid as error:
            shown = "" if name == "model_url" else f" {str(value)[:60]!r}"  # a refused URL may hold a password
            raise SettingsError(f'Bad value{shown} for "{name}" ({where(name)}): it {error}.') from error
    return checked
