"""Cleaning one file that is no list of records: a brief, a log, or any other text."""

import codecs
import json
from typing import Any

from dshmem_core.store.erasing.cleaning import Cleaning, Spot
from dshmem_core.store.erasing.matching import STANDING_ALONE

# The keys of a log that hold no text of a record.
_NOT_TEXT = (
    *("time", "id", "ids", "run", "status", "project", "ref", "session", "sessions_read", "since", "old_brief"),
    *("role", "cwd"),  # of a conversation, which could not be read without them, or would change its project
)
_STRUCTURE = ("#", "<!--", "**", "```")  # a line of a brief that starts so may decide who is shown the next ones


def clean_text(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """The file with a mark in place of the erased text."""
    return _clean_lines(cleaning, path, data, whole_lines=False)


def clean_brief(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """The brief without the lines that hold erased text. A heading stays, with a mark."""
    return _clean_lines(cleaning, path, data, whole_lines=True)


def _clean_lines(cleaning: Cleaning, path: str, data: bytes, *, whole_lines: bool) -> bytes:
    if not cleaning.takes_text:
        return data
    text = data.decode(errors="surrogateescape")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    kept = []
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        cleaned = cleaning.erased.removed_from(line)
        if cleaned != line:
            if whole_lines and not line.lstrip().startswith(_STRUCTURE):
                cleaned = ""
            cleaning.spots.append(Spot(path, number, "replaced" if cleaned else "removed", line.strip()))
        kept.append(cleaned)
    # What is left of it stands on several lines, as in a paragraph that a person has wrapped.
    rest = "".join(kept)
    cleaned = cleaning.erased.removed_from(rest, STANDING_ALONE)
    if cleaned != rest:
        cleaning.spots.append(Spot(path, 0, "replaced"))
    return data if cleaned == text else cleaned.encode(errors="surrogateescape")


def clean_log(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """A file of JSON lines without the entries about erased records. The runs themselves stay."""
    lines = []
    for number, line in enumerate(data.splitlines(keepends=True), 1):
        try:
            logged = json.loads(line)
        except (ValueError, RecursionError):
            lines.append(clean_text(cleaning, path, line))
            continue
        cleaned = _cleaned_json(cleaning, logged)
        if cleaned != logged:
            cleaning.spots.append(Spot(path, number, "replaced"))
            line = json.dumps(cleaned, ensure_ascii=False).encode(errors="replace") + b"\n"
        lines.append(line)
    return b"".join(lines)


def _cleaned_json(cleaning: Cleaning, logged: Any) -> Any:
    if isinstance(logged, list):
        return [_cleaned_json(cleaning, one) for one in logged if not _is_about_erased(cleaning, one)]
    if isinstance(logged, dict):
        return {key: one if key in _NOT_TEXT else _cleaned_json(cleaning, one) for key, one in logged.items()}
    if isinstance(logged, str) and cleaning.takes_text:
        return cleaning.erased.removed_from(logged)
    return logged


def _is_about_erased(cleaning: Cleaning, entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    ids = entry["ids"] if isinstance(entry.get("ids"), list) else [entry.get("id")]
    if any(isinstance(id, str) and cleaning.tombstones_of(id) for id in ids):
        return True
    return cleaning.takes_text and cleaning.erased.is_in(f"{entry.get('fact', '')} {entry.get('value', '')}")


def clean_edit_log(cleaning: Cleaning, path: str, data: bytes) -> bytes:
    """edits.jsonl without the lines of the versions that have gone. Each has a short checksum of its value."""
    keys = [key.encode() for key in cleaning.edit_keys]
    lines = []
    for number, line in enumerate(data.splitlines(keepends=True), 1):
        if any(key in line for key in keys):
            cleaning.spots.append(Spot(path, number, "removed"))
        else:
            lines.append(line)
    return b"".join(lines)
