"""Leaving out the imported facts that the caller's host already loads, from the file that they came from."""

import re
from contextlib import suppress
from pathlib import Path

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.log import log_failure
from dshmem_core.runtime.registry import HOST
from dshmem_core.runtime.runtime import CallContext
from dshmem_core.store.selection import Selection
from hookspecs.facts import Fact
from hookspecs.offers import Choice

_MAX_FILE_BYTES = 2**20  # no agent loads more


def not_loaded_by_host(facts: Selection[Fact], context: CallContext) -> Selection[Fact]:
    """The facts, less those that a file which the host loads still holds.

    A file is known by its name and text, not its path, so that this works in every clone, and so that an entry which
    was taken out of the file is handed over.
    """
    for path in _loaded_files(context):
        with suppress(OSError):  # a host names the files that it looks for, and most are not there
            if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
                continue
            from_there = facts.imported_from(path.name, path.resolve().name)
            if from_there:
                text = _words(path.read_text("utf-8", "replace"))
                facts = facts.without_documents(row.number for row in from_there.rows() if _is_in(row.record, text))
    return facts


def _loaded_files(context: CallContext) -> list[Path]:
    plugins = context.runtime.plugins
    name = context.runtime.host_options.host
    if name not in plugins.names(HOST):
        return []
    try:
        loaded_files = getattr(plugins.get(HOST, Choice(name)), "loaded_files", None)
        return loaded_files(Path(context.folder or Path.home())) if loaded_files else []
    except DshmemError as error:  # to hear a fact twice does no harm
        log_failure(f"The {HOST.describe(Choice(name))}", error)
        return []


def _is_in(fact: Fact, text: str) -> bool:
    return all(_words(line) in text for line in fact.value.split("\n") if _words(line).strip())


def _words(text: str) -> str:
    """The words of a text, each between spaces, without any bullets or emphasis."""
    words = " ".join(re.findall(r"\w+", text))
    return f" {words} "
