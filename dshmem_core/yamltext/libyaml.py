"""The C parser of ruamel.yaml.clib. No other module imports anything of ruamel's.

The parser has no public name, and its events and tokens are not documented, so pyproject.toml allows only versions
that have been tested. Import this module inside functions: it is slow to import, and a read from the index needs none.
"""

from collections.abc import Callable, Iterator
from typing import Protocol

from _ruamel_yaml import CParser
from ruamel.yaml import error, events, tokens

SCALAR: type = events.ScalarEvent
ALIAS: type = events.AliasEvent
MAPPING_START: type = events.MappingStartEvent
MAPPING_END: type = events.MappingEndEvent
LIST_START: type = events.SequenceStartEvent
LIST_END: type = events.SequenceEndEvent
STREAM_END: type = events.StreamEndEvent

BLOCK_SCALAR_STYLES = ("|", ">")

InvalidSyntax = error.MarkedYAMLError
"""Has the parser's words in `problem` and `context`, and their places in `problem_mark` and `context_mark`."""
InvalidText = error.YAMLError
"""The base of InvalidSyntax. Otherwise it means a character that YAML forbids, at the byte offset `position`."""


class Mark(Protocol):
    """A place in the text."""

    index: int
    """In characters, not bytes."""
    line: int
    """Counted from 0."""


class Event(Protocol):
    """One thing that the parser has found. Its class is one of the constants above, and says which fields it has."""

    start_mark: Mark
    end_mark: Mark
    anchor: str | None
    """The name after the & of a value, or after the * of an alias."""
    value: str
    """A scalar's text."""
    style: str | None
    """The quote or other sign that a scalar opens with."""
    ctag: object
    """A scalar's tag, such as !!str, if it has one."""
    flow_style: bool
    """Whether a list or mapping is written in brackets."""


def event_reader(text: str) -> Callable[[], Event]:
    """A function that gives the next event of `text` at each call. The text is parsed only as far as it is read."""
    next_event: Callable[[], Event] = CParser(text.encode()).get_event
    return next_event


def scalars(text: str) -> Iterator[Event]:
    """The events of the scalars in `text`."""
    return (event for event in iter(event_reader(text), None) if type(event) is SCALAR)


def missing_comma(flow_list: str) -> int | None:
    """The offset at which a comma would follow the last item of a list in brackets, or None if one does."""
    *_, last, _closing_bracket, _stream_end = iter(CParser(flow_list.encode()).get_token, None)
    if isinstance(last, tokens.FlowEntryToken):
        return None
    end: int = last.end_mark.index
    return end
