"""Reading YAML: the hints for common mistakes, colons in brackets, merge keys, and where ruamel is imported."""

import ast

import pytest
from support import REPOSITORY

from dshmem_core import DamagedError
from dshmem_core.yamltext.hints import HINTS
from dshmem_core.yamltext.list_file import YamlListFile
from dshmem_core.yamltext.parse import Anchors, load


@pytest.mark.parametrize("hint", HINTS, ids=lambda hint: hint.name)
def test_each_common_mistake_gets_its_advice(hint):
    with pytest.raises(DamagedError) as caught:
        load(hint.example.encode())
    assert str(caught.value).endswith(f"; {hint.advice}")


def test_a_quote_left_open_is_reported_on_its_own_line():
    with pytest.raises(DamagedError, match="a quote is not closed") as caught:
        load(b'- fact: editor\n  value: "helix\n  note: "since May"\n')
    assert caught.value.line == 2


@pytest.mark.parametrize("bad_byte", [b"\xff", b"\x01"])
def test_a_byte_order_mark_does_not_shift_the_line_of_a_bad_byte(bad_byte):
    with pytest.raises(DamagedError) as caught:
        load(b"\xef\xbb\xbf- a\n- " + bad_byte)
    assert caught.value.line == 2


def test_a_colon_inside_brackets_is_kept_in_values_keys_and_anchors():
    anchors = Anchors()
    assert load(b"- &links [https://a.org, {12:30: lunch}]\n", anchors) == [["https://a.org", {"12:30": "lunch"}]]
    assert load(b"- *links\n", anchors) == [["https://a.org", {"12:30": "lunch"}]]


def test_a_mappings_own_entries_win_over_merged_ones_and_earlier_over_later():
    assert load(b"{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 0}") == {"a": "0", "b": "1", "c": "2"}


def test_the_line_of_a_record_is_right_in_whatever_order_it_is_asked():
    file = YamlListFile(b"# head\n- a: 1\n  b: 2\n- c: 3\n\n- d: 4\n")
    assert [file.line(position) for position in (1, 2, 0, 2, 1)] == [4, 6, 2, 6, 4]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_only_one_module_imports_ruamel():
    users = set()
    for package in ("hookspecs", "dshmem_core", "dshmem_plugins"):
        for path in (REPOSITORY / package).rglob("*.py"):
            if any("ruamel" in module for module in imported_modules(path)):
                users.add(path.relative_to(REPOSITORY).as_posix())
    assert users == {"dshmem_core/yamltext/libyaml.py"}
