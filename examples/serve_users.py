"""A service in which each end user has a memory of their own, on the agent framework Pydantic AI.

Usage: python serve_users.py MODEL FOLDER, where MODEL is a name that Pydantic AI knows. Each line of standard input
is `USER SESSION MESSAGE`. It needs `pip install pydantic-ai`.
"""

import asyncio
import hashlib
import sys
from pathlib import Path
from typing import Any

from pydantic_ai import Agent, ModelRetry, Tool
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import Model

from dshmem_core import AsyncMemory, DshmemError, Result


class Service:
    """Answers many users at once. A user's memory is open only during a call, so idle users cost nothing."""

    def __init__(self, model: Model | str, folder: Path) -> None:
        self.model = model
        self.folder = folder

    async def answer(
        self, user: str, session: str, said: str, history: list[ModelMessage] | None = None
    ) -> tuple[str, list[ModelMessage]]:
        """The agent's answer, and the history to pass with the session's next message."""
        async with self.open(user, session) as memory:
            agent = Agent(
                self.model,
                instructions=[memory.guide, await memory.snapshot()],
                tools=[as_tool(memory, definition) for definition in memory.tools],
            )
            recalled = await memory.auto_recall(said)
            run = await agent.run(f"{said}\n\n{recalled}".strip(), message_history=history)
            await memory.add([{"role": "user", "content": said}, {"role": "assistant", "content": run.output}])
        return run.output, run.all_messages()

    async def learn(self, user: str) -> Result:
        """Let a user's memory learn from their sessions. Call it when a conversation has ended."""
        async with self.open(user) as memory:
            return await memory.organize()

    def open(self, user: str, session: str | None = None) -> AsyncMemory:
        # A digest, since a user's name may be "../other", or differ from another's only by case.
        directory = self.folder / hashlib.sha256(user.encode()).hexdigest()
        return AsyncMemory(
            directory / "memory",
            cache_dir=directory / "cache",  # it holds text too, so deleting the directory removes all of a user
            session=session,
            model=self.complete,
            hosts=["files"],
            use_environment=False,  # a DSHMEM_ variable would apply to every user alike
            discover=False,
        )

    async def complete(self, system: str, prompt: str) -> str:
        run = await Agent(self.model, instructions=system).run(prompt)
        return run.output


def as_tool(memory: AsyncMemory, definition: dict[str, Any]) -> Tool[Any]:
    """One of the memory's tools, as the framework wants it."""

    async def call(**arguments: Any) -> str:
        try:
            result = await memory.call(definition["name"], arguments)
        except DshmemError as error:
            raise ModelRetry(str(error)) from error
        return result.text

    return Tool.from_schema(call, definition["name"], definition["description"], definition["parameters"])


async def main(model: str, folder: Path) -> None:
    service = Service(model, folder)
    histories: dict[tuple[str, str], list[ModelMessage]] = {}
    while line := await asyncio.to_thread(sys.stdin.readline):
        words = line.split(maxsplit=2)
        if len(words) < 3:
            print("Type USER SESSION MESSAGE.", file=sys.stderr)
            continue
        user, session, said = words
        answer, histories[user, session] = await service.answer(user, session, said, histories.get((user, session)))
        print(answer, flush=True)
    for user in {user for user, _ in histories}:
        report = await service.learn(user)
        print(report.text, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
