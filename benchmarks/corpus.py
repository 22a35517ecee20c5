"""Seeded stores for the speed benchmarks: short facts, half Chinese and half English, with Zipf-spread words."""

import json
import random
from itertools import accumulate
from typing import NamedTuple

COMMON_WORD, CHARACTER, SHARDS = "service", "的", 20


class Item(NamedTuple):
    subject: str
    value: str
    tags: list[str]


class Corpus:
    """`items` are the facts. Each of `rare_words` is in ten of them, and COMMON_WORD in half."""

    def __init__(self, count, seed=1):
        self._random = rng = random.Random(seed)
        syllables = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]
        self._english = list(dict.fromkeys("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(20_000)))
        letters, spread = [chr(0x4E00 + 6 * i) for i in range(3000)], _zipf(3000)
        self._chinese = ["".join(rng.choices(letters, cum_weights=spread, k=2)) for _ in self._english]
        self._spread = _zipf(len(self._english))
        self.rare_words = ["".join(rng.choices("jqxzy", k=3) + rng.choices(syllables, k=2)) for _ in range(count // 10)]
        self.items = [self.item(i, self.rare_words[i % len(self.rare_words)]) for i in range(count)]

    def words(self, chinese, count):
        return self._random.choices(self._chinese if chinese else self._english, cum_weights=self._spread, k=count)

    def item(self, number, rare=""):
        rng, tags = self._random, [f"topic{number % SHARDS}", *["team"] * (number % 3 == 0)]
        if rng.random() < 0.5:
            value = f"{''.join(self.words(True, 3))}{CHARACTER}{''.join(self.words(True, 2))} {rare}"
            return Item(f"{''.join(self.words(True, 2))} {number}", value, tags)
        value = f"the {' '.join(self.words(False, 3))} {COMMON_WORD} for {' '.join(self.words(False, 2))} {rare}"
        return Item(f"{' '.join(self.words(False, 2))} {number}", value, tags)

    def question(self):
        item = self._random.choice(self.items)
        subject = item.subject.rpartition(" ")[0]
        if subject.isascii():
            return f"What did we decide about the {subject} {COMMON_WORD} and its {item.value.split()[2]}?"
        return f"我们上次说{CHARACTER}{subject}和{item.value[2:6]}是什么？"

    def write_dshmem(self, folder, *, sharded):
        files = {}
        for number, item in enumerate(self.items):
            day = f"2026-{1 + number * 12 // len(self.items):02}-{1 + number % 28:02}"
            at = f"{day}T12:00:{number % 60:02}.000Z"
            subject, value, tags = (json.dumps(field, ensure_ascii=False) for field in item)
            files.setdefault(f"facts/{item.tags[0]}.yaml" if sharded else "facts.yaml", []).append(
                f'- id: "mem-{1790000000000 + number}-001"\n  fact: {subject}\n  since: "{day}"\n  tags: {tags}\n'
                f'  history:\n    - date: "{day}"\n      value: {value}\n      at: "{at}"\n  updated_at: "{at}"\n'
            )
        for name, records in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(records), "utf-8")

    def write_sessions(self, folder, sessions, messages):
        folder.mkdir(parents=True, exist_ok=True)
        for session in range(sessions):
            lines = (
                {
                    "role": ("user", "assistant")[i % 2],
                    "content": f"{self.question()} {self._random.choice(self.items).value}",
                }
                for i in range(messages)
            )
            (folder / f"s{session}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def _zipf(count):
    return list(accumulate(1 / (rank + 3) for rank in range(count)))
