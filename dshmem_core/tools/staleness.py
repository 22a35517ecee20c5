"""Telling whether facts name something that goes out of date unnoticed: a file, a path or a configuration value."""

import re
from collections.abc import Sequence
from functools import cache

import msgspec

STALE = "These mention paths or configuration, which may have changed since: check before you act on them."


class Sign(msgspec.Struct, frozen=True):
    """One sign of such a thing."""

    name: str
    pattern: str
    example: str


# Each pattern starts just after one of `_PUNCTUATION`, and looks back at it. So ordinary text is skipped quickly.
_PUNCTUATION = r"[/\\.=:_-]"
SIGNS = (
    Sign("absolute path", r"(?<![\w/]/)(?<=/)[\w.]", "in /srv"),
    Sign("relative path", r"(?<=/)[\w.-]+/", "src/shop/cart"),
    Sign("Windows path", r"(?<=\\)\w", r"D:\work"),
    Sign("assignment", r"(?<=\w=)\S", "workers=4"),
    Sign("URL or port", r"(?<=:)(?://|\d{4})", "localhost:8080"),
    Sign("variable", r"(?<=[A-Z]_)[A-Z]", "NODE_ENV"),
    Sign("option", r"(?<=\s-)-\w", "run with --force"),
    Sign("file name", r"(?<=\.)(?<!\s\.)[a-z]{1,5}\b(?!\.)", "deploy.sh"),
    Sign("dot file", r"(?<=\s\.)[a-z]", "see .envrc"),
    Sign("version or address", r"(?<=\d\.)\d+\.\d", "3.11.7"),
)
_SUBJECT_WORDS = r"(?<![a-z])(?:port|config\w*|path|host|folder|directory)s?\b|端口|配置|路径|目录|文件名"


@cache
def _any_sign() -> re.Pattern[str]:
    return re.compile(f"{_PUNCTUATION}(?:{'|'.join(sign.pattern for sign in SIGNS)})", re.ASCII)


def may_be_stale(subjects: Sequence[str], values: Sequence[str]) -> bool:
    if _any_sign().search("\n".join(["", *subjects, *values])):
        return True
    return re.search(_SUBJECT_WORDS, "\n".join(subjects).lower()) is not None
