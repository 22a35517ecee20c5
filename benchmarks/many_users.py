"""Serves many end users from one process with examples/serve_users.py, and prints what the process holds on to.

The model is scripted: it notes a fact in each user's first session, and the second session must be handed it.
"""

import argparse
import asyncio
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
from serve_users import Service

TICK_SECONDS = 0.01


async def respond(messages, agent):
    last = messages[-1].parts[-1]
    if last.part_kind == "user-prompt" and last.content.startswith("note "):
        return ModelResponse([ToolCallPart("memory_note", {"fact": "locker", "value": last.content.split()[1]})])
    return ModelResponse([TextPart(agent.instructions.splitlines()[-2])])  # the snapshot's last line


async def serve(service, user, turns):
    async with turns:
        await service.answer(f"user-{user}", "first", f"note shelf{user}")
        answer, _ = await service.answer(f"user-{user}", "second", "hello")
    assert f"locker: shelf{user}" in answer, answer


async def watch(delays, descriptors):
    """Record how late the event loop wakes a sleeper, and how many descriptors are open."""
    process = psutil.Process()
    while True:
        start = time.perf_counter()
        await asyncio.sleep(TICK_SECONDS)
        delays.append((time.perf_counter() - start - TICK_SECONDS) * 1000)
        descriptors.append(process.num_fds())


async def main(users, at_once, folder):
    service = Service(FunctionModel(respond), folder)
    turns = asyncio.Semaphore(at_once)
    process = psutil.Process()
    step = max(users // 5, 1)
    print("users  descriptors (peak)  memory MB  loop delay ms (median, worst)")
    for first in range(0, users, step):
        delays, descriptors = [], []
        watcher = asyncio.create_task(watch(delays, descriptors))
        await asyncio.gather(*(serve(service, user, turns) for user in range(first, first + step)))
        watcher.cancel()
        held = f"{process.num_fds()} ({max(descriptors)})"
        megabytes = process.memory_info().rss / 1e6
        print(f"{first + step:5}  {held:18}  {megabytes:9.0f}  {statistics.median(delays):.1f}, {max(delays):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--at-once", type=int, default=10)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        asyncio.run(main(options.users, options.at_once, Path(folder)))
