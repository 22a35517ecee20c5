import json
import random
import shutil

import pytest
from support import values, write

from dshmem_core.plugin import fold
from dshmem_core.tools.recall import NEXT_STEPS
from dshmem_core.tools.staleness import STALE


def store(root, facts, file="facts.yaml"):
    write(root / file, "".join(f"- {json.dumps({'fact': k, 'value': v}, ensure_ascii=False)}\n" for k, v in facts))


@pytest.mark.parametrize("count", [40, 300])
def test_every_fact_that_contains_the_query_is_found_and_comes_first(open_memory, root, count):
    rng = random.Random(count)
    parts = [*"发布分支猫ｶ한🚀+#/._-%*\"'", " ", " ", "a", "ab", "Deploy", "ß", "ﬁx", "10", "v1", "é", "привет", "ไทย"]
    facts = {f"{i} " + "".join(rng.choices(parts, k=3)): "".join(rng.choices(parts, k=9)) + "." for i in range(count)}
    store(root, facts.items())
    ranked, exact = open_memory(), open_memory(recall={"use": "substring", "match": "exact"})
    for _ in range(300):
        text = rng.choice(list(facts.values()))
        start = rng.randrange(len(text))
        if query := text[start : start + rng.randint(1, 7)].strip():
            expected = {k for k, v in facts.items() if fold(query) in fold(k) or fold(query) in fold(v)}
            assert exact.recall(query).data["total"] == len(expected), query
            assert set(list(values(ranked, query))[: len(expected)]) <= expected, query
            assert ranked.recall(query).data["total"] >= len(expected)


def test_answers_do_not_depend_on_how_the_cache_came_about(open_memory, home):
    rng, memory = random.Random(5), open_memory()
    words = [f"{a}{b}" for a in ("cache", "queue", "deploy", "发布", "周报") for b in ("", "s", "ing", "格式", "er")]
    for _ in range(400):
        subject, value = f"{rng.choice(words)} {rng.randrange(12)}", " ".join(rng.choices(words, k=4))
        memory.note(subject, value, date=f"2026-01-{rng.randint(1, 3):02}")
    queries = [" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(40)]
    before = [memory.recall(query) for query in queries]
    shutil.rmtree(home / "cache")
    assert [open_memory().recall(query) for query in queries] == before


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("灰度", "灰度发布安排在周四晚上"),
        ("什么时候发布", "灰度发布安排在周四晚上"),
        ("猫", "家里养了猫"),
        ("我的猫叫什么？", "家里养了猫"),
        ("When are we deploying?", "We deployed on Fridays"),
        ("which postgres do we run", "PostgreSQL 16 holds the orders"),
        ("how is the C++ code built?", "C++ builds with Bazel"),
        ("a/b#c", "See a/b#c"),
        ("is it snake_case?", "Columns are snake_case"),
        ("v1.10", "Pinned at v1.10"),
        ("50%", "Roll out to 50%"),
    ],
)
def test_questions_and_names_find_the_right_fact_first(memory, root, query, first):
    texts = """灰度发布安排在周四晚上|家里养了猫|We deployed on Fridays|PostgreSQL 16 holds the orders
        |C++ builds with Bazel|C builds with make|See a/b#c|See a b c|Columns are snake_case|A snake in a case
        |Pinned at v1.10|Was v1.1 for 10|Roll out to 50%|50 seats"""
    store(root, [(text.strip(), text.strip()) for text in texts.split("|")])
    assert next(iter(values(memory, query))) == first


def test_subjects_beat_values_which_beat_notes_and_old_values(memory, root):
    store(root, [(f"filler {i}", "redis") for i in range(700)], "facts/many.yaml")
    memory.note("redis cluster", "three nodes", date="2020-01-01")
    assert next(iter(values(memory, "redis"))) == "redis cluster"
    assert memory.recall("redis").data["total"] == 701
    memory.note("kafka version", "3")
    memory.note("queue", "kafka")
    memory.note("bus", "kafka")
    memory.note("bus", "nats")
    assert (
        list(values(memory, "kafka")) == list(values(memory, "do we have kafka?")) == ["kafka version", "queue", "bus"]
    )


def test_only_common_words_are_no_match_and_weak_matches_say_so(memory):
    memory.note("the editor", "it is helix")
    memory.note("我的周报", "是用表格写的")
    for query in ("what is the weather", "我的车是什么颜色的", "%", "NOT OR *"):
        result = memory.recall(query)
        assert (result.data["total"], NEXT_STEPS in result.text) == (0, True)
    weak = memory.recall("helix shaped staircase in the old lighthouse")
    assert "only weak matches" in weak.text
    assert NEXT_STEPS in weak.text
    assert NEXT_STEPS not in memory.recall("which editor do I use?").text


def test_as_of_gives_the_value_then_and_the_reply_shows_when_and_why_it_changed(memory):
    memory.note("ci", "Buildkite", date="2026-06-01", note="cheaper")
    memory.note("ci", "Jenkins", date="2026-01-10")
    assert [values(memory, "ci", as_of=day) for day in ("2026-01-09", "2026/3/1", "2026-06-01", None)] == [
        {},
        {"ci": "Jenkins"},
        {"ci": "Buildkite"},
        {"ci": "Buildkite"},
    ]
    assert "2026-01-10 Jenkins\n  2026-06-01 Buildkite (cheaper)" in memory.recall("ci").text


def test_a_question_finds_a_subject_that_is_one_character_or_looks_like_a_common_word(memory):
    memory.note("猫", "叫咪咪")
    memory.note("IT contact", "the help desk")
    assert [list(values(memory, query)) for query in ("我家猫叫啥", "who do I call in IT?")] == [["猫"], ["IT contact"]]


def test_an_old_version_that_matches_is_shown(memory):
    for value in ("Travis", *"abcdefg"):
        memory.note("ci", value)
    assert "Travis" in memory.recall("travis").text


def test_filters_apply_before_the_limit(memory, root):
    store(root, [(f"deploy {i}", "deploy") for i in range(900)])
    memory.note("old", "we deploy rarely, and this is a long value", tags=["Ops"], date="2020-01-01")
    assert list(values(memory, "deploy", tags=["x", "ops"], limit=1)) == ["old"]
    assert list(values(memory, tags=["ops"])) == ["old"]
    assert memory.recall().data["total"] == 901


@pytest.mark.parametrize(
    ("subject", "value", "reminded"),
    [
        *[("x", text, True) for text in ("/srv/app", "in setup.cfg", "C:\\work", "DEBUG=1", "src/app/main", ".env")],
        ("api port", "7001", True),
        ("端口", "7001", True),
        *[("weekly report", text, False) for text in ("Fridays, e.g. at 9:30.", "CI/CD and/or me", "周五下午发")],
    ],
)
def test_the_stale_reminder_closes_only_a_reply_with_paths_or_configuration(memory, subject, value, reminded):
    memory.note(subject, value)
    assert memory.recall(subject).text.endswith(STALE) == reminded


def test_a_reply_is_bounded_and_says_what_it_left_out(memory, root):
    store(root, [("flood huge", "长" * 17_000), *((f"flood {i}", "x" * 300) for i in range(5000))])
    result = memory.recall("flood", limit=100)
    assert len(result.text.encode()) < 13_000
    assert f"{5001 - result.text.count('- flood'):,} more left out" in result.text
    assert "more characters" in memory.recall("flood huge").text


def test_a_ten_hit_reply_is_small(memory):
    for i in range(10):
        memory.note(f"service {i} owner", "the payments team, on floor two", tags=["team", "billing"])
    assert len(memory.recall("owner").text.encode()) < 1300


def test_auto_recall_adds_at_most_three_strong_current_facts_that_the_snapshot_lacks(memory, open_memory):
    memory.note("release branch", "stable")
    session = memory.view(session="s")
    session.snapshot()
    for name in ("editor", "shell", "linter", "database", "standup"):
        memory.note(name, f"our {name} value")
    memory.note("standup", retire=True)
    assert session.auto_recall("editor, shell, linter and database?").count("\n- ") == 3
    for name in ("pager", "terminal"):
        memory.note(name, f"our {name} value")
    assert "- pager:" in session.auto_recall("x " * 20_000 + "how do I set up my pager?")
    assert "- terminal:" in open_memory(session="s").auto_recall("how do I set up my terminal?")
    memory.note("Go version", "1.22")
    for message in (
        "our",
        "ok",
        "1",
        "go on",
        "merge the release branch",
        "when is standup",
        "a course on data analysis",
        "",
    ):
        assert "\n- " not in session.auto_recall(message)
    assert open_memory(session="s", auto_recall=False).auto_recall("my editor") == ""
