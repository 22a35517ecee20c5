"""What a brief renderer is given."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hookspecs.facts import Fact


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


class BriefRenderer(Protocol):
    def render(self, briefing: Briefing) -> str:
        """The snapshot's text. It is called again with fewer facts until the text fits."""
