"""Records with a key in YAML's explicit form, "? key", which may have no value at all."""

import pytest
from support import history, write

from dshmem_core.yamltext.list_file import YamlListFile

LAYOUTS = {
    "last": "- a: 1\n  ? key\n",
    "last, with no final newline": "- a: 1\n  ? key",
    "last, before comments": "- a: 1\n  ? key  # mine:\n\n# mine:\n",
    "last, with CRLF": "- a: 1\r\n  ? key\r\n",
    "first": "- ? key\n  a: 1\n",
    "with a colon and no value": "- a: 1\n  ? key\n  :\n",
    "with a value": "- a: 1\n  ? key\n  : value\n",
    "with a block as its value": "- a: 1\n  ? key\n  : - x\n    - y\n",
    "in brackets": "- {a: 1, ? key}\n",
}
CHANGES = {
    "add an entry": lambda old: old | {"b": "2"},
    "change another entry": lambda old: old | {"a": "2"},
    "remove another entry": lambda old: {"key": old["key"]},
    "set its value": lambda old: old | {"key": "新"},
    "remove it": lambda old: {"a": "1"},
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_record_with_an_explicit_key_can_be_edited(layout, change):
    file = YamlListFile(LAYOUTS[layout].encode())
    old = file.read(file.item_text(0))
    new = CHANGES[change](old)
    edited = file.edited(file.item_text(0), old, new)
    assert file.read(edited) == new
    assert edited.count(b"# mine:") == LAYOUTS[layout].count("# mine:")


@pytest.mark.parametrize("last_line", ["  ? key\n", "    ? key\n"], ids=["of the fact", "of its version"])
def test_a_note_revises_a_fact_that_ends_in_an_explicit_key(root, memory, last_line):
    path = write(root / "facts.yaml", "- fact: editor\n  history:\n  - date: 2026-03-02\n    value: vim\n" + last_line)
    memory.note("editor", "helix", tags=["tools"])
    assert history(memory, "editor") == ["vim", "helix"]
    assert last_line in path.read_text("utf-8")
