"""The fields that services disagree on: the switch that turns thinking off, and the name of the token limit.

A service starts with DeepSeek's switch. If its model thinks all the same, it is sent every other one, and those that
it refuses are dropped. What is learnt is kept in the cache for each service and model, until it is too old to trust.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from dshmem_core.plugin import DshmemError, PluginContext, replace_file

KEEP_SECONDS = 30 * 86400

# Each field, with its values in the order in which they are tried.
SWITCHES: Mapping[str, tuple[object, ...]] = {
    "thinking": ({"type": "disabled"},),  # DeepSeek, Z.ai, Moonshot
    "reasoning_effort": ("none", "low"),  # OpenAI, Ollama, Gemini; not every model can go without
    "enable_thinking": (False,),  # DashScope
    "chat_template_kwargs": ({"enable_thinking": False},),  # vLLM, llama.cpp
}
TOKEN_FIELDS = ("max_tokens", "max_completion_tokens")

# An error in these words is about a size, even if it names a field. The core deals with it.
_ABOUT_SIZE = re.compile(r"(?i)too (?:large|long)|exceed|maximum|at most|less than|limited to|range|<=|context")


class _Learnt(msgspec.Struct):
    """What is known of one service and model."""

    since: float
    """When the learning began, in seconds since 1970."""
    token_field: str = TOKEN_FIELDS[0]
    switches: list[str] = msgspec.field(default_factory=lambda: ["thinking"])
    """The fields that have been taken up."""
    on_trial: list[str] = []
    """Those of them with which no request has succeeded yet."""
    refusals: dict[str, int] = {}
    """How many of a field's values the service has refused."""


class Dialect:
    """The disputed fields for one service and model. Those that the user has set in `own_fields` are left alone."""

    def __init__(self, context: PluginContext, own_fields: Mapping[str, Any]) -> None:
        self._context = context
        self._has_own_switch = any(field in own_fields for field in (*SWITCHES, "reasoning"))
        self._has_own_limit = any(own_fields.get(field) for field in TOKEN_FIELDS)
        self._learnt = _Learnt(since=context.now().timestamp())
        self._is_unsaved = False  # the cache may not be writable, and then this process alone remembers

    def load(self) -> None:
        """Take up what the cache holds now, since another process may have learnt more or erased it."""
        if self._is_unsaved:
            return
        now = self._context.now().timestamp()
        self._learnt = _Learnt(since=now)
        with suppress(OSError, msgspec.DecodeError):
            saved = msgspec.json.decode(self._path().read_bytes(), type=_Learnt)
            if abs(now - saved.since) < KEEP_SECONDS:
                self._learnt = saved

    def fields(self, max_tokens: int) -> dict[str, object]:
        if self._has_own_limit:
            return self._switches()
        return {self._learnt.token_field: max_tokens, **self._switches()}

    def learn_from_error(self, message: str) -> bool:
        """Whether the next request will differ, given the message with which the service refused this one."""
        learnt = self._learnt
        before = self.fields(0)
        named = set(re.findall(r"\w+", message, re.ASCII))
        refused = named.intersection(self._switches())
        is_about_size = _ABOUT_SIZE.search(message)
        if "enable_thinking" in named and "enable_thinking" not in learnt.switches:  # DashScope demands it
            learnt.switches.append("enable_thinking")
        elif refused:
            for field in refused:
                learnt.refusals[field] = learnt.refusals.get(field, 0) + 1
        elif learnt.token_field in named and not is_about_size:
            learnt.token_field = next(field for field in TOKEN_FIELDS if field != learnt.token_field)
        elif not is_about_size:  # it does not say which field it dislikes
            for field in learnt.on_trial:
                learnt.refusals[field] = len(SWITCHES.get(field, ()))
        return self._save_if_changed(before)

    def learn_from_answer(self, *, has_thought: bool) -> bool:
        """Whether the next request will have more switches, since the model thought in spite of these."""
        learnt = self._learnt
        before = self.fields(0)
        if learnt.on_trial:
            learnt.on_trial = []
            self._save()
        if has_thought:
            learnt.on_trial = [field for field in SWITCHES if field not in learnt.switches]
            learnt.switches += learnt.on_trial
        return self._save_if_changed(before)

    def _switches(self) -> dict[str, object]:
        if self._has_own_switch:
            return {}
        switches = {}
        for field, values in SWITCHES.items():
            untried = values[self._learnt.refusals.get(field, 0) :]
            if field in self._learnt.switches and untried:
                switches[field] = untried[0]
        return switches

    def _save_if_changed(self, before: Mapping[str, object]) -> bool:
        if self.fields(0) == before:
            return False
        self._save()
        return True

    def _save(self) -> None:
        self._is_unsaved = True
        with suppress(OSError, DshmemError):
            replace_file(self._path(), msgspec.json.encode(self._learnt))
            self._is_unsaved = False

    def _path(self) -> Path:
        settings = self._context.settings
        name = xxh3_64_hexdigest(ascii((settings.model_url, settings.organizer_model)).encode())
        return self._context.cache_folder() / f"{name}.json"
