"""What a brief renderer is given, to make the snapshot that a new session is handed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

from hookspecs.facts import Fact


class Briefing(NamedTuple):
    """What a session should be told. Dates are ISO, and ages are days as of the session's start."""

    memory_dir: str

    facts: Sequence[Fact] = ()
    """The facts to show with their whole values, the most important first. Each has its `kind` filled in."""

    left_out: int = 0
    """How many more facts apply here."""

    project: str = ""
    """The name of the session's project; empty if it is in none."""

    brief: str = ""
    """The parts of brief.md that apply here."""

    brief_date: str = ""
    brief_age: int = 0

    last_session: str = ""
    """The date on which the last session ended; empty if none is known."""

    idle_days: int = 0
    """The days since then."""

    today: str = ""
    """The date now, which may be later than that of the session's start."""

    caveats: Mapping[str, Sequence[str]] = {}
    """By a fact's id, remarks to show after its value, such as that a file which it names has gone."""

    named: Sequence[Fact] = ()
    """Some of the facts that are left out, to list by subject."""

    topics: Sequence[tuple[str, int]] = ()
    """The commonest tags of the facts that are left out, with their counts."""

    last_request: str = ""
    """The start of what the last session was asked to do, on one line. It is a record, and no request to this one."""

    last_ref: str = ""
    """The ref of that session's last message."""

    team: Sequence[Fact] = ()
    """The team's facts that dshmem lists after the renderer's text. A renderer does not show them."""


class Facts(Protocol):
    """Facts to choose from. Counting and narrowing them reads none. They are valid only during the call."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Fact]:
        """Every fact, newest first. They are read as the loop goes."""

    def newest(self, count: int) -> Sequence[Fact]:
        """The `count` newest, in order."""

    def tagged(self, *tags: str) -> Self:
        """Those that have any of these tags."""

    def of_kind(self, kind: str) -> Self:
        """Those that are a `rule`, a `lesson` or a `fact`."""

    def without(self, other: Self) -> Self:
        """Those that are not in `other`."""


class BriefRenderer(Protocol):
    """Lays out the snapshot."""

    def render(self, briefing: Briefing) -> str:
        """The snapshot's text. It is called again with fewer facts until the text fits."""


class ChoosingBriefRenderer(BriefRenderer, Protocol):
    """A renderer that also decides which facts the snapshot holds."""

    def choose(self, facts: Facts) -> Iterable[Fact]:
        """Those of `facts` to show, the most important first. It is called once, when a session starts."""
