"""Ranking must not get worse unnoticed. The benchmark's figures have floors, and each signal has a case of its own."""

import json

import pytest
from support import values, write

from benchmarks import lives

# A little short of what `python benchmarks/lives.py` prints. Raise them when it prints more.
FLOORS = {
    "shop-en": lives.Scores(handed=74.5, named=93.5, quiet=97, bytes=450, recall_at_5=79),
    "booking-zh": lives.Scores(handed=74.5, named=91.5, quiet=74.5, bytes=480, recall_at_5=77.5),
}


@pytest.mark.parametrize("person", FLOORS)
def test_the_memory_that_a_message_needs_reaches_the_model(person):
    with lives.remembering(person) as memory:
        scores = lives.measure(memory, person)
    floor = FLOORS[person]
    assert scores.handed >= floor.handed
    assert scores.named >= floor.named
    assert scores.quiet >= floor.quiet
    assert scores.bytes <= floor.bytes
    assert scores.recall_at_5 >= floor.recall_at_5


# In each case the fact that should win is older than its rival, which a tie would put first. People are invented.
FACT_CASES = {
    "the subject counts more than the value": (
        "kafka trouble",
        [{"fact": "kafka", "value": "aaaa bb"}, {"fact": "bbbbb", "value": "kafka a"}],
    ),
    "a cue counts more than a note": (
        "lunch plans",
        [{"fact": "a", "value": "x", "cues": ["lunch"]}, {"fact": "b", "value": "x", "note": "lunch"}],
    ),
    "a short fact beats a long one": (
        "kafka trouble",
        [{"fact": "a", "value": "kafka"}, {"fact": "b", "value": "kafka " + "and more " * 30}],
    ),
    "an everyday word counts little": (
        "a quick kafka",
        [{"fact": "a", "value": "kafka"}, {"fact": "b", "value": "quick"}],
    ),
    "a short number counts little": (
        "kafka 17",
        [{"fact": "a", "value": "kafka"}, {"fact": "b", "value": "17"}],
    ),
    "a word of a path counts little": (
        "kafka in /srv/shop/app",
        [{"fact": "a", "value": "kafka"}, {"fact": "b", "value": "shop"}],
    ),
    "the question counts more than the remarks around it": (
        "Redis annoyed me. Where is kafka?",
        [{"fact": "a", "value": "kafka"}, {"fact": "b", "value": "redis"}],
    ),
    "one long Chinese word counts less than three short ones": (
        "分布式事务 退款 订单 库存",
        [{"fact": "a", "value": "退款订单库存"}, {"fact": "b", "value": "分布式事务锁"}],
    ),
    "facts with the same tag lift one another": (
        "kafka lag",
        [
            {"fact": "a", "value": "kafka", "tags": ["queue"]},
            {"fact": "b", "value": "kafka", "tags": ["other"]},
            {"fact": "c", "value": "lag", "tags": ["queue"]},
        ],
    ),
    "facts of the same day lift one another": (
        "kafka lag",
        [
            {"fact": "a", "value": "kafka", "date": "2025-01-01"},
            {"fact": "b", "value": "kafka"},
            {"fact": "c", "value": "lag", "date": "2025-01-01"},
        ],
    ),
    "a second step leads from the best hit": (
        "where does my sister work",
        [
            {"fact": "a", "value": "Mirela works at a bank"},
            {"fact": "b", "value": "Dorran works at a mill"},
            {"fact": "sister", "value": "Mirela"},
        ],
    ),
    "the first places answer each sentence": (
        "Which kafka topic? And redis?",
        [
            {"fact": "a", "value": "redis"},
            {"fact": "b", "value": "kafka topic"},
            {"fact": "kafka topic", "value": "z"},
        ],
    ),
}


@pytest.mark.parametrize("case", FACT_CASES)
def test_a_signal_for_facts(memory, case):
    query, notes = FACT_CASES[case]
    for number in range(20):
        memory.note(f"filler {number}", "nothing", date="2020-01-01")
    for day, note in enumerate(notes, 1):
        memory.call("memory_note", {"date": f"2026-01-0{day}"} | note)
    order = list(values(memory, query))
    assert order.index(notes[0]["fact"]) < order.index(notes[1]["fact"])


# Each case has sessions of (speaker, text), oldest first. The first message of the first must beat that of the second.
MESSAGE_CASES = {
    "a neighbour's words count": (
        "kafka lag",
        [[("", "kafka"), ("", "lag"), *[("", "so")] * 3], [("", "kafka"), *[("", "so")] * 3, ("", "lag")]],
    ),
    "the whole session's words count": (
        "kafka lag",
        [[("", "kafka"), *[("", "so")] * 3, ("", "lag")], [("", "kafka")]],
    ),
    "the speaker whom the query names counts": (
        "what did Mirela say of kafka",
        [[("Mirela", "kafka")], [("Dorran", "kafka")]],
    ),
    "a very short message counts less": (
        "kafka trouble",
        [[("", "kafka is what we moved to")], [("", "kafka")], [("", "kafka " + "and more " * 200)]],
    ),
}


@pytest.mark.parametrize("case", MESSAGE_CASES)
def test_a_signal_for_messages(memory, home, case):
    query, sessions = MESSAGE_CASES[case]
    for day, session in enumerate(sessions, 1):
        time = f"2026-01-0{day}T00:00:00Z"
        lines = [json.dumps({"role": "user", "name": name, "content": text, "time": time}) for name, text in session]
        write(home / f"sessions/{day}.jsonl", "\n".join(lines) + "\n")
    order = [message["ref"] for message in memory.source(query, limit=20).data["messages"]]
    assert order.index("files:1#1") < order.index("files:2#1")
