"""Which model organizes. `limits` has how large a request it takes, and `overflow` tells that one was too large.

A hook imports this module, so calling the model is left to `asking.calling`.
"""

from collections.abc import Callable
from typing import cast

from dshmem_core.base.errors import ModelError
from dshmem_core.runtime.registry import MODEL
from dshmem_core.runtime.runtime import Runtime
from hookspecs.offers import Choice
from hookspecs.organizing import Model, ModelReply, Prompt
from hookspecs.settings import DEFAULT_MODEL, Settings


class BadReply(ModelError):
    """The model answered, but not with one whole JSON object of the right shape."""

    def __init__(self, why: str, *, cut_off: bool = False) -> None:
        super().__init__(why)
        self.cut_off = cut_off


class _FunctionModel:
    """A `Model` made of a function from the system text and the user text to the reply."""

    def __init__(self, function: Callable[[str, str], str]) -> None:
        self._function = function

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        return ModelReply(self._function(prompt.system, prompt.user))


def model_name(runtime: Runtime) -> str:
    """Which model would organize, in words; empty if there is none."""
    settings = runtime.settings
    if settings.model:
        return f'the "{settings.model.use}" plugin'
    if runtime.host_options.model:
        return "the host's model"
    if settings.model_url:
        return f"{settings.organizer_model or 'the default model'} at {settings.model_url}"
    return ""


def chosen_model(runtime: Runtime) -> Model:
    """The model that `model_name` names."""
    if runtime.settings.model:
        return runtime.plugins.get(MODEL, runtime.settings.model)
    hosts_model = runtime.host_options.model
    if not hosts_model:
        return runtime.plugins.get(MODEL, Choice(DEFAULT_MODEL))
    if hasattr(hosts_model, "complete"):
        return cast(Model, hosts_model)
    return _FunctionModel(hosts_model)
