"""`semantic`: recall by meaning, blended with the substring score. It needs the extra of that name."""

from collections.abc import Iterator

from dshmem_core.plugin import Offer, RecallStrategy, SettingsError, hookimpl


def build(model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2") -> RecallStrategy:
    """`model` is a hub name or a folder."""
    try:
        from dshmem_plugins.recall.semantic.blend import Semantic
    except ModuleNotFoundError as error:
        raise SettingsError(
            f'The semantic strategy needs its extra ({error}). In a checkout of dshmem, run: pip install ".[semantic]"'
        ) from error
    return Semantic(model)


@hookimpl
def dshmem_recall_strategies() -> Iterator[Offer[RecallStrategy]]:
    yield Offer("semantic", build=build, api=1)
