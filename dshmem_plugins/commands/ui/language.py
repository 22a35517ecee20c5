"""The page's own text in the browser's language. The code has it in English, and `chinese.toml` has each text's twin.

A test finds the texts by the calls of `_` and `counted`, so each is written out in its call.
"""

import tomllib
from functools import cache
from importlib.resources import files

from flask import request

_ENGLISH = "en"
_CHINESE = "zh-Hans"
_BY_PRIMARY_TAG = {"en": _ENGLISH, "zh": _CHINESE}


def language() -> str:
    """The first language that the browser asks for and the page has, as a `lang` attribute names it."""
    for tag in request.accept_languages.values():
        primary = tag.lower().partition("-")[0]
        if primary in _BY_PRIMARY_TAG:
            return _BY_PRIMARY_TAG[primary]
    return _ENGLISH


def _(english: str, /, **values: object) -> str:
    """A text in the browser's language, with `values` in the places that it names in braces."""
    text = english
    if language() == _CHINESE:
        text = _chinese().get(english, english)
    return text.format(**values)


def counted(one: str, several: str, count: int) -> str:
    """The text that fits `count`, which it has as `{count}`. Chinese has one form, under `several`."""
    if count == 1 and language() == _ENGLISH:
        return _(one, count=count)
    return _(several, count=f"{count:,}")


@cache
def _chinese() -> dict[str, str]:
    return tomllib.loads((files("dshmem_plugins.commands.ui") / "chinese.toml").read_text("utf-8"))
