import re

import pytest

from dshmem_core.cli.terminal import HIGHLIGHTS


@pytest.mark.parametrize("highlight", HIGHLIGHTS, ids=lambda highlight: highlight.name)
def test_each_highlight_finds_its_example_and_no_ordinary_line(highlight):
    assert re.search(highlight.pattern, highlight.example)
    assert not re.search(highlight.pattern, "- editor: helix")
