"""The semantic strategy on the real model. CI installs the extra; elsewhere these are skipped without it."""

import os
import shutil
from importlib.util import find_spec

import pytest
from support import cli, values, write

from dshmem_core.testing import check_recall, write_session

needs_extra = pytest.mark.skipif(
    not (find_spec("sentence_transformers") or os.environ.get("CI")), reason="needs the semantic extra"
)


@pytest.fixture(autouse=True)
def hub(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME") or str(tmp_path_factory.getbasetemp() / "hub"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")


@needs_extra
@pytest.mark.filterwarnings("ignore")  # those of torch and transformers
def test_meaning_is_found_across_languages_and_each_vector_is_computed_once(open_memory, home):
    computed = []

    def opened():
        return open_memory(
            recall="semantic", progress=lambda label, done, _: "vectors" in label and computed.append(done)
        )

    memory = opened()
    for subject, value in {"宠物": "家里养了一只猫", "diet": "I never eat meat", "CI": "Buildkite", "x7": "qq"}.items():
        memory.note(subject, value)
    questions = ["What animal lives with me?", "推荐一家素食餐厅", "ldki"]
    answers = [memory.recall(question) for question in questions]
    assert [answer.data["hits"][0]["fact"] for answer in answers] == ["宠物", "diet", "CI"]
    assert [answer.data["warnings"] for answer in answers] == [[]] * 3
    assert [opened().recall(questions[0])] == answers[:1]
    memory.note("sport", "I go running every morning")
    assert next(iter(values(memory, "我喜欢什么运动？"))) == "sport"
    assert computed == [4, 1]

    write_session(memory, "s", "帮我订明天去上海的火车票", "the build is red again")
    assert memory.source("travelling by rail").data["messages"][0]["ref"] == "files:s#1"
    before = memory.recall(questions[0])
    (vectors,) = (home / "cache").rglob("vectors.sqlite")
    write(vectors, b"garbage" * 1000)
    assert opened().recall(questions[0]) == before
    shutil.rmtree(home / "cache")
    assert memory.recall(questions[0]) == before
    check_recall("semantic")


def test_without_the_extra_choosing_it_says_what_to_install(memory, home):
    memory.note("editor", "helix")
    write(
        home / "absent/sentence_transformers.py", "raise ModuleNotFoundError('No module named sentence_transformers')"
    )
    shown = cli("recall", "editor", env={"DSHMEM_RECALL": "semantic", "PYTHONPATH": home / "absent"}).stdout
    assert 'pip install ".[semantic]"' in shown
    assert "editor: helix" in shown
