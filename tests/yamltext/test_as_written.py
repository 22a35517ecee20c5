"""The quick reading of an item gives what the parser gives, or leaves the item to it."""

import random

import pytest

from dshmem_core.yamltext.as_written import read_as_written
from dshmem_core.yamltext.edit import item_lines
from dshmem_core.yamltext.parse import Bare, load

RECORD = {
    "id": "mem-1",
    "fact": "发布分支",
    "tags": ["git", 'a", "b'],
    "cues": [],
    "history": [
        {"date": "2026-03-02", "value": 'say "no": C:\\temp\n\tand 😀', "note": ""},
        {"value": " stable ", "retired": Bare("true"), "files": ["a.py"]},
    ],
    "count": Bare("007"),
}
PIECES = [*"\"\\ \n\r\t:#-[],&*!'{}|\x85\u2028\ufeff\x7f\0中", "  ", "- ", "\\u", "\\/", "id", "history:\n", "null", ""]


def written(record):
    return "".join(f"{line}\n" for line in item_lines(record))


def test_what_we_write_is_read_quickly():
    assert read_as_written(written(RECORD).encode()) == RECORD


@pytest.mark.parametrize("text", [b'- fact: "\xff"\n', b'- fact: "a"\n  fact: "b"\n', b"- history:\n", b""])
def test_a_doubtful_item_is_left_to_the_parser(text):
    assert read_as_written(text) is None


def edited(text, chance):
    lines = text.splitlines(keepends=True)
    place = chance.randrange(len(lines))
    if chance.random() < 0.5:
        lines[place : place + chance.randint(0, 1)] = chance.sample(lines, chance.randint(0, 1))
        return "".join(lines)
    start = chance.randrange(len(text))
    return text[:start] + chance.choice(PIECES) + text[start + chance.randint(0, 3) :]


def test_an_edited_item_reads_as_the_parser_reads_it():
    chance = random.Random(1)
    read_quickly = 0
    for _ in range(5_000):
        text = written(RECORD)
        for _ in range(chance.randint(1, 3)):
            text = edited(text, chance)
        record = read_as_written(text.encode())
        if record is not None:
            read_quickly += 1
            assert load(text.encode()) == [record], text
    assert read_quickly > 500
