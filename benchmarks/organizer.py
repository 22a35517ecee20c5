"""Precision and recall of the organizer's prompt on twenty model-written sessions.

python benchmarks/organizer.py FOLDER --model-url URL [--model NAME]    against a service (key: DSHMEM_API_KEY)
python benchmarks/organizer.py FOLDER                                   prints a request for an agent to answer
python benchmarks/organizer.py FOLDER --ticket T --reply FILE           takes the answer; prints the next, or the score
"""

import argparse
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from organizer_sessions import CASES, KNOWN

from dshmem_core import Memory
from dshmem_core.testing import write_session


def folder_of(name):
    return f"/projects/{name}" if name else ""


def prepare(memory):
    for folder, facts in KNOWN.items():
        for subject, value in facts.items():
            memory.view(cwd=folder_of(folder)).note(subject, value, date="2026-01-05")
    for number, case in enumerate(CASES):
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(case.messages)]
        time = datetime(2026, 2, 28, 9, tzinfo=UTC) + timedelta(number)
        write_session(memory, f"s{number}", *messages, time=time.isoformat(), cwd=folder_of(case.folder))


def score(memory):
    facts = memory.recall(limit=100).data["hits"]
    found = right = wrong = 0
    for number, case in enumerate(CASES):
        own = [
            f"{f['fact']}: {f['value']}"
            for f in facts
            if f["history"][-1].get("ref", "").startswith(f"files:s{number}#")
        ]
        for pattern in case.expected:
            found += (hit := any(re.search(pattern, text, re.IGNORECASE) for text in own))
            print(f"missed: {pattern}\n" * (not hit), end="")
        for text in own:
            if any(re.search(pattern, text, re.IGNORECASE) for pattern in case.expected):
                right += 1
            elif not any(re.search(pattern, text, re.IGNORECASE) for pattern in case.allowed):
                wrong += 1
                print(f"wrong: {text}")
    files = [path for path in memory.settings.memory_dir.glob("*.*") if path.suffix in (".yaml", ".md")]
    stored = "".join(path.read_text("utf-8") for path in files).replace("\\\\", "\\")
    leaks = [text for case in CASES for text in case.forbidden if text in stored]
    expected = sum(len(case.expected) for case in CASES)
    print(f"precision {right}/{right + wrong}, recall {found}/{expected}, forbidden texts stored: {leaks or 'none'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the benchmark keeps its memory and sessions")
    for option in ("--model-url", "--model", "--ticket", "--reply"):
        parser.add_argument(option)
    given = parser.parse_args()
    places = {f"{name}_dir": given.folder / name for name in ("memory", "cache", "sessions")}
    service = {"model_url": given.model_url, "organizer_model": given.model}
    with Memory(**places, **service, hosts=["files"], time_zone="UTC", scan_sessions=40) as memory:
        if not places["sessions_dir"].exists():
            prepare(memory)
        result = memory.organize(ticket=given.ticket, reply=given.reply and Path(given.reply).read_text("utf-8"))
        print(result.text)
        if result.ok and not result.data["sessions_pending"]:
            score(memory)


if __name__ == "__main__":
    main()
