"""Telling that a request was too large for its model: from the words of an error, or from a reply's token counts."""

import re
from typing import NamedTuple

from dshmem_core.base.text import size
from dshmem_core.organize.language.patterns import Pattern, any_of
from hookspecs.organizing import ModelReply, Prompt

MIN_CONTEXT_TOKENS = 500  # a smaller count is no model's context: it is made up, or leaves out what was cached
MAX_BYTES_PER_TOKEN = 6  # ordinary text has 3 to 5
MIN_TOKENS_PER_PIECE = 0.6  # a tokenizer makes one of each at least; this leaves a wide margin
MIN_DOUBTED_BYTES = 2_000  # of user text; with less, no smaller request could settle the doubt
ROUND_SIZE_TOLERANCE = 4  # tokens by which a prompt that was cut to a context's size may miss that size

_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\u3040-\u9fff\uac00-\ud7af]+|[^\w\s]+")
_NUMBER = r"(\d[\d,]{2,9})"
_UP_TO = r"(?:less than or equal to|<=|at most|limited to|maximum value is|not exceed|\d >)"
_REPLY_FIELD = r"max_(?:completion_|new_|output_)?tokens"

# The number in each is the size of the context.
CONTEXT_SIZES = (
    Pattern(
        "OpenAI, vLLM, OpenRouter",
        rf"(?:context|prompt) (?:length|size|window) (?:is|of) (?:only )?{_NUMBER}",
        "maximum context length is 4096 tokens",
    ),
    Pattern("llama.cpp", rf"n_ctx\W{{1,4}}{_NUMBER}", '"n_ctx": 4096'),
    Pattern("SGLang", rf"context (?:length|size) \({_NUMBER}", "longer than the model's context length (4096 tokens)"),
    Pattern("Anthropic", rf"tokens > {_NUMBER} maximum", "prompt is too long: 9000 tokens > 4096 maximum"),
    Pattern("Gemini", rf"number of tokens allowed \({_NUMBER}", "the maximum number of tokens allowed (4096)"),
    Pattern("DashScope", rf"input length should be \[1, ?{_NUMBER}", "Range of input length should be [1, 4096]"),
    Pattern("Moonshot", rf"model token limit\W{{1,3}}{_NUMBER}", "exceeded model token limit: 4096"),
    Pattern("TGI", rf"`max_new_tokens` must be <= {_NUMBER}", "`inputs` tokens + `max_new_tokens` must be <= 4096"),
    Pattern(
        "a rate limit that one request is over",
        rf"request too large.{{0,200}}?limit {_NUMBER}",
        "Request too large on tokens per min (TPM): Limit 4096, Requested 9000",
    ),
)

# The number in each is the most that a reply may have.
REPLY_SIZES = (
    Pattern("OpenAI", rf"at most {_NUMBER} (?:completion|output) tokens", "supports at most 4096 completion tokens"),
    Pattern("a range", rf"{_REPLY_FIELD}.{{0,60}}?\[1, ?{_NUMBER}", "Range of max_tokens should be [1, 4096]"),
    Pattern(
        "a bound",
        rf"{_REPLY_FIELD}.{{0,60}}?{_UP_TO} `?{_NUMBER}",
        "`max_tokens` must be less than or equal to `4096`",
    ),
)

NO_SIZE = (
    Pattern(
        "the context is exceeded",
        r"context[ _](?:length|size|window).{0,20}(?:exceed|overflow)",
        "CONTEXT_WINDOW_EXCEEDED",
    ),
    Pattern(
        "it exceeds the context",
        r"(?:exceed|greater than|longer than).{0,40}context[ _](?:length|size|window|limit)",
        "the request exceeds the available context size",
    ),
    Pattern(
        "too long",
        r"(?:prompt|input|request|entity|payload|tokens\W{0,2}) (?:is )?too (?:long|large)",
        "Request Entity Too Large",
    ),
    Pattern("a plea", r"reduce the length", "Please reduce the length of the messages"),
)


class Overflow(NamedTuple):
    """What is known of the limit that a request went over. A size of 0 is unknown."""

    context_tokens: int = 0
    reply_tokens: int = 0
    is_certain: bool = True
    """False if a prompt may have had a context's size by chance."""


def overflow_in(message: str) -> Overflow | None:
    """What an error's message says was too large; None if it is about something else."""
    context_tokens = _size_in(message, CONTEXT_SIZES)
    if context_tokens:
        return Overflow(context_tokens=context_tokens)
    reply_tokens = _size_in(message, REPLY_SIZES)
    if reply_tokens:
        return Overflow(reply_tokens=reply_tokens)
    if re.search(any_of(NO_SIZE), message, re.IGNORECASE):
        return Overflow()
    return None


def _size_in(message: str, patterns: tuple[Pattern, ...]) -> int:
    for pattern in patterns:
        found = re.search(pattern.regex, message, re.IGNORECASE)
        if found:
            return int(found[1].replace(",", ""))
    return 0


def silent_cut(prompt: Prompt, reply: ModelReply, doubted_tokens: int) -> Overflow | None:
    """The context to which a service has cut the prompt without saying so, going by the tokens that it counted.

    Only the user text is compared with the count, since some services leave out a start that they had cached.
    `doubted_tokens` is the count of the larger try before this one, if that was in doubt.
    """
    counted = reply.input_tokens
    if counted < MIN_CONTEXT_TOKENS:
        return None
    pieces = len(_PIECE.findall(prompt.user))
    if counted < pieces * MIN_TOKENS_PER_PIECE and counted * MAX_BYTES_PER_TOKEN < size(prompt.user):
        return Overflow(context_tokens=counted)
    if not any(abs(counted - 2**power) <= ROUND_SIZE_TOLERANCE for power in range(11, 16)):  # 2,048 to 32,768
        return None
    is_certain = counted < pieces or counted == doubted_tokens
    if is_certain or size(prompt.user) >= MIN_DOUBTED_BYTES:
        return Overflow(context_tokens=counted, is_certain=is_certain)
    return None


def full_context(reply: ModelReply, max_tokens: int) -> Overflow | None:
    """The context that a reply ran into, if it was cut off well before `max_tokens`."""
    if reply.cut_off and reply.input_tokens >= MIN_CONTEXT_TOKENS and reply.output_tokens < max_tokens / 2:
        return Overflow(context_tokens=reply.input_tokens + reply.output_tokens)
    return None
