import subprocess
import sys

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support import cli, cli_json, values, write
from support.children import on_disk
from support.scale import times

from dshmem_core import Memory
from dshmem_core.base.errors import InputError
from dshmem_core.base.masking import may_hold_secret

AWKWARD = "\"'\\:#-?[]{},&*!|>%@`\n\r\t\0\x1b\x7f\x85\xa0\u2028\u2029\ufeff\ufffe\uffff 🚀é́ßİ中אا"
TEXT = st.text(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=30).filter(
    lambda text: text.strip() and not may_hold_secret(text)
)


@settings(
    max_examples=times(40, 2000),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(TEXT, TEXT, TEXT, TEXT)
@example(AWKWARD, AWKWARD + " ", "- a\n---\n# b\n...", "x\0pending")
@example("null", "~", "a: b # c", "\0retired")
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, subject, value, why, tag):
    root = tmp_path_factory.mktemp("memory")
    with Memory(root) as memory:
        memory.note(subject, "the value before")
        memory.note(subject, value, note=why, tags=[tag])
        memory.candidate(subject, note=why)
    with Memory(root, cache_dir=tmp_path_factory.mktemp("cache")) as memory:
        for query in (subject, value, why):
            (hit,) = memory.recall(query, tags=[tag]).data["hits"]
            assert (hit["fact"], hit["value"], hit["history"][1]["note"]) == (subject, value, why)
        assert hit["tags"] == [tag.strip()]
        assert [(one["fact"], one["note"]) for one in memory.candidates().data["candidates"]] == [(subject, why)]
    assert (subject, value) in on_disk(root)


@pytest.mark.parametrize("code_page", ["cp1252", "gbk"])
def test_pipes_carry_utf_8_whatever_the_code_page(code_page):
    env = {"PYTHONIOENCODING": code_page}
    assert "部署 Đ 🚀" in cli("note", "部署", "部署 Đ 🚀", env=env).stdout
    assert cli_json("recall", "部署", env=env)["hits"][0]["value"] == "部署 Đ 🚀"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"fact": "s" * 1001}, "fact .* limit is 1,000"),
        ({"value": "v" * 20_001}, "value .* limit is 20,000"),
        ({"note": "n" * 20_001}, "note .* limit is 20,000"),
        ({"tags": [str(i) for i in range(33)]}, "limit is 32"),
        ({"value": "half an emoji \ud83d"}, r"value holds a lone surrogate \(U\+D83D\)"),
        ({"tags": ["\udc80"]}, "tags has an item that holds a lone surrogate"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name(root, memory, arguments, said):
    with pytest.raises(InputError, match=said):
        memory.note(**{"fact": "a", "value": "b"} | arguments)
    assert not (root / "facts.yaml").exists()


def test_text_at_the_limits_is_stored_whole(memory):
    subject, value = "题" * 1000, "值" * 19_995 + "END-7"
    memory.note(subject, value, tags=[str(i) for i in range(32)])
    assert values(memory, "END-7") == {subject: value}
    with pytest.raises(InputError, match="tags has 33 items"):
        memory.note(subject, value, tags=["one more"])
    with pytest.raises(InputError, match="limit is 10,000"):
        memory.recall("q" * 10_001)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"  a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
HOSTILE = {
    "alias bomb": (f"- {BOMB}", "aliases expand past the limit"),
    "brackets": ("[" * 100_000, "limit of 32"),
    "brackets in a value": ("- fact: a\n  value: " + "[" * 100_000 + "]" * 100_000, "limit of 32"),
    "braces": ("- " + "{a: " * 100_000, "limit of 32"),
    "dashes": ("- " * 100_000, "limit of 32"),
    "a rule of hashes": ("- fact: a\n---\n" + "#" * 200 + "\nx", "more than one YAML document"),
}
# The child may use 200 MB and a few seconds of processor time, so that no clock has to be read.
_BOUNDED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
from dshmem_core import Memory
print(Memory().recall().text)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's resource limits")
def test_files_past_a_limit_are_refused_in_bounded_memory_and_the_rest_work(root):
    for name, (text, _) in HOSTILE.items():
        write(root / f"facts/{name}.yaml", text)
    with write(root / "facts/huge.yaml", "").open("r+b") as file:
        file.truncate(256 * 2**20 + 1)
    write(root / "facts.yaml", "- {fact: branch, value: stable}\n")
    done = subprocess.run([sys.executable, "-c", _BOUNDED], capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "branch: stable" in done.stdout, done.stderr
    warnings = cli_json("recall")["warnings"]
    for name, (_, said) in (HOSTILE | {"huge": ("", "limit of 256 MB")}).items():
        assert any(warning.startswith(f"facts/{name}.yaml, line") and said in warning for warning in warnings), name


@pytest.mark.parametrize(
    ("text", "said"),
    [("x:\n  " + BOMB, "aliases expand"), ("hosts: " + "[" * 100_000, "limit of 32")],
    ids=["bomb", "brackets"],
)
def test_the_settings_file_has_the_same_limits(root, text, said):
    write(root / "config.yaml", text)
    assert said in cli("recall", ok=False).stderr
