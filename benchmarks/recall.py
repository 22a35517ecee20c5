"""Recall@5 on public data, through the public tools, beside two baselines; and how quiet auto-recall stays.

python benchmarks/recall.py DATA_FOLDER [--semantic]
"""

import argparse
import json
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean

from project_facts import FACTS, MESSAGES

from dshmem_core import Memory

SETS = {
    "English facts": "fact_en_locomo",
    "Chinese facts": "fact_zh_memdaily",
    "English turns": "transcript_en_locomo",
    "Chinese turns": "transcript_zh_memorybank",
    "PrefEval": "fact_en_prefeval",
    "Cross-language": "transcript_xl_memorybank",
}


@contextmanager
def scratch_memory(**settings):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "sessions").mkdir()
        places = {"cache_dir": root / "cache", "sessions_dir": root / "sessions"}
        with Memory(root / "memory", hosts=["files"], time_zone="UTC", **places, **settings) as memory:
            yield memory


def dshmem(strategy):
    @contextmanager
    def load(items, is_transcript):
        ids = defaultdict(list)
        with scratch_memory(recall=strategy) as memory:
            if is_transcript:
                sessions = defaultdict(list)
                for item in items:
                    role = "assistant" if item["speaker"] == "assistant" else "user"
                    line = {"role": role, "name": item["speaker"], "content": item["text"], "time": item["date"]}
                    sessions[item["session"]].append(json.dumps(line))
                    ids[f"files:{item['session']}#{len(sessions[item['session']])}"].append(item["id"])
                for name, lines in sessions.items():
                    (memory.settings.sessions_dir / f"{name}.jsonl").write_text("\n".join(lines) + "\n")
                yield lambda q: [id for one in memory.source(q, limit=5).data["messages"] for id in ids[one["ref"]]]
            else:
                for item in items:
                    ids[memory.note(item["text"], item["text"], date=item["date"]).data["id"]].append(item["id"])
                yield lambda q: [id for hit in memory.recall(q, limit=5).data["hits"] for id in ids[hit["id"]]]

    return load


@contextmanager
def whole_query(items, is_transcript):
    yield lambda q: [item["id"] for item in items if q.casefold() in item["text"].casefold()][:5]


@contextmanager
def fts5(items, is_transcript):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE items USING fts5(id UNINDEXED, text, tokenize=porter)")
        database.executemany("INSERT INTO items VALUES (?, ?)", [(item["id"], item["text"]) for item in items])
        query = "SELECT id FROM items WHERE items MATCH ? ORDER BY rank LIMIT 5"
        yield lambda q: [
            id for (id,) in database.execute(query, [" OR ".join(f'"{w}"' for w in re.findall(r"\w+", q))])
        ]


def stores(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_text("utf-8").splitlines()]


def recall_at_5(method, folder, name):
    shares = []
    for store in stores(folder, name):
        with method(store["items"], name.startswith("transcript")) as find:
            shares += [len(set(find(one["q"])) & set(one["gold"])) / len(one["gold"]) for one in store["queries"]]
    return 100 * mean(shares)


def auto_recall(folder, strategy):
    """The share of unrelated questions that are handed no value, and of messages that get the fact which they name."""
    unrelated = [
        q["q"] for name in ("fact_en_prefeval", "fact_zh_memdaily") for s in stores(folder, name) for q in s["queries"]
    ]
    with scratch_memory(recall=strategy) as memory:
        # Sessions that begin before the facts, so that their snapshots show none
        sessions = [memory.view(session=str(number)) for number in range(len(unrelated) + len(MESSAGES))]
        for session in sessions:
            session.snapshot()
        for subject, value in FACTS.items():
            memory.note(subject, value)

        def recalled(message):
            return sessions.pop().auto_recall(message)

        quiet = mean("\n- " not in recalled(question) for question in unrelated)
        found = mean(f"- {subject}:" in recalled(message) for subject, message in MESSAGES)
    return f"quiet on {quiet:.1%} of {len(unrelated)} questions; right on {found:.1%} of {len(MESSAGES)} messages"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", action="store_true", help="also the semantic strategy, which needs its extra")
    arguments = parser.parse_args()
    strategies = ["substring", "semantic"][: 1 + arguments.semantic]
    methods = {"Whole query as one substring": whole_query, "SQLite FTS5, porter": fts5}
    print("| | " + " | ".join(SETS) + " |\n" + "|---" * (len(SETS) + 1) + "|")
    for label, method in (methods | {f"`{name}`": dshmem(name) for name in strategies}).items():
        scores = (f"{recall_at_5(method, arguments.data, name):.1f}" for name in SETS.values())
        print(f"| {label} | {' | '.join(scores)} |", flush=True)
    for name in strategies:
        print(f"\nAuto-recall with {name}: {auto_recall(arguments.data, name)}")


if __name__ == "__main__":
    main()
