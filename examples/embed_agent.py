"""A whole chat agent with long-term memory, for any OpenAI-compatible service. End the chat with Ctrl-D.

Usage: python embed_agent.py BASE_URL MODEL FOLDER, with the service's key, if it needs one, in DSHMEM_API_KEY.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from dshmem_core import DshmemError, Memory

MAX_REQUESTS_PER_TURN = 10  # a model that never stops calling tools must not run up a bill
TIMEOUT_SECONDS = 300

ChatMessage = dict[str, Any]  # a message as the chat completions API has it


class Agent:
    """One conversation: the messages so far, the model that answers, and the memory that it can use."""

    def __init__(self, memory: Memory, base_url: str, model: str) -> None:
        self.memory = memory
        self.url = f"{base_url.rstrip('/')}/chat/completions"
        self.model = model
        # The guide tells the model how to use the tools, and the snapshot tells it what is remembered.
        system_prompt = f"{memory.guide}\n\n{memory.snapshot()}"
        self.messages: list[ChatMessage] = [{"role": "system", "content": system_prompt}]

    def answer(self, said: str) -> str:
        """The model's answer to the user, once it has made its tool calls."""
        recalled = self.memory.auto_recall(said)
        self.messages.append({"role": "user", "content": f"{said}\n\n{recalled}".strip()})

        for _ in range(MAX_REQUESTS_PER_TURN):
            reply = self.ask_model()
            self.messages.append(reply)
            if not reply.get("tool_calls"):
                break
            for call in reply["tool_calls"]:
                result = self.run_tool(call["function"]["name"], call["function"]["arguments"])
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

        answer: str = reply["content"] or ""
        # What is added can be organized, and found by memory_source.
        self.memory.add([{"role": "user", "content": said}, {"role": "assistant", "content": answer}])
        return answer

    def ask_model(self) -> ChatMessage:
        """The model's next message."""
        headers = {}
        api_key = os.environ.get("DSHMEM_API_KEY")
        if api_key:
            headers["Authorization"] = f"Bearer {api_key}"
        tools = [{"type": "function", "function": tool} for tool in self.memory.tools]
        body = {"model": self.model, "messages": self.messages, "tools": tools}
        response = httpx.post(self.url, json=body, headers=headers, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        message: ChatMessage = response.json()["choices"][0]["message"]
        return message

    def run_tool(self, name: str, arguments: str) -> str:
        """A memory tool's reply, or an error that the model can read before it tries again."""
        try:
            return self.memory.call(name, json.loads(arguments or "{}")).text
        except (DshmemError, json.JSONDecodeError) as error:
            return f"Error: {error}"


def chat(base_url: str, model: str, folder: Path) -> None:
    """Answer each line of standard input, and then let the memory learn from the session."""
    with Memory(
        folder / "memory",
        session=uuid4().hex,
        hosts=["files"],
        model_url=base_url,
        organizer_model=model,
    ) as memory:
        agent = Agent(memory, base_url, model)
        for line in sys.stdin:
            said = line.strip()
            if said:
                print(agent.answer(said), flush=True)
        print(memory.organize().text, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    chat(base_url=sys.argv[1], model=sys.argv[2], folder=Path(sys.argv[3]))
