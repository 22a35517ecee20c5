"""The semantic strategy on the real model. CI installs the extra; elsewhere these are skipped without it."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from threading import Barrier, Lock

import pytest
from support import cli, values, write

from dshmem_core.plugin import Offer, hookimpl
from dshmem_core.testing import check_recall, write_session
from dshmem_plugins.recall import semantic

pytestmark = pytest.mark.slow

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


class SharedStrategy:
    """A plugin that hands the same semantic strategy to every memory."""

    def __init__(self):
        self.strategy = semantic.build()

    @hookimpl
    def dshmem_recall_strategies(self):
        yield Offer("shared", build=lambda: self.strategy, api=1)


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the real model has encoded. The model fails if two threads are in it at once."""
    from sentence_transformers import SentenceTransformer

    real_encode = SentenceTransformer.encode
    in_use = Lock()
    encoded = []

    def encode(model, texts, **options):
        assert in_use.acquire(blocking=False), "two threads are in the model"
        try:
            encoded.extend(texts)
            return real_encode(model, texts, **options)
        finally:
            in_use.release()

    monkeypatch.setattr(SentenceTransformer, "encode", encode)
    return encoded


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_threads_get_the_right_answers_and_compute_each_vector_once(open_memory, home, encoded):
    plugin = SharedStrategy()

    def opened(name):
        return open_memory(memory_dir=home / name, plugins=[plugin], recall="shared")

    # Two directories, so that one id means a different fact in each, and the threads replace each other's matrix.
    opened("first").note("宠物", "家里养了一只猫")
    opened("first").note("diet", "I never eat meat")
    opened("second").note("car", "I drive a red hatchback")
    opened("second").note("dog", "A beagle sleeps on my sofa")
    searches = [
        (opened("first"), "What animal lives with me?", "宠物"),
        (opened("first"), "推荐一家素食餐厅", "diet"),
        (opened("second"), "我养了什么动物？", "dog"),
        (opened("second"), "我开什么汽车？", "car"),
    ]
    together = Barrier(len(searches))

    def search(memory, question):
        together.wait()
        return [memory.recall(question).data for _ in range(5)]

    with ThreadPoolExecutor(len(searches)) as pool:
        futures = {subject: pool.submit(search, memory, question) for memory, question, subject in searches}
    for subject, future in futures.items():
        for answer in future.result():
            assert answer["warnings"] == []
            assert answer["hits"][0]["fact"] == subject
    encoded_subjects = [text.partition(": ")[0] for text in encoded if ": " in text]
    assert sorted(encoded_subjects) == ["car", "diet", "dog", "宠物"]


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_vector_file_is_logged_and_replaced(open_memory, home, caplog):
    memory = open_memory(recall="semantic")
    memory.note("diet", "I never eat meat")
    memory.recall("vegetarian")
    (vectors,) = (home / "cache").rglob("vectors.sqlite")
    write(vectors, b"garbage" * 1000)

    memory.note("宠物", "家里养了一只猫")
    assert next(iter(values(memory, "What animal lives with me?"))) == "宠物"
    assert f"Reading the vectors in {vectors} failed" in caplog.text
    assert "file is not a database" in caplog.text
    assert vectors.read_bytes().startswith(b"SQLite format 3")


def test_without_the_extra_choosing_it_says_what_to_install(memory, home):
    memory.note("editor", "helix")
    write(
        home / "absent/sentence_transformers.py", "raise ModuleNotFoundError('No module named sentence_transformers')"
    )
    shown = cli("recall", "editor", env={"DSHMEM_RECALL": "semantic", "PYTHONPATH": home / "absent"}).stdout
    assert 'pip install ".[semantic]"' in shown
    assert "editor: helix" in shown
