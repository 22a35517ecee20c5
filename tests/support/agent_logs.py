"""Invented session logs in the shapes that Claude Code and Codex write."""

import json
from itertools import count

from support import write

TIME = "2026-05-04T02:00:00.000Z"
CODEX_ID = "019df0c0-0000-7000-8000-000000000001"
_numbers = count(1)


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def claude_line(role, content, **fields):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": f"u{next(_numbers)}", "timestamp": TIME, "message": message} | fields


def claude_log(home, records, id="s1", **fields):
    """`fields` go in each record that lacks them."""
    path = home / ".claude" / "projects" / "-work" / f"{id}.jsonl"
    return write(path, lines({"sessionId": id, **fields, **record} for record in records))


def codex_line(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_event(role, text, **fields):
    return codex_line("event_msg", type="user_message" if role == "user" else "agent_message", message=text, **fields)


def codex_item(role, text, **fields):
    kind, block = ("UserMessage", "text") if role == "user" else ("AgentMessage", "Text")
    item = {"type": kind, "content": [{"type": block, "text": text}]} | fields
    return codex_line("event_msg", type="item_completed", item=item)


def codex_sent(role, *texts, **fields):
    blocks = [{"type": "output_text" if role == "assistant" else "input_text", "text": text} for text in texts]
    return codex_line("response_item", type="message", role=role, content=blocks, **fields)


def codex_log(home, records, id=CODEX_ID, folder="sessions/2026/05/04", **meta):
    first = codex_line("session_meta", **{"id": id, "source": "cli"} | meta)
    return write(home / ".codex" / folder / f"rollout-2026-05-04T10-00-00-{id}.jsonl", lines([first, *records]))


def many_facts(root, number, value="值"):
    """A facts.yaml of this many facts, which nothing has indexed."""
    record = '- id: "mem-1-{0}"\n  fact: "部署 {0}"\n  history:\n    - date: "2026-03-02"\n      value: "{1} {0}"\n'
    return write(root / "facts.yaml", "".join(record.format(n, value) for n in range(number)))
