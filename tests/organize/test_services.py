"""Small contexts, the fields that services disagree on, and the shapes in which they answer."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from support import cli, values, write
from support.model_server import Status

from dshmem_core import ModelError
from dshmem_core.organize.model import overflow
from dshmem_core.testing import write_session

pytestmark = pytest.mark.slow

PNPM = json.dumps({"facts": [{"fact": "pm", "value": "pnpm", "quote": "always use pnpm"}]})


def completion(content="{}", finish="stop", usage=None, **message):
    choice = {"message": {"content": content} | message, "finish_reason": finish}
    return Status(200, {}, json.dumps({"choices": [choice], "usage": usage}))


def error(status, message, **more):
    return Status(status, {"Retry-After": "0"}, json.dumps({"error": {"message": message} | more}))


def stream(*events, end="data: [DONE]\n\n"):
    lines = [f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events]
    return Status(200, {"Retry-After": "0"}, ": keep-alive\n\n" + "".join(lines) + end)


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def tokens(request):
    return sum(len(message["content"].encode()) for message in request["messages"]) * 2 // 7


@pytest.fixture
def served(open_memory, model_server):
    """Opens the memory anew, as another process would, with a service that gives these replies."""

    def open_(*replies, **settings):
        model_server.replies[:] = replies
        model_server.requests.clear()
        return open_memory(**{"model_url": f"{model_server.url}/v1", "enable_shard": False} | settings)

    return open_


def vllm(request):
    if tokens(request) + request["max_tokens"] > 16384:
        why = (
            "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 16384 tokens"
        )
        return error(400, why)
    return None


def llama_cpp(request):
    if tokens(request) > 8192:
        return error(400, "the request exceeds the available context size", n_ctx=8192)
    return None


def no_numbers(request):
    return Status(413, {}, "<html>") if tokens(request) > 5000 else None


def ollama(request):
    return completion(usage={"prompt_tokens": 4096}) if tokens(request) > 4096 else None


def full_context(request):
    return (
        completion("{", "length", {"prompt_tokens": 8100, "completion_tokens": 92}) if tokens(request) > 8100 else None
    )


def short_replies(request):
    return error(400, "Range of max_tokens should be [1, 2000]") if request["max_tokens"] > 2000 else None


@pytest.mark.parametrize("limit", [vllm, llama_cpp, no_numbers, ollama, full_context, short_replies])
def test_requests_shrink_to_fit_nothing_is_missed_and_the_next_process_knows(served, model_server, root, limit):
    seen = []

    def answer(request):
        if limit(request):
            return limit(request)
        seen.extend(re.findall(r"第(\d+)条", request["messages"][1]["content"]))
        return "{}"

    write(root / "facts.yaml", "".join(f"- fact: subject {i}\n  value: {'值' * 60}\n" for i in range(70)))
    memory = served(*[answer] * 99)
    messages = [f"第{i}条 " + "we review each change, 合并之前都要审查。" * 12 for i in range(120)]
    write_session(memory, "s", *messages[:80])
    assert memory.organize(all=True).data["status"] == "ok"
    assert any(map(limit, model_server.requests))

    write_session(memory, "s", *messages[80:])
    assert served(*[answer] * 99).organize(all=True).ok
    assert not any(map(limit, model_server.requests))
    assert seen == [str(i) for i in range(120)]


def test_limits_are_unlearnt_on_request_and_with_time(served, model_server):
    def first_max_tokens(*replies, days=0, **keywords):
        memory = served(*replies, "{}", clock=lambda: datetime.now(UTC) + timedelta(days=days))
        write_session(memory, "s", "more words")
        assert memory.organize(**keywords).ok
        return model_server.requests[0]["max_tokens"]

    refusal = error(400, "This model supports at most 4096 completion tokens")
    assert (first_max_tokens(refusal), first_max_tokens()) == (8000, 4096)
    assert "replies of 4,096 tokens" in cli("doctor", env={"DSHMEM_MODEL_URL": f"{model_server.url}/v1"}).stdout
    assert first_max_tokens(days=31) == 8000
    assert (first_max_tokens(relearn=True), first_max_tokens()) == (8000, 8000)


@pytest.mark.parametrize(("second_count", "is_remembered"), [(3000, False), (4096, True)])
def test_a_prompt_that_has_a_contexts_size_by_chance_sets_no_limit(served, model_server, second_count, is_remembered):
    counts = [completion(usage={"prompt_tokens": count}) for count in (4096, second_count)]
    memory = served(*counts, *["{}"] * 9, max_requests=1)
    write_session(memory, "s", *["we review each change before merging " * 25] * 12)
    assert memory.organize(all=True).data["sessions_pending"] == 0
    assert (model_server.requests[-1]["max_tokens"] < 8000) == is_remembered


def test_a_brief_that_does_not_fit_is_neither_shown_nor_rewritten(served, model_server, root):
    brief = "".join(f"- 第{n}条：长期的工作。\n" for n in range(300))
    write(root / "brief.md", brief)
    memory = served(error(400, "maximum context length is 4096 tokens"), {"brief": "- we use pnpm\n" * 300})
    write_session(memory, "s", "we use pnpm")
    assert "no room" in memory.organize().text
    assert "长期" not in repr(model_server.requests[-1])
    assert (root / "brief.md").read_text("utf-8") == brief


def test_a_hosts_model_shrinks_too_and_one_long_message_is_split(open_memory):
    taken = []

    def small(system, user):
        if len(user.encode()) > 2500:
            raise ModelError("dsh's model failed: CONTEXT_WINDOW_EXCEEDED")
        taken.append(user.count("鲸"))
        return "{}"

    memory = open_memory(model=small)
    write_session(memory, "s", "鲸" * 1900)
    assert memory.organize(all=True).ok
    assert sum(taken) == 1900


def test_a_context_that_is_too_small_for_anything_is_named_and_not_remembered(served, model_server):
    memory = served(*[error(400, "maximum context length is 512 tokens")] * 9)
    write_session(memory, "s", "I always use pnpm")
    result = memory.organize(all=True)
    assert "Even the smallest request" in result.text
    assert result.data["requests"] <= 3
    assert served(PNPM).organize().ok
    assert model_server.requests[0]["max_tokens"] == 8000


def test_each_wording_of_an_overflow_has_an_example():
    for row in overflow.CONTEXT_SIZES:
        assert overflow.overflow_in(row.example) == overflow.Overflow(context_tokens=4096), row.name
    for row in overflow.REPLY_SIZES:
        assert overflow.overflow_in(row.example) == overflow.Overflow(reply_tokens=4096), row.name
    for row in overflow.NO_SIZE:
        assert re.search(row.regex, row.example, re.IGNORECASE), row.name
    for other in ("context deadline exceeded", "Rate limit exceeded: Limit 30000", "max_tokens is not supported"):
        assert overflow.overflow_in(other) is None


def dashscope(request):
    if request.get("enable_thinking") is not False:
        return error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    return PNPM


def thinks_unless(field, value):
    return lambda request: PNPM if request.get(field) == value else completion("", "length", reasoning="Hmm")


def strict(request):
    for field in request.keys() - {"messages", "max_completion_tokens", "reasoning_effort"}:
        return error(400, f"Unsupported parameter: '{field}'")
    if request.get("reasoning_effort") == "none":
        return error(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    if "reasoning_effort" in request:
        return PNPM
    return completion("", "length", {"completion_tokens_details": {"reasoning_tokens": 8000}})


def tight_lipped(request):
    return error(400, "Bad request") if "enable_thinking" in request else completion(PNPM, reasoning_content="Hmm")


@pytest.mark.parametrize(
    "service",
    [
        dashscope,
        thinks_unless("reasoning_effort", "none"),
        thinks_unless("chat_template_kwargs", {"enable_thinking": False}),
        strict,
        tight_lipped,
    ],
)
def test_a_services_fields_are_learnt_once(served, service):
    for _ in range(3):
        memory = served(*[service] * 9)
        write_session(memory, "s", "I always use pnpm")
        report = memory.organize().data
        assert report["status"] == "ok"
    assert (report["requests"], values(memory)) == (1, {"pm": "pnpm"})


def test_any_field_and_header_can_be_set(served, model_server, root, monkeypatch):
    monkeypatch.setenv("DSHMEM_API_KEY", "made-up-key")
    body = "{enable_thinking: false, top_k: 20, max_tokens: null, stop: [结束]}"
    write(
        root / "config.yaml", f"model: {{use: openai-compatible, body: {body}, headers: {{X-Key: $DSHMEM_API_KEY}}}}\n"
    )
    memory = served(PNPM)
    write_session(memory, "s", "I always use pnpm")
    assert memory.organize().ok
    del model_server.requests[0]["messages"]
    assert json.dumps(model_server.requests[0]) == json.dumps({"enable_thinking": False, "top_k": 20, "stop": ["结束"]})
    assert (model_server.headers[0]["x-key"], model_server.headers[0]["authorization"]) == ("made-up-key", None)


@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_azures_address_and_key(served, model_server, monkeypatch, ending):
    monkeypatch.setenv("DSHMEM_API_KEY", "made-up-key")
    memory = served(PNPM, model_url=f"{model_server.url}/openai/deployments/small{ending}?api-version=2024-10-21")
    write_session(memory, "s", "I always use pnpm")
    assert memory.organize().ok
    assert model_server.paths == ["/openai/deployments/small/chat/completions?api-version=2024-10-21"]
    assert (model_server.headers[0]["api-key"], model_server.headers[0]["authorization"]) == ("made-up-key", None)


@pytest.mark.parametrize(
    "reply",
    [
        completion(
            [{"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}, {"type": "text", "text": PNPM}]
        ),
        completion(PNPM, reasoning_content="Perhaps {}", refusal=None),
        completion(None, reasoning_content=PNPM),
        stream({"choices": []}, delta(reasoning="{}\u2028"), delta(content=PNPM[:9]), delta(content=PNPM[9:])),
    ],
)
def test_each_shape_of_reply_is_read(served, reply):
    memory = served(reply)
    write_session(memory, "s", "I always use pnpm")
    assert (memory.organize().data["requests"], values(memory)) == (1, {"pm": "pnpm"})


def hang_up(request):
    raise ConnectionError


@pytest.mark.parametrize(
    "failure",
    [
        error(200, "Provider returned error", code=502),
        error(408, "timed out"),
        completion("{}", "error"),
        stream(delta(content="{}"), {"error": {"code": "server_error"}}),
        stream(delta(content="{}"), end=""),
        hang_up,
    ],
)
def test_a_passing_failure_is_tried_again(served, monkeypatch, failure):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    memory = served(failure, PNPM)
    write_session(memory, "s", "I always use pnpm")
    assert (memory.organize().data["requests"], values(memory)) == (2, {"pm": "pnpm"})


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None, refusal="我不能帮忙"), "我不能帮忙"),
        (completion("{}", "content_filter"), "content filter"),
        (error(400, "filtered", code="content_filter"), "content filter"),
        (completion("{}", "model_length"), "cut off"),
        (error(200, "Insufficient credits", code=402), "402"),
    ],
)
def test_a_reply_that_is_none_leaves_the_session_pending(served, reply, cause):
    memory = served(reply)
    write_session(memory, "s", "I always use pnpm")
    result = memory.organize()
    assert (result.data["requests"], result.data["sessions_pending"], cause in result.text) == (1, 1, True)
