"""`AsyncMemory`, and the example that serves many users with it. The users are invented."""

import asyncio
import inspect
import json
import subprocess
import sys
import threading

import psutil
import pytest
from support import remove_tree, repository, values, wait_for, write
from support.agent_logs import claude_line, claude_log

from dshmem_core import AsyncMemory, InputError, Memory
from dshmem_core.plugin import ModelReply

SAID = "周报都是周五发"
LEARNT = json.dumps({"facts": [{"fact": "周报", "value": "周五发", "quote": SAID}]})
PATIENCE = 120  # seconds, after which a test has hung


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


def test_it_has_every_member_of_memory_and_each_method_is_awaitable():
    names = [name for name in dir(Memory) if not name.startswith("_")]
    assert [name for name in dir(AsyncMemory) if not name.startswith("_")] == names
    methods = [name for name in names if callable(getattr(Memory, name))]
    assert [name for name in methods if not inspect.iscoroutinefunction(getattr(AsyncMemory, name))] == ["view"]


def test_results_and_errors_are_those_of_memory(root, memory):
    async def use():
        async with AsyncMemory(root, time_zone="UTC") as awaited:
            await asyncio.gather(*(awaited.view(session=f"s{n}").note(f"port {n}", f"700{n}") for n in range(8)))
            with pytest.raises(InputError, match="value"):
                await awaited.call("memory_note", {"fact": "x"})
            return await awaited.recall("port")

    result = run(use())
    assert len(result.data["hits"]) == 8
    assert result == memory.recall("port")


async def async_function(system, prompt):
    return LEARNT


class AsyncObject:
    async def complete(self, prompt, max_tokens, settings):
        return ModelReply(LEARNT)


async def failing(system, prompt):
    raise ConnectionError("no route")


@pytest.mark.parametrize(
    ("model", "expected"),
    [(async_function, "周报"), (AsyncObject(), "周报"), (lambda system, prompt: LEARNT, "周报"), (failing, "no route")],
)
def test_it_organizes_with_a_model_that_is_async_or_not(root, model, expected):
    async def use():
        async with AsyncMemory(root, model=model) as memory:
            await memory.add([{"role": "user", "content": SAID}])
            return await memory.organize()

    report = run(use())
    assert expected in report.text
    assert report.ok == (model is not failing)


def test_users_who_wait_for_a_model_hold_up_nobody(home):
    waiting_users = 34  # more than the threads of asyncio's own pool

    async def use():
        all_are_waiting = asyncio.Barrier(waiting_users + 1)
        answer = asyncio.Event()

        async def slow_model(system, prompt):
            await all_are_waiting.wait()
            await answer.wait()
            return LEARNT

        async def organize(number):
            async with AsyncMemory(home / f"user-{number}", model=slow_model) as memory:
                await memory.add([{"role": "user", "content": SAID}])
                return await memory.organize()

        runs = asyncio.gather(*map(organize, range(waiting_users)))
        await all_are_waiting.wait()
        async with AsyncMemory(home / "another") as memory:
            noted = await memory.note("editor", "vim")
        answer.set()
        return noted, await runs

    noted, reports = run(use())
    assert noted.data["status"] == "created"
    assert all(report.ok for report in reports)


def open_files(home):
    return [file.path for file in psutil.Process().open_files() if str(home) in file.path]


def test_cancelling_a_run_cancels_its_model_and_loses_nothing(root, home):
    async def use():
        is_asked = asyncio.Event()
        is_cancelled = asyncio.Event()

        async def endless(system, prompt):
            is_asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                is_cancelled.set()

        async with AsyncMemory(root, model=endless) as memory:
            await memory.add([{"role": "user", "content": SAID}])
            organizing = asyncio.create_task(memory.view().organize())
            await is_asked.wait()
            organizing.cancel()
            await is_cancelled.wait()
        wait_for(lambda: not open_files(home))
        async with AsyncMemory(root, model=async_function) as memory:
            return await memory.organize()

    assert "周报" in run(use()).text


def test_closing_waits_for_a_cancelled_write(root, home, memory):
    may_write = threading.Event()

    def slow_write(blocking):
        may_write.wait(PATIENCE)
        blocking.note("editor", "vim")

    async def use():
        async with AsyncMemory(root) as awaited:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(awaited.exclusively(slow_write), 0.01)
            asyncio.get_running_loop().call_later(0.05, may_write.set)

    run(use())
    wait_for(lambda: values(memory) == {"editor": "vim"})
    memory.close()
    wait_for(lambda: not open_files(home))


@pytest.mark.slow
def test_a_program_can_end_while_a_run_is_under_way(root):
    program = """if True:
        import asyncio, sys
        from dshmem_core import AsyncMemory

        async def main():
            memory = AsyncMemory(model=lambda system, prompt: asyncio.sleep(3600))
            await memory.add([{"role": "user", "content": "I always use vim"}])
            await asyncio.wait([asyncio.create_task(memory.organize())], timeout=float(sys.argv[1]))

        asyncio.run(main())
    """
    for seconds in ("0.001", "1"):
        done = subprocess.run([sys.executable, "-c", program, seconds], capture_output=True, timeout=PATIENCE)
        assert (done.returncode, done.stderr) == (0, b"")


def test_with_no_settings_a_user_gets_nothing_of_the_machine_or_of_another(home, monkeypatch):
    shop = repository(home / "shop")
    monkeypatch.chdir(shop)
    write(shop / ".dshmem/facts.yaml", "- {fact: locker, value: kestrel41}\n")
    claude_log(home, [claude_line("user", "my locker is kestrel41")], cwd=str(shop))
    with Memory(cwd=shop) as own:
        write(own.settings.memory_dir / "config.yaml", "hosts: [claude-code, dsh, files]\n")
        own.trust()
        own.note("locker", "kestrel41")
        assert "kestrel41" in own.source(query="locker").text
    prompts = []

    async def model(system, prompt):
        prompts.append(prompt)
        return "{}"

    async def use(user, locker):
        async with AsyncMemory(home / user, session="first", model=model) as memory:
            await memory.add([{"role": "user", "content": f"my locker is {locker}"}])
            await memory.organize()
            later = memory.view(session="second")
            found = await later.source(query="locker", all_projects=True)
            return f"{await later.snapshot()} {await later.auto_recall('locker')} {found.text} {prompts.pop()}"

    lockers = ["kestrel41", "heron17", "plover93"]
    for user, locker in [("ada", "heron17"), ("bo", "plover93")]:
        shown = run(use(user, locker))
        assert [one for one in lockers if one in shown] == [locker]
    remove_tree(home / "ada")  # and its name is given to somebody else
    assert "heron17" not in run(use("ada", "wren5"))


def scripted_service(folder, seen):
    """Its model notes what follows "note ", searches everything on "search", and organizes a known sentence."""
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from examples.serve_users import Service

    async def respond(messages, agent):
        seen.append(f"{agent.instructions} {messages!r}")
        last = messages[-1].parts[-1]
        if not agent.function_tools:
            parts = [TextPart(LEARNT if SAID in last.content else "{}")]
        elif last.part_kind == "user-prompt" and last.content.startswith("note "):
            parts = [ToolCallPart("memory_note", {"fact": "locker", "value": last.content.split()[1]})]
        elif last.part_kind == "user-prompt" and last.content.startswith("search"):
            parts = [
                ToolCallPart("memory_recall", {"all_projects": True}),
                ToolCallPart("memory_source", {"query": "note", "all_projects": True}),
                ToolCallPart("memory_source", {"ref": "files:first#1", "all_projects": True}),
            ]
        else:
            parts = [TextPart("Done.")]
        return ModelResponse(parts)

    return Service(FunctionModel(respond), folder)


@pytest.mark.slow
def test_in_the_example_nothing_of_one_user_reaches_another(home, monkeypatch):
    monkeypatch.setenv("DSHMEM_SESSIONS_DIR", str(home / "shared"))
    lockers = {"ada": "kestrel41", "Ada": "heron17", "../ada": "plover93"}
    seen = {user: [] for user in lockers}

    async def use(user):
        service = scripted_service(home / "users", seen[user])
        _, history = await service.answer(user, "first", f"note {lockers[user]}")
        await service.answer(user, "first", SAID if user == "ada" else "thanks", history)
        assert (await service.learn(user)).ok
        await service.answer(user, "second", "search for my locker")

    async def use_all():
        await asyncio.gather(*map(use, lockers))

    run(use_all())
    for user, locker in lockers.items():
        assert f"locker: {locker}" in seen[user][-1]
        shown = "".join(seen[user])
        assert [one for one in lockers.values() if one in shown] == [locker]
        assert ("周报: 周五发" in shown, "周五发" in shown) == (user == "ada", user == "ada")


@pytest.mark.slow
def test_in_the_example_a_user_who_has_been_served_keeps_no_file_open(home):
    service = scripted_service(home / "users", [])

    async def serve(users):
        for user in users:
            await service.answer(user, "first", "note kestrel41")
            await service.answer(user, "second", "search")
        return open_files(home)

    assert run(serve(["a", "b", "c"])) == []
