"""A seeded memory with a bit of everything: kinds, cues, projects, histories, quotes, candidates and forgotten facts.

Its words are those of corpus.py, half Chinese and half English, and mean nothing.
"""

import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from corpus import CHARACTER, SHARDS, Corpus

from dshmem_core.plugin import fold

PROJECT = "example.org/team/shop"  # where the callers work
FORGOTTEN = 100  # facts, beside the others
SESSIONS = 20
MESSAGES = 100  # in each session

# Each value stands as often as it is to be drawn.
_PROJECTS = ["", "", PROJECT, PROJECT, PROJECT, *(f"example.org/team/app{number}" for number in range(5))]
_KINDS = ["rule", "lesson", "lesson", "", "", *["fact"] * 5]
_VERSIONS = [1, 1, 1, 1, 1, 1, 1, 2, 2, 5]
_DAYS = 365  # over which the facts were noted


class MixedStore:
    """`facts` are the records as they stand in the files, and `own` those of PROJECT that are not forgotten."""

    def __init__(self, count, seed):
        self._random = random.Random(seed)
        self._corpus = Corpus(10, seed)
        self._now = datetime.now(UTC)
        self._subjects = set()
        self.facts = [self._fact(number) for number in range(count + FORGOTTEN)]
        for fact in self._random.sample(self.facts, FORGOTTEN):
            fact["forgotten_at"] = _time(self._now - timedelta(days=1))
        remembered = [fact for fact in self.facts if "forgotten_at" not in fact]
        for fact in self._random.sample(remembered, 5):
            fact["tags"].append("pinned")
        self.own = [fact for fact in remembered if fact.get("project") == PROJECT]

    def phrase(self, fewest, most, chinese=None):
        if chinese is None:
            chinese = self._random.random() < 0.5
        words = self._corpus.words(chinese, self._random.randint(fewest, most))
        return ("" if chinese else " ").join(words)

    def sentence(self, chinese=None):
        if chinese is None:
            chinese = self._random.random() < 0.5
        first, second, third = (self.phrase(2, 5, chinese) for _ in range(3))
        return f"{first}{CHARACTER}{second}，{third}。" if chinese else f"The {first} is in {second}, with {third}."

    def cues(self, chinese=None):
        return [self.phrase(1, 2, chinese) for _ in range(6)]

    def day(self, days_from_now):
        return (self._now + timedelta(days=days_from_now)).date().isoformat()

    def _fact(self, number):
        rng = self._random
        chinese = rng.random() < 0.5
        fact = {"id": f"mem-{1790000000000 + number}-001", "fact": self._new_subject(chinese)}
        fact["tags"] = [f"topic{rng.randrange(SHARDS)}"]
        fact["kind"] = rng.choice(_KINDS)
        fact["cues"] = self.cues(chinese) if fact["kind"] else []
        fact["project"] = rng.choice(_PROJECTS)
        ages = sorted((rng.uniform(2, _DAYS) for _ in range(rng.choice(_VERSIONS))), reverse=True)
        fact["history"] = [self._version(self._now - timedelta(days=age), chinese) for age in ages]
        if rng.random() < 0.03:
            fact["history"][-1]["until"] = self.day(rng.randint(-30, 90))
        return {key: value for key, value in fact.items() if value}

    def _new_subject(self, chinese):
        subject = self.phrase(2, 4, chinese)
        while fold(subject) in self._subjects:
            subject = self.phrase(2, 4, chinese)
        self._subjects.add(fold(subject))
        return subject

    def _version(self, moment, chinese):
        rng = self._random
        version = {"date": moment.date().isoformat(), "value": self.sentence(chinese), "at": _time(moment)}
        if rng.random() < 0.5:  # the organizer found it, mostly in a session whose log has gone since
            version["ref"] = f"files:s{rng.randrange(50 * SESSIONS)}#{rng.randrange(0, MESSAGES, 2)}"
            version["quote"] = self.sentence(chinese)
        return version

    def some_fact(self):
        return self._random.choice(self.own)

    def question(self):
        subject = self.some_fact()["fact"]
        if subject.isascii():
            return f"What did we decide about the {subject} and its {self.phrase(1, 2, False)}?"
        return f"我们上次说{CHARACTER}{subject}和{self.phrase(1, 2, True)}是什么？"

    def failure(self):
        """A failed command's output, with the words of a lesson among other lines."""
        lesson = self._random.choice([fact for fact in self.own if fact.get("kind") == "lesson"])
        lines = [f"step {number}: {self.phrase(3, 6, False)}" for number in range(30)]
        return "\n".join([*lines, f"Error: {lesson['history'][-1]['value']}"])

    def write(self, folder):
        """Make `memory`, `sessions`, the repository `work`, and a file to import."""
        files = defaultdict(list)
        for fact in self.facts:
            files[f"memory/facts/{fact['tags'][0]}.yaml"] += _item(fact)
        for number in range(len(self.facts) // 20):
            seen = self.day(-self._random.randrange(30))
            candidate = {"id": f"cand-{number}", "fact": self.sentence(), "first_seen": seen, "last_seen": seen}
            files["memory/candidates.yaml"] += _item(candidate)
        files["memory/brief.md"] = [f"<!-- updated {self.day(-1)} -->", *(f"- {self.sentence()}" for _ in range(15))]
        files["work/.git/config"] = ['[remote "origin"]', f"url = https://{PROJECT}.git"]
        files["work/.git/HEAD"] = ["ref: refs/heads/main"]
        for session in range(SESSIONS):
            start = self._now - timedelta(days=SESSIONS - session)
            messages = [self._message(start, number, folder / "work") for number in range(MESSAGES)]
            files[f"sessions/s{session}.jsonl"] = list(map(json.dumps, messages))
        for number in range(100):
            entity = {"name": f"{self.phrase(1, 2)} {number}", "entityType": "note", "observations": [self.sentence()]}
            files["import.jsonl"].append(json.dumps({"type": "entity"} | entity))
        for name, lines in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def _message(self, start, number, cwd):
        text = " ".join(self.sentence() for _ in range(3)) if number % 2 else self.question()
        role = "assistant" if number % 2 else "user"
        return {"role": role, "content": text, "time": _time(start + timedelta(minutes=number)), "cwd": str(cwd)}


def _time(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _item(record):
    """The lines of a record or a version, laid out as dshmem writes them."""
    lines = []
    for key, value in record.items():
        if key == "history":
            lines += ["history:", *(f"  {line}" for version in value for line in _item(version))]
        else:
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
