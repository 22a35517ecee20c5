"""`openai-compatible`: any chat-completions service at `model_url`. Its key comes only from DSHMEM_API_KEY.

`model` makes the call. `transport` sends it, by way of `proxies`; `completions` reads the answer; and `dialect` learns
which of the fields that services disagree on this one takes.
"""

from collections.abc import Iterator

from dshmem_core.plugin import Model, Offer, hookimpl, lazy


@hookimpl
def dshmem_models() -> Iterator[Offer[Model]]:
    yield Offer("openai-compatible", build=lazy(f"{__name__}.model:OpenAICompatible"), api=1)
