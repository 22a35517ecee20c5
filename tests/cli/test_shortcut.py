"""A line that is read without click means what click would take it for."""

import random

import click
import pytest

from dshmem_core.cli.app import dshmem
from dshmem_core.cli.context import Opener
from dshmem_core.cli.shortcut import read_simple_line
from dshmem_core.tools.table import built_in_tool
from dshmem_core.tools.tool import Tool
from dshmem_plugins.commands.hook import hook

TEXTS = [
    "release",
    "发布 分支",
    "",
    "5",
    "-",
    "--",
    "-x",
    "--help",
    "--json",
    "--memory-dir",
    "--project",
    "--on=start",
]


def as_click_reads(name, words):
    opener = Opener()
    command = dshmem.get_command(click.Context(dshmem), name)
    given = command.make_context(name, list(words), obj=opener).params
    return {key: value for key, value in given.items() if value not in (None, ())}, opener.memory_dir, opener.json


@pytest.mark.parametrize("name", ["recall", "source", "brief", "hook"])
def test_both_readers_agree_on_any_line_that_the_shortcut_takes(name, tmp_path):
    tool = Tool(name, hook) if name == "hook" else built_in_tool(f"memory_{name}")
    pieces = [[text] for text in TEXTS] + [["--memory-dir", str(tmp_path)]]
    for argument in tool.arguments.values():
        pieces += [[argument.option], [argument.option, "codex"], [argument.option, "--json"]]
    seeded = random.Random(20)
    taken = set()
    for _ in range(600):
        words = tuple(word for piece in seeded.choices(pieces, k=seeded.randint(0, 4)) for word in piece)
        opener = Opener()
        arguments = read_simple_line(list(words), tool, opener)
        if arguments is not None and words not in taken:
            taken.add(words)
            assert (arguments, opener.memory_dir, opener.json) == as_click_reads(name, words), words
    assert len(taken) >= 4
