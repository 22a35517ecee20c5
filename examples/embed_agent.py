"""A whole chat agent with long-term memory, for any OpenAI-compatible service. End the chat with Ctrl-D.

Usage: python embed_agent.py BASE_URL MODEL FOLDER, with the service's key, if it needs one, in DSHMEM_API_KEY.
"""

import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from dshmem_core import DshmemError, Memory

url, model, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
session, sessions = uuid4().hex, folder / "sessions"
sessions.mkdir(mode=0o700, parents=True, exist_ok=True)
headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get("DSHMEM_API_KEY")) else {}
settings: dict[str, Any] = {"hosts": ["files"], "sessions_dir": sessions, "model_url": url, "organizer_model": model}


def log(role: str, content: str) -> None:
    """The `files` host reads this, for organizing and for memory_source."""
    with (sessions / f"{session}.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps({"role": role, "content": content, "time": datetime.now(UTC).isoformat()}), file=file)


def run_tool(memory: Memory, name: str, arguments: str) -> str:
    try:
        return memory.call(name, json.loads(arguments or "{}")).text
    except (DshmemError, json.JSONDecodeError) as error:  # the model can read this and try again
        return f"Error: {error}"


with Memory(folder / "memory", session=session, **settings) as memory:
    tools = [{"type": "function", "function": tool} for tool in memory.tools]
    messages: list[dict[str, Any]] = [{"role": "system", "content": f"{memory.guide}\n\n{memory.snapshot()}"}]
    for said in filter(None, map(str.strip, sys.stdin)):
        log("user", said)
        messages.append({"role": "user", "content": f"{said}\n\n{memory.auto_recall(said)}".strip()})
        for _ in range(10):  # a model that never stops calling tools must not run up a bill
            body = {"model": model, "messages": messages, "tools": tools}
            response = httpx.post(f"{url.rstrip('/')}/chat/completions", json=body, headers=headers, timeout=300)
            messages.append(reply := response.raise_for_status().json()["choices"][0]["message"])
            for call in reply.get("tool_calls") or ():
                text = run_tool(memory, call["function"]["name"], call["function"]["arguments"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            if not reply.get("tool_calls"):
                break
        log("assistant", answer := reply["content"] or "")
        print(answer, flush=True)
    print(memory.organize().text, file=sys.stderr)
