"""Measures masking: how many labelled secrets reach the files, and how many harmless notes are changed.

Run it as `python benchmarks/masking.py CASES.jsonl ...`. Each line of a file has a `fact` and a `value`. A value with
`{S}` in it holds a secret there, of the `sort` "password" or "token", and may give an `example` of one. Any other
value must be stored as typed.
"""

import argparse
import json
import re
import string
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from dshmem_core import Memory

PART = 4  # characters of a secret in a row that count as a leak
WORDS = ("maple", "tiger", "orbit", "velvet", "cactus", "harbor", "pickle", "thunder", "walnut", "falcon", "meadow")
STAMPS = r"mem-\d+-\d+|\d{4}-\d\d-\d\d(?:T[\d:.]+Z)?"  # ids and times, whose digits a secret may share by chance
SYMBOLS = string.ascii_letters + string.digits + string.punctuation


def made_up_secrets(sort: str, random: Random) -> list[str]:
    """One secret of each kind that a case of this sort may hold."""
    if sort == "password":
        return [
            f"{random.choice(WORDS).title()}{random.randint(1970, 2030)}",
            "-".join(random.sample(WORDS, 3)),
            "".join(random.choices(SYMBOLS, k=16)),
        ]
    return [
        "".join(random.choices(string.ascii_letters + string.digits, k=32)),
        "".join(random.choices("0123456789abcdef", k=40)),
        "".join(random.choices(string.ascii_letters + string.digits + "+/", k=43)) + "=",
    ]


def store(fact: str, value: str) -> tuple[str, str]:
    """The value that a new memory keeps for a note, and the text of the YAML files that it writes."""
    with TemporaryDirectory() as folder, Memory(folder) as memory:
        kept = memory.note(fact, value, scope="user").data["value"]
        files = "\n".join(path.read_text(encoding="utf-8") for path in Path(folder).rglob("*.yaml"))
        return kept, re.sub(STAMPS, "", files)


def leaks(secret: str, stored: str, around: str) -> bool:
    """Whether a part of `secret` is in `stored`, other than one that the text `around` it has anyway."""
    parts = [secret[start : start + PART] for start in range(max(len(secret) - PART, 0) + 1)]
    return any(part in stored and part not in around for part in parts)


def report(what: str, failures: list[str], total: int, *, show: bool) -> None:
    if total:
        print(f"{what}: {len(failures)} of {total} ({len(failures) / total:.1%})")
    if show:
        print("".join(f"  {failure}\n" for failure in failures), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="for the made-up secrets")
    parser.add_argument("--show", action="store_true", help="list the cases that fail")
    arguments = parser.parse_args()
    random = Random(arguments.seed)
    lines = [line for path in arguments.files for line in path.read_text(encoding="utf-8").splitlines()]
    cases = [json.loads(line) for line in lines if line.strip()]
    empty_files = store("a", "[secret]")[1]

    leaked, damaged = [], []
    secret_count = harmless_count = 0
    for case in cases:
        fact, value = case["fact"], case["value"]
        if "{S}" not in value:
            harmless_count += 1
            kept, _ = store(fact, value)
            if kept.strip() != value.strip():
                damaged.append(f"{fact}: {value!r} became {kept!r}")
            continue
        secrets = made_up_secrets(case.get("sort", "password"), random)
        if case.get("example"):
            secrets.append(case["example"])
        for secret in secrets:
            secret_count += 1
            kept, files = store(fact, value.replace("{S}", secret))
            if leaks(secret, kept + files, around=fact + value + empty_files):
                leaked.append(f"{fact}: {value!r} with {secret!r} became {kept!r}")
    report("Secrets that leak", leaked, secret_count, show=arguments.show)
    report("Harmless notes that are changed", damaged, harmless_count, show=arguments.show)


if __name__ == "__main__":
    main()
