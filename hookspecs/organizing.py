"""What takes part in an organize run: the organizer, its model and the shard policy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from hookspecs.facts import Candidate, Fact
from hookspecs.settings import Settings


class Excerpt(NamedTuple):
    """A message, or a part of a long one, as the organizer's model is shown it."""

    ref: str
    role: str
    date: str
    text: str


class Material(NamedTuple):
    """All that one organizer request may draw on."""

    excerpts: Sequence[Excerpt]
    facts: Sequence[Fact] = ()
    candidates: Sequence[Candidate] = ()
    brief: str = ""
    project_brief: str = ""
    project: str = ""


class Prompt(NamedTuple):
    """The two texts of a model call."""

    system: str
    user: str


class Proposal(NamedTuple):
    """A fact, a candidate or a new line of the brief (in `value`) that the model wants stored.

    `said` is the whole message in which the quote was found.
    """

    kind: Literal["fact", "candidate", "brief"]
    fact: str
    value: str = ""
    quote: str = ""
    note: str = ""
    tags: tuple[str, ...] = ()
    said: str = ""


class Organizer(Protocol):
    def prompt(self, material: Material) -> Prompt:
        """What the model is asked."""

    def refuse(self, proposal: Proposal) -> str | None:
        """Why this must not be stored, or None."""


class ModelReply(NamedTuple):
    """A model's answer. `cut_off` says that it ran into the token limit."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False


class Model(Protocol):
    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        """One call, with thinking off and no retries. Raise `ModelError` with `retry_after` to get one."""


class ShardRequest(NamedTuple):
    """Facts to place. `shards` gives each standing shard's tags with their counts, and is empty for a new layout.

    `ask(system, prompt)` calls the model and returns its JSON object; that is empty if no usable answer came.
    """

    facts: Sequence[Fact]
    shards: Mapping[str, Mapping[str, int]]
    ask: Callable[[str, str], Mapping[str, Any]]


class ShardPolicy(Protocol):
    def should_shard(self, count: int, settings: Settings) -> bool:
        """Whether a store of `count` facts in one file is to be split now."""

    def place(self, request: ShardRequest) -> Mapping[str, str]:
        """A shard name for each fact id. A fact that is left out goes to `unsorted`."""
