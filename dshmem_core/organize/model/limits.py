"""How large a model's prompts and replies may be. It is learnt from the requests that were too large, and cached."""

from contextlib import suppress
from datetime import timedelta
from math import ceil
from pathlib import Path

import msgspec

from dshmem_core.base.dates import stamp
from dshmem_core.base.errors import DshmemError
from dshmem_core.base.files import replace_file
from dshmem_core.base.text import size
from dshmem_core.organize.ledger import text_checksum
from dshmem_core.organize.model.overflow import Overflow
from dshmem_core.runtime.runtime import Runtime
from hookspecs.organizing import Prompt
from hookspecs.settings import DEFAULT_MODEL

MAX_REPLY_TOKENS = 8_000
MIN_REPLY_TOKENS = 1_000  # unless that is over half the context, or the service allows less
BYTES_PER_TOKEN = 3  # on the safe side for most tokenizers
EXCERPT_BYTES_PER_REPLY_TOKEN = 12  # so that a short reply has room for what the excerpts hold
SECOND_GUESS = 0.7  # of a prompt that was too large though it seemed to fit
KEEP = timedelta(days=30)  # after which a model gets another chance, since its server may have grown

_FOLDER = "limits"  # in the cache


class Limits(msgspec.Struct, frozen=True):
    """What one model takes."""

    prompt_bytes: int = 0
    """Of a whole prompt; 0 if no limit has been met."""
    reply_tokens: int = MAX_REPLY_TOKENS
    learnt_at: str = ""

    def excerpt_bytes(self, request_bytes: int) -> int:
        """As much of the setting as the replies have room for."""
        if self.reply_tokens == MAX_REPLY_TOKENS:
            return request_bytes
        return min(request_bytes, self.reply_tokens * EXCERPT_BYTES_PER_REPLY_TOKEN)

    def after(self, overflow: Overflow, sent_bytes: int, now: str) -> "Limits":
        """The tighter limits that follow from a prompt of `sent_bytes` which was too large."""
        if 0 < overflow.reply_tokens < self.reply_tokens:
            return Limits(self.prompt_bytes, overflow.reply_tokens, now)
        context = overflow.context_tokens
        sent_bytes = min(sent_bytes, self.prompt_bytes or sent_bytes)  # not every prompt is fitted
        if not context:
            reply_tokens = min(self.reply_tokens, max(self.reply_tokens // 2, MIN_REPLY_TOKENS))
            return Limits(ceil(sent_bytes / 2), reply_tokens, now)

        reply_tokens = min(self.reply_tokens, max(context // 4, min(MIN_REPLY_TOKENS, context // 2)))
        prompt_bytes = (context - reply_tokens) * BYTES_PER_TOKEN
        if prompt_bytes >= sent_bytes and reply_tokens == self.reply_tokens:
            prompt_bytes = ceil(sent_bytes * SECOND_GUESS)
        return Limits(min(prompt_bytes, self.prompt_bytes or prompt_bytes), reply_tokens, now)

    def in_words(self) -> str:
        replies = f"replies of {self.reply_tokens:,} tokens"
        if self.prompt_bytes:
            return f"prompts of {self.prompt_bytes:,} bytes and {replies}"
        return replies


class SuspectedCut(msgspec.Struct, frozen=True):
    """A prompt that the service may have cut short. If a smaller one gets the same count of tokens, it cut both."""

    counted_tokens: int = 0
    """The service's count for that prompt; 0 if none is suspected."""
    next_prompt_bytes: int = 0
    """The size of the smaller one."""


def size_of(prompt: Prompt) -> int:
    """In bytes, as `Limits.prompt_bytes` counts them."""
    return size(prompt.system) + size(prompt.user)


def read_limits(runtime: Runtime) -> Limits:
    """What has been learnt of the model that organizes, unless that is too long ago."""
    with suppress(OSError, msgspec.DecodeError):
        limits = msgspec.json.decode(_path(runtime).read_bytes(), type=Limits)
        if limits.learnt_at > stamp(runtime.clock.moment() - KEEP):
            return limits
    return Limits()


def save_limits(runtime: Runtime, limits: Limits) -> None:
    runtime.cache.folder.create(_FOLDER)
    with suppress(OSError, DshmemError):  # a cache may not be writable
        replace_file(_path(runtime), msgspec.json.encode(limits))


def forget_model(runtime: Runtime) -> None:
    """Erase the limits of every model, and what the chosen model's plugin has cached."""
    choice = runtime.settings.model
    runtime.cache.folder.erase(f"{_FOLDER}/*")
    runtime.cache.folder.erase(f"plugins/{choice.use if choice else DEFAULT_MODEL}/*.json")


def _path(runtime: Runtime) -> Path:
    settings = runtime.settings
    model = [settings.model, settings.model_url, settings.organizer_provider, settings.organizer_model]
    if runtime.host_options.model and not settings.model:
        model.append(runtime.host_options.host)
    return runtime.cache.folder.path / _FOLDER / f"{text_checksum(ascii(model))}.json"
