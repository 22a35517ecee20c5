"""The frozen values that pass between the core and plugins.

They are named tuples because those are several times cheaper to define and to build than frozen dataclasses,
and every command pays for both. Read fields by name: later releases add fields, with defaults.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

API = 1
T_co = TypeVar("T_co", covariant=True)


class Offer(NamedTuple, Generic[T_co]):
    """A named thing that a setting can pick. `build` gets the setting's other keys as keyword arguments."""

    name: str
    build: Callable[..., T_co]
    api: int


class Choice(NamedTuple):
    """A setting that picks an offer."""

    use: str
    options: Mapping[str, Any] = {}


class Settings(NamedTuple):
    """The settings in force, checked and with paths made absolute."""

    memory_dir: Path
    cache_dir: Path
    organizer_provider: str = ""
    organizer_model: str = ""
    daily_time: str = "04:00:00"
    time_zone: str = ""
    enable_schedule: bool = True
    scan_sessions: int = 12
    max_requests: int = 8
    shard_threshold: int = 80
    enable_shard: bool = True
    organizer_session: str = "memory-organizer"
    model_url: str = ""
    sessions_dir: Path | None = None
    auto_recall: bool = True
    recall: Choice = Choice("substring")
    sharding: Choice = Choice("threshold")
    organizer: Choice = Choice("negative-list")
    brief: Choice = Choice("markdown")
    model: Choice | None = None
    hosts: tuple[Choice, ...] = (Choice("dsh"), Choice("files"))
    disable_plugins: tuple[str, ...] = ()


class Result(NamedTuple):
    """A tool's answer: `text` for the model, `data` as plain JSON values. `ok` is false if a part of it failed."""

    text: str
    data: dict[str, Any]
    ok: bool = True


class Version(NamedTuple):
    """One value that a fact has had. `date` is an ISO date and `at` an ISO time in UTC; either may be empty."""

    value: str
    date: str = ""
    note: str = ""
    at: str = ""
    ref: str = ""
    quote: str = ""
    retired: bool = False


class Fact(NamedTuple):
    """A subject (`fact`) and its versions, oldest first. With no `project` it applies everywhere."""

    id: str
    fact: str
    history: tuple[Version, ...]
    tags: tuple[str, ...] = ()
    project: str = ""
    source: tuple[str, ...] = ()
    confirmed_at: str = ""

    @property
    def value(self) -> str:
        return self.history[-1].value

    @property
    def retired(self) -> bool:
        return self.history[-1].retired


class Candidate(NamedTuple):
    """Something that may be worth keeping. `status` is pending, promoted, rejected or merged."""

    id: str
    fact: str
    status: str = "pending"
    count: int = 1  # type: ignore[assignment]
    value: str = ""
    tags: tuple[str, ...] = ()
    project: str = ""
    source: tuple[str, ...] = ()
    note: str = ""
    first_seen: str = ""
    last_seen: str = ""
    at: str = ""
    ref: str = ""
    quote: str = ""
    rejected_at: str = ""


class Query(NamedTuple):
    """What to look for. `automatic` means that `text` is a user's whole message, and nobody asked for a search."""

    text: str
    limit: int = 20
    automatic: bool = False


class Document(NamedTuple):
    """A fact or a past message, as a recall strategy sees it.

    For a fact, `extra` holds its tags, notes, quotes and older values. For a message, `subject` is the speaker's
    name, if any, and `value` the text. `folded` is the subject, the value and each extra after `fold`, one a line.
    """

    id: int
    subject: str
    value: str
    extra: tuple[str, ...]
    folded: str
    time: str
    session: str = ""
    position: int = 0

    @property
    def text(self) -> str:
        """All the fields as written, one a line, each once."""
        return "\n".join(dict.fromkeys(filter(None, (self.subject, self.value, *self.extra))))


class Hit(NamedTuple):
    """A matching document. Only strong hits are auto-recalled."""

    id: int
    score: float
    strong: bool = True


class ShardRequest(NamedTuple):
    """Facts to place. `shards` gives each standing shard's tags with their counts, and is empty for a new layout.

    `ask(system, prompt)` calls the model and returns its JSON object; that is empty if no usable answer came.
    """

    facts: Sequence[Fact]
    shards: Mapping[str, Mapping[str, int]]
    ask: Callable[[str, str], Mapping[str, Any]]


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


class Briefing(NamedTuple):
    """What a new session should be told. Dates are ISO, and ages are days as of the session's start."""

    memory_dir: str
    facts: Sequence[Fact] = ()
    left_out: int = 0
    project: str = ""
    brief: str = ""
    brief_date: str = ""
    brief_age: int = 0
    last_session: str = ""
    idle_days: int = 0


class ModelReply(NamedTuple):
    """A model's answer. `cut_off` says that it ran into the token limit."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False


class Log(NamedTuple):
    """Where a host keeps one session."""

    id: str
    path: Path


class Message(NamedTuple):
    """What the person typed (`user`) or the assistant answered. `seq` rises through a session, and ends its ref."""

    seq: int
    role: str
    text: str
    time: str = ""
    name: str = ""
    cwd: str = ""


class Session(NamedTuple):
    """A log's dialogue. `skip` says why it is not a person's own session; `warning` what could not be read."""

    messages: Sequence[Message] = ()
    skip: str = ""
    warning: str = ""


class Finding(NamedTuple):
    """A line of `dshmem doctor`."""

    ok: bool
    text: str


class Imported(NamedTuple):
    """A fact from another product. `source` says where it came from; versions are oldest first.

    `project` is a project's name, or an absolute folder in it.
    """

    fact: str
    history: tuple[Version, ...]
    source: str
    tags: tuple[str, ...] = ()
    project: str = ""


class Skipped(NamedTuple):
    """Something that an importer could not bring over, with its place (such as `line 7`).

    With no place, it is a warning about the whole import.
    """

    where: str
    why: str
