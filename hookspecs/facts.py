"""The records that a memory stores."""

from typing import NamedTuple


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
    def subject(self) -> str:
        return self.fact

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

    @property
    def subject(self) -> str:
        return self.fact
