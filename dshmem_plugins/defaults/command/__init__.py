"""`command`: any program as the organizer's model. It is used only if the setting `model` chooses it."""

from collections.abc import Iterator

from dshmem_core.plugin import Model, Offer, hookimpl, lazy


@hookimpl
def dshmem_models() -> Iterator[Offer[Model]]:
    yield Offer("command", build=lazy(f"{__name__}.model:Command"), api=2)
