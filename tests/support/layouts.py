"""Writes records as YAML in the many ways that people do."""

import json
import re

TEXTS = [
    "stable",
    "发布分支",
    "1.10",
    "https://a.org:80/b",
    "no",
    "a: b # c",
    "it's",
    "x}, {y",
    "🚀 up",
    "two\nlines\n",
    "one\n\n- two",
    "# h\n\n",
]


class Typist:
    """Types values in a layout that `random` picks. `comments` holds those that it has written."""

    def __init__(self, random):
        self.random, self.comments = random, []

    def comment(self, chance=0.2):
        if self.random.random() > chance:
            return ""
        self.comments.append(f"# 注{len(self.comments)}{self.random.choice(['.', ', }', ' - [x]', ' ,'])}")
        return " " + self.comments[-1]

    def gap(self, column):
        comment = self.comment(0.1).strip()
        return comment and " " * self.random.choice([0, column]) + comment + "\n" * self.random.choice([1, 1, 2])

    def scalar(self, text):
        forms = [json.dumps(text, ensure_ascii=False)]
        if "\n" not in text:
            forms += ["'" + text.replace("'", "''") + "'"] + [text] * 2 * bool(
                re.fullmatch(r"\w([\w .'/-]|:\S)*", text)
            )
        return self.random.choice(forms)

    def flow(self, value, column):
        if isinstance(value, str):
            return self.scalar(value)
        if isinstance(value, dict):
            ends, items = "{}", [f"{self.scalar(key)}: {self.flow(item, column)}" for key, item in value.items()]
        else:
            ends, items = "[]", [self.flow(item, column) for item in value]
        return self.bracketed(ends, items, column)

    def bracketed(self, ends, items, column):
        if self.random.random() < 0.7:
            return ends[0] + ", ".join(items) + ends[1]
        commas = [","] * (len(items) - 1) + [self.random.choice(["", ","])]
        lines = [ends[0], *map(str.__add__, items, commas)]
        return "".join(f"{line}{self.comment()}\n{' ' * (column + 1)}" for line in lines) + ends[1]

    def after(self, value, column, in_list=False):
        """What follows a key's colon, or a dash, that stands at `column`."""
        random, step = self.random, self.random.choice([2, 2, 4])
        if isinstance(value, str) and value.strip() and random.random() < (0.7 if "\n" in value else 0.1):
            style = "|+" if value.endswith("\n\n") else "|" if value.endswith("\n") else "|-"
            lines = "".join(" " * (column + step) * bool(line) + line + "\n" for line in value.splitlines())
            return f" {style if chr(10) in value else random.choice(['|-', '>-'])}{self.comment()}\n{lines}"
        if value == "" and random.random() < 0.5:
            return self.comment() + "\n"
        if isinstance(value, str) or not value or random.random() < 0.2:
            return f" {self.flow(value, column)}{self.comment()}\n"
        if in_list and isinstance(value, dict) and random.random() < 0.85:
            return self.block(value, column + step, False)[column + 1 :]
        step = random.choice([0, step]) if isinstance(value, list) and not in_list else step
        return f"{self.comment()}\n{self.block(value, column + step)}"

    def block(self, value, column, lead=True):
        pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        return "".join(
            (self.gap(column) if i or lead else "")
            + " " * column
            + (f"{self.scalar(key)}:" if key else "-")
            + self.after(item, column, key is None)
            for i, (key, item) in enumerate(pairs)
        )

    def file(self, records):
        """The bytes of a list file."""
        random = self.random
        head = random.choice(["", "", "---\n", "%YAML 1.2\n---\n", "\n"]) + self.gap(0)
        if not records or random.random() < 0.2:
            body = self.bracketed("[]", [self.flow(record, 1) for record in records], 0) + self.comment() + "\n"
        else:
            cut, column = random.choice([0] * 9 + [len(records) // 2]), random.choice([0, 0, 2, 4])
            body = self.block(records[:cut], column) + "---\n" * bool(cut) + self.block(records[cut:], column)
        text = head + body + random.choice(["", "", "", "...\n", "---\n"]) + self.gap(0)
        if not text.endswith("\n\n") and random.random() < 0.2:
            text = text[:-1]
        return (random.choice(["", "", "\ufeff"]) + text.replace("\n", random.choice(["\n", "\r\n"]))).encode()


def shuffled(random, mapping):
    return dict(random.sample(list(mapping.items()), len(mapping)))


def a_version(random, day):
    more = {key: random.choice(TEXTS) for key in ("note", "mine") if random.random() < 0.3}
    return shuffled(random, {"date": f"2026-03-{day:02}", "value": random.choice(TEXTS)} | more)


def a_fact(random, subject):
    """A record in the short or the long form, with keys of the person's own."""
    optional = {
        "id": f"id-{subject}",
        "tags": random.choice(["", "git", [], ["git"], ["ops", "工具"]]),
        "owner": random.choice([{"name": "ops", "rota": ["a", "b"]}, {}, *TEXTS]),
    }
    record = {"fact": subject} | {key: value for key, value in optional.items() if random.random() < 0.6}
    if random.random() < 0.4:
        return shuffled(random, record | a_version(random, 10))
    return shuffled(random, record | {"history": [a_version(random, 10 + 4 * i) for i in range(random.randint(1, 3))]})
