"""What takes part in an organize run: the organizer, its model and the shard policy.

The organizer words a request, the model answers it, and the core checks the answer and does all the writing. The
organizer may refuse more, but can never let through what the core refuses.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from hookspecs.facts import Candidate, Fact
from hookspecs.settings import Settings


class Excerpt(NamedTuple):
    """A message, or a part of a long one, as the organizer's model is shown it."""

    ref: str
    """The message's address, `host:session#number`. The parts of a long message share it."""
    role: str
    """Who said it: `user` or `assistant`; or `tool` for a command that failed, with the one that then worked."""
    date: str
    """The ISO date on which it was said, in the memory's time zone."""
    text: str
    """At most 4,000 characters. In a long answer or paste, `[…]` stands for what was left out."""


class Material(NamedTuple):
    """All that one organizer request may draw on. Secrets in it are masked."""

    excerpts: Sequence[Excerpt]
    """What is new in some sessions of one project. Each session's are in their order."""
    facts: Sequence[Fact] = ()
    """The known facts that bear most on the excerpts, retired ones too. Each has only its last version, cut short."""
    candidates: Sequence[Candidate] = ()
    """The newest pending candidates, cut short."""
    brief: str = ""
    """The general part of brief.md."""
    project_brief: str = ""
    """This project's part of brief.md."""
    project: str = ""
    """The name of the project that the excerpts are from; empty for none."""


class Prompt(NamedTuple):
    """The two texts of a model call."""

    system: str
    """The instructions."""
    user: str
    """The data to which they apply."""


class Proposal(NamedTuple):
    """Something that the model wants stored, and that has passed the core's first checks."""

    kind: Literal["fact", "candidate", "brief"]
    """What the model proposed it as. `brief` is one new line of the brief."""
    fact: str
    """The subject; empty for a line of the brief."""
    value: str = ""
    """The value, which a candidate may lack; or the line of the brief, without its refs."""
    quote: str = ""
    """The words that the model gives as proof. They were found in a message."""
    note: str = ""
    """The reason or the pitfall that goes with it."""
    tags: tuple[str, ...] = ()
    """Its topics."""
    said: str = ""
    """The whole message that has the quote; for a line of the brief, the user's messages that it cites."""
    fact_kind: str = ""
    """What it would be stored as: `rule`, `lesson` or `fact`. Empty for a line of the brief."""
    approval: str = ""
    """The user's words, if they approve what the assistant proposed. `quote` and `said` are then the assistant's."""
    previous: str = ""
    """The value that a known fact with this subject has now; empty if there is none."""
    until: str = ""
    """The ISO date of the last day on which it holds, if one was said."""
    retire: bool = False
    """Whether it ends the known fact. It then needs no value."""
    disputed: bool = False
    """Whether it would only stand beside `previous`, with both shown. A refused update is offered again in this way."""


class Organizer(Protocol):
    """Decides what is worth keeping, by wording the request and by refusing proposals.

    If a method raises, nothing of that request is written, its sessions stay unread, and the run fails.
    """

    def prompt(self, material: Material) -> Prompt:
        """What the model is asked about one batch of excerpts, in 200,000 bytes at most.

        It must ask for one JSON object with any of the keys `facts`, `candidates`, `brief` and `project_brief`.
        """

    def refuse(self, proposal: Proposal) -> str | None:
        """Why a proposal must not be stored, in words for the report; None to let it pass.

        Other writers wait while this runs, so it should be quick.
        """


class DescribingOrganizer(Organizer, Protocol):
    """An organizer that can also ask about stored facts which lack a kind or cues."""

    def describe(self, facts: Sequence[Fact]) -> Prompt:
        """What the model is asked about some facts of one project. Each has only its last version, cut short.

        It must ask for `{"facts": [{"id": "", "kind": "", "cues": []}]}`.
        """


class ModelReply(NamedTuple):
    """A model's answer."""

    text: str
    """As the model gave it. Reasoning, prose and a code fence around the JSON do no harm."""
    input_tokens: int = 0
    """What the prompt cost, for the report; 0 if that is not known."""
    output_tokens: int = 0
    """The same for the answer."""
    cut_off: bool = False
    """Whether it ran into the token limit. It is then not used, and the next run sends less."""
    refusal: str = ""
    """Why the model or its service declined to answer, if it did. The run goes on with other sessions."""


class Model(Protocol):
    """A way to reach a language model."""

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        """The answer of one call, with thinking off and at most `max_tokens` long.

        Raise `ModelError` if the call fails. Do not retry: set the error's `retry_after`, and the core will, within
        the run's `max_requests`. Put the service's own words in the error: if they say that the request is too
        large, the core sends a smaller one.
        """


class ShardRequest(NamedTuple):
    """Facts that need a shard, and the shards that there are."""

    facts: Sequence[Fact]
    """All facts for a new layout; else those in `unsorted`."""
    shards: Mapping[str, Mapping[str, int]]
    """For each standing shard's name, how many of its facts have each tag. It is empty for a new layout."""
    ask: Callable[[str, str], Mapping[str, Any]]
    """`ask(system, user)` returns the model's JSON object.

    That is empty if no usable answer came, and always unless the layout is a new one.
    """


class ShardPolicy(Protocol):
    """Decides when the facts are split into files, and which file each goes to. If a method raises, no fact moves."""

    def should_shard(self, count: int, settings: Settings) -> bool:
        """Whether a store of `count` facts in one file is to be split now."""

    def place(self, request: ShardRequest) -> Mapping[str, str]:
        """A shard name for each fact id. A fact that is left out goes to `unsorted`.

        A new name has up to 32 lower-case ASCII letters, digits and hyphens, and there may be 500 shards.
        """
