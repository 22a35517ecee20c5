"""`semantic`, a recall strategy that searches by meaning as well as by words. It needs the extra of that name."""

from collections.abc import Iterator

from dshmem_core.plugin import Offer, RecallStrategy, SettingsError, hookimpl

_DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def build(model: str = _DEFAULT_MODEL) -> RecallStrategy:
    """The strategy, with its model loaded. `model` is a name on the Hugging Face hub, or a folder."""
    try:
        from dshmem_plugins.recall.semantic.blend import Semantic
    except ModuleNotFoundError as error:
        raise SettingsError(
            f'The semantic strategy needs its extra ({error}). In a checkout of dshmem, run: pip install ".[semantic]"'
        ) from error
    return Semantic(model)


@hookimpl
def dshmem_recall_strategies() -> Iterator[Offer[RecallStrategy]]:
    yield Offer("semantic", build=build, api=2, slow_to_start=True)
